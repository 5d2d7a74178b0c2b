"""The workflows as methods, for notebooks and scripts."""

import inspect

from workbench.core.keywords import with_listed_options
from workbench.store.db.database import Store
from workbench.workflows import status
from workbench.workflows.admin import backups, deleting, demo, invites, restoring
from workbench.workflows.data import browsing, exporting, importing, indexing, listing
from workbench.workflows.judges import (
    combining,
    dev_figures,
    editing,
    examples,
    judge_files,
    judge_table,
    pinning,
    previews,
    releasing,
    removing,
    repeating,
    revising,
    thresholds,
    validation,
    version_comparison,
    versions,
)
from workbench.workflows.judges.tuning import tune
from workbench.workflows.labelling import (
    agreement,
    failure_modes,
    history,
    labelling,
    merging_modes,
    queues,
    retracting,
    splitting,
)
from workbench.workflows.notebook import for_notebooks
from workbench.workflows.notes import grouping, note_files, noting, promoting, proposing, reading, shares
from workbench.workflows.pairs import (
    comparing,
    comparisons,
    pair_checking,
    pair_label_files,
    pair_labelling,
    ranking,
)
from workbench.workflows.pairs import listing as pair_listing
from workbench.workflows.probes import probing
from workbench.workflows.rates import (
    auditing,
    auditing_all_modes,
    changed_tasks,
    differences,
    estimating,
    gating,
    planning,
    reporting,
    scorecard,
    slicing,
    trends,
)
from workbench.workflows.runs import running, running_all
from workbench.workflows.scores import recorded_scores, score_results, scorers, scoring


class Project(Store):
    """A project folder or Postgres URL. Each method is the function that the pages and the CLI call."""

    # Traces and files
    import_file = importing.import_file
    preview_file = importing.preview_file
    list_batches = listing.list_batches
    list_traces = browsing.list_traces
    update_search_index = indexing.update_search_index
    export = exporting.export

    # Notes
    next_to_read = reading.next_to_read
    add_note = noting.add_note
    mark_fine = noting.mark_fine
    undo_reading = noting.undo_reading
    edit_note = noting.edit_note
    delete_note = noting.delete_note
    reading_progress = reading.reading_progress
    list_notes = grouping.list_notes
    list_groups = grouping.list_groups
    suggest_groups = grouping.suggest_groups
    group_notes = grouping.group_notes
    ungroup_notes = grouping.ungroup_notes
    rename_group = grouping.rename_group
    merge_groups = grouping.merge_groups
    note_shares = shares.note_shares
    propose_groups = proposing.propose_groups
    quote_groups = proposing.quote_groups
    accept_groups = proposing.accept_groups
    draft_definition = proposing.draft_definition
    quote_definition = proposing.quote_definition
    promote_group = promoting.promote_group
    import_notes = note_files.import_notes
    export_notes = note_files.export_notes

    # Failure modes
    add_mode = failure_modes.add_mode
    edit_mode = failure_modes.edit_mode
    restore_mode = failure_modes.restore_mode
    mode_history = failure_modes.mode_history
    mode_dependants = failure_modes.mode_dependants
    rename_mode = failure_modes.rename_mode
    plan_merge = merging_modes.plan_merge
    merge_modes = merging_modes.merge_modes
    remove_mode = failure_modes.remove_mode
    list_modes = listing.list_modes

    # Labels
    next_to_label = queues.next_to_label
    add_label = labelling.add_label
    own_labels = history.own_labels
    request_second_look = labelling.request_second_look
    request_flagged = queues.request_flagged
    labelling_progress = queues.labelling_progress
    agreement = agreement.agreement
    list_labellers = retracting.list_labellers
    withdraw_labels = retracting.withdraw_labels
    invite = invites.invite
    list_invites = invites.list_invites
    revoke_invite = invites.revoke_invite

    # The split
    split = splitting.split
    split_status = splitting.split_status
    retire_test_split = splitting.retire_test_split

    # Judges
    add_judge = editing.add_judge
    restore_judge = versions.restore_judge
    release_judge = releasing.release_judge
    list_releases = releasing.list_releases
    remove_judge = removing.remove_judge
    list_judges = listing.list_judges
    export_judge = judge_files.export_judge
    import_judge = judge_files.import_judge
    judge_toml = judge_files.judge_toml
    train_traces = examples.train_traces
    preview_prompt = previews.preview_prompt
    pinned_judge = pinning.pinned_judge
    plan_run = running.plan_run
    run_judge = running.run_judge
    plan_runs = running_all.plan_runs
    run_judges = running_all.run_judges

    # Tuning
    dev_results = dev_figures.dev_results
    disagreements = dev_figures.disagreements
    tune_judge = tune.tune_judge
    quote_tuning = tune.quote_tuning
    judge_history = dev_figures.judge_history
    slice_columns = dev_figures.slice_columns
    slice_results = dev_figures.slice_results
    compare_versions = version_comparison.compare_versions
    compare_judges = judge_table.compare_judges
    cascade_curve = combining.cascade_curve
    changed_cases = version_comparison.changed_cases
    fit_threshold = thresholds.fit_threshold
    repeat_run = repeating.repeat_run
    quote_repeat = repeating.quote_repeat
    suggest_revision = revising.suggest_revision
    quote_revision = revising.quote_revision
    probe = probing.probe
    quote_probes = probing.quote_probes
    probes_of = probing.probes_of

    # Validation and the pass rate
    plan_validation = validation.plan_validation
    validate = validation.validate
    validation_of = validation.validation_of
    openings_of_test = validation.openings_of_test
    estimate = estimating.estimate
    audit = auditing.audit
    plan = planning.plan
    slice_fields = slicing.slice_fields
    slices = slicing.slices
    trend = trends.trend
    compare_batches = differences.compare_batches
    changed_tasks = changed_tasks.changed_tasks
    overview = scorecard.overview
    audit_all_modes = auditing_all_modes.audit_all_modes
    gate = gating.gate
    report = reporting.report
    status = status.status

    # Comparing systems
    compare = comparing.compare
    plan_compare = comparing.plan_compare
    set_up_comparison = comparisons.set_up_comparison
    list_comparisons = pair_listing.list_comparisons
    compared_systems = pair_listing.compared_systems
    plan_comparison = comparing.plan_comparison
    run_comparison = comparing.run_comparison
    judge_pairs = comparing.judge_pairs
    leaderboard = ranking.leaderboard
    pairs_to_label = pair_labelling.pairs_to_label
    label_pairs = pair_labelling.label_pairs
    import_pair_labels = pair_label_files.import_pair_labels
    export_pair_labels = pair_label_files.export_pair_labels
    split_pairs = pair_labelling.split_pairs
    pair_split_status = pair_labelling.pair_split_status
    retire_test_pairs = pair_labelling.retire_test_pairs
    dev_pairs = pair_labelling.dev_pairs
    check_pair_judge = pair_checking.check_pair_judge
    standing_pair_check = pair_checking.standing_pair_check

    # Scores
    add_scorer = scorers.add_scorer
    list_scorers = scorers.list_scorers
    threshold_scorer = scorers.threshold_scorer
    quote_scorer = scoring.quote_scorer
    run_scorer = scoring.run_scorer
    score = score_results.score
    score_summary = score_results.score_summary
    scored_traces = score_results.scored_traces
    export_scores = score_results.export_scores
    import_scores = recorded_scores.import_scores

    # Upkeep
    backup = backups.backup
    restore = restoring.restore
    replace_with_backup = restoring.replace_with_backup
    copy_to = backups.copy_to
    plan_deletion = deleting.plan_deletion
    delete_batch = deleting.delete_batch
    build_demo = demo.build_demo


for _name, _method in list(vars(Project).items()):
    if inspect.isfunction(_method):
        setattr(Project, _name, with_listed_options(for_notebooks(_method), __name__, f"Project.{_name}"))
