"""The features, as the steps of three stories. Each story is worked through in order, on a new project."""

import os
from collections.abc import Callable
from typing import NamedTuple

import workbench
from benchmarks.features.data import SYSTEMS, TEMPLATE, write_agents, write_chats, write_pairs

MODE, JUDGE, BATCH, RELEASE, COMPARISON = "refunds", "rule", "production", "release", "bots"
OUTPUTS = [f"{system}.jsonl" for system in SYSTEMS]
BACKUP = "workbench-backup-kept"  # a name that the page lists
CLICK = True
# What the URL picks unless a feature's own says otherwise.
USUAL_PICKS = {"failure-mode": MODE, "judge": JUDGE, "batch": BATCH}


class Feature(NamedTuple):
    name: str  # empty for a step that only prepares the next, untimed
    library: Callable
    command: str = ""  # $MOCK_URL is the mock model's address
    page: str = ""  # a view's name, with any query
    inputs: dict | None = None  # by the start of a widget's label, in order
    needed: bool = False  # by later steps, so the library takes it where it is not timed


class Files(tuple):
    """The names of files to upload."""


class Story(NamedTuple):
    write_files: Callable
    features: list[Feature]


def needed(*fields):
    return Feature(*fields, needed=True)


def prepare(call):
    return needed("", call)


def importing(name, file, inputs=None, **options):
    words = "".join(f" --{option} {value}" for option, value in options.items())
    inputs = {"CSV, TSV": Files([file]), **(inputs or {}), "Import": CLICK}
    return needed(name, lambda p: p.import_file(file, **options), f"import {file}{words}", "data", inputs)


def exporting(what, suffix):
    out = f"exported-{what}{suffix}"
    return Feature(
        f"Export {what} as {suffix}",
        lambda p: p.export(what, out, mode=MODE),
        f"export {what} --mode {MODE} --out {out}",
        "data",
        {"What to export": what, "File type": suffix, "Make the file": CLICK},
    )


def status(when):
    return [
        Feature(f"Status, {when}", lambda p: p.status(), "status", "home"),
        Feature(f"Status of the split, {when}", lambda p: p.split_status(MODE), "", "split"),
    ]


def queue(name):
    return Feature(f"Queue: {name}", lambda p: p.next_to_label(MODE, name, count=10, judge=JUDGE))


def searching(name, text):
    page = f"traces?batch=live&judge=&search={text}"
    command = f"traces --batch live --search '{text}'"
    return Feature(name, lambda p: p.list_traces("live", search=text), command, page)


def ranking(name, file):
    inputs = {"Matches from": "Recorded files", "A table": Files([file])}
    return Feature(name, lambda _: workbench.rank(file), f"rank {file}", "leaderboard", inputs)


def add_model_judge(project):
    project.add_judge("llm", MODE, "openai:gpt-6-luna", base_url=os.environ["MOCK_URL"], examples=4)


def add_second_mode(project):
    project.add_mode("tone", "The answer is curt.")
    project.import_file("tone.jsonl", mode="tone", label="label", labeller="ann")
    project.split("tone")
    project.add_judge("curt", "tone", "rule", keywords=["goods"])
    project.validate("curt")


def label_audit(project):
    for offer in project.next_to_label(MODE, "audit", count=50):
        project.add_label(MODE, offer.trace.id, "fail" if "refund" in offer.trace.answer else "pass", "Seen.")


LABELS = {"Column of people's labels": "label"}
RECORDED = {"Who labelled": "ann", "Column of a judge's verdicts": "verdict", "The judge's name": "recorded"}
MARKS = {"mode": MODE, "label": "label", "labeller": "ann", "judge": "recorded", "verdict": "verdict"}
ON_BATCH, TWO_BATCHES = f"{JUDGE} --batch {BATCH}", f"{JUDGE} --batch {RELEASE} --baseline {BATCH}"
MODEL_JUDGE = f"judge add llm --mode {MODE} --model openai:gpt-6-luna --base-url $MOCK_URL --examples 4"
# fmt: off
LABELLING = [
    prepare(lambda p: p.add_mode(MODE, "The answer promises a refund.")),
    importing("Import with labels and verdicts", "labelled.jsonl", LABELS | RECORDED, **MARKS),
    importing("Import three more labellers", "votes.jsonl", LABELS, mode=MODE, label="label"),
    prepare(lambda p: p.import_file("production.jsonl")),
    *status("before the split"),
    needed("Split", lambda p: p.split(MODE), f"split {MODE}", "split", {"Split them": CLICK}),
    needed("Label one more", lambda p: p.add_label(MODE, "production-0", "pass"),
           f"label {MODE} production-0 pass"),
    *status("after one more label"),
    needed("Split again", lambda p: p.split(MODE), f"split {MODE}", "split", {"Add them": CLICK}),
    Feature("Agreement", lambda p: p.agreement(MODE), f"agreement {MODE}", "agreement"),
    Feature("Labelling progress", lambda p: p.labelling_progress(MODE), "", "label"),
]
JUDGING = [
    prepare(lambda p: p.add_judge(JUDGE, MODE, "rule", keywords=["refund"])),
    needed("Run on dev", lambda p: p.run_judge(JUDGE), f"run {JUDGE} --on dev", "judge", {"Run on": CLICK}),
    Feature("Dev results", lambda p: p.dev_results(JUDGE), f"judge results {JUDGE}", "judge"),
    Feature("Dev slices", lambda p: p.slice_results(JUDGE, "topic"), f"judge slice {JUDGE} --by topic",
            "judge?tab=Slices"),
    Feature("Compare judges", lambda p: p.compare_versions(JUDGE, against="recorded"),
            f"judge compare {JUDGE} --against recorded", "judge?tab=Versions"),
    Feature("Probe a judge", lambda p: p.probe(JUDGE), f"probe {JUDGE}",
            f"probes?judge-to-probe={JUDGE} (pass/fail)", {"Run the probes": CLICK}),
    needed("Validate", lambda p: p.validate(JUDGE), f"validate {JUDGE}",
           "validate", {"I have finished": CLICK, "Open the test": CLICK}),
    needed("Release a judge", lambda p: p.release_judge(JUDGE), f"judge release {JUDGE}",
           "judge", {"Release it": CLICK}),
    needed("Run on a batch", lambda p: p.run_judge(JUDGE, BATCH), f"run {JUDGE} --on {BATCH}",
           "pass_rate", {"Run on": CLICK}),
    *status("validated and with a judged batch"),
    *map(queue, ("next", "similar", "flagged", "adjudication")),
]
RATES = [
    Feature("Estimate", lambda p: p.estimate(JUDGE, BATCH), f"estimate {ON_BATCH}", "pass_rate"),
    Feature("Plan", lambda p: p.plan(JUDGE, BATCH, 0.05), f"plan {ON_BATCH} --width 0.05", "planner"),
    needed("Audit to decide", lambda p: p.audit(JUDGE, BATCH, decide=0.85), f"audit {ON_BATCH} --decide 0.85",
           "pass_rate", {"Size it by": "A pass rate to decide", "Start the audit": CLICK}),
    prepare(label_audit),
    Feature("Top up an audit", lambda p: p.audit(JUDGE, BATCH, labels=600), f"audit {ON_BATCH} --labels 600",
            "pass_rate", {"Size it by": "Number of labels", "Labels in all": 600, "Top up": CLICK}),
    Feature("Gate", lambda p: p.gate(JUDGE, batch=BATCH), f"gate {ON_BATCH}"),
    Feature("Slices", lambda p: p.slices(JUDGE, BATCH, "topic"), f"slices {ON_BATCH} --by topic",
            "slices?slice-by=topic"),
    prepare(lambda p: p.import_file("release.jsonl")),
    prepare(add_second_mode),
    prepare(lambda p: p.run_judge("curt", BATCH)),
    needed("Run all judges", lambda p: p.run_judges(RELEASE), f"run --all --on {RELEASE}",
           f"scorecard?batch={RELEASE}", {"Run all judges": CLICK}),
    Feature("Paired difference", lambda p: p.compare_batches(JUDGE, RELEASE, BATCH),
            f"difference {TWO_BATCHES}", f"two_batches?batch={RELEASE}"),
    needed("Audit the difference", lambda p: p.audit(JUDGE, RELEASE, baseline=BATCH, labels=160),
           f"audit {TWO_BATCHES} --labels 160", f"two_batches?batch={RELEASE}", {"Start the audit": CLICK}),
    Feature("Gate with a baseline", lambda p: p.gate(JUDGE, batch=RELEASE, baseline=BATCH, max_drop=0.1),
            f"gate {TWO_BATCHES} --max-drop 0.1"),
    Feature("Pool two batches", lambda p: p.estimate(JUDGE, [BATCH, RELEASE]),
            f"estimate {ON_BATCH} --batch {RELEASE}",
            "pass_rate?rate-of=Several batches", {"Batches": [BATCH, RELEASE]}),
    Feature("Pool a range of days", lambda p: p.estimate(JUDGE, since="2026-03-15"),
            f"estimate {JUDGE} --since 2026-03-15", "pass_rate?rate-of=A range of days&first-day=2026-03-15"),
    Feature("Trend", lambda p: p.trend(JUDGE), f"trend {JUDGE}", "trends"),
    Feature("Trend by week", lambda p: p.trend(JUDGE, by="week"), f"trend {JUDGE} --by week",
            "trends?one-point-for=Each week"),
    Feature("Scorecard", lambda p: p.overview(RELEASE, baseline=BATCH),
            f"overview --batch {RELEASE} --baseline {BATCH}", f"scorecard?batch={RELEASE}"),
    needed("Audit all modes", lambda p: p.audit_all_modes(RELEASE, labels=160),
           f"overview --batch {RELEASE} --audit 160", f"scorecard?batch={RELEASE}", {"Start the": CLICK}),
    Feature("Export the scorecard", lambda p: p.overview(RELEASE, baseline=BATCH, out="scorecard.html"),
            f"overview --batch {RELEASE} --baseline {BATCH} --out scorecard.html"),
    Feature("Report", lambda p: p.report(JUDGE, RELEASE, out="report.html"),
            f"report {JUDGE} --batch {RELEASE} --out report.html", f"report?batch={RELEASE}"),
]
SCORES = [
    prepare(lambda p: p.add_scorer("overlap", "overlap")),
    needed("Score a batch", lambda p: p.score("overlap", BATCH), f"score overlap --batch {BATCH}",
           f"scores?batch-to-score={BATCH}", {"Score the batch": CLICK}),
    Feature("Scores by topic", lambda p: p.score_summary("overlap", BATCH, by="topic"),
            f"score overlap --batch {BATCH} --by topic", "scores"),
    needed("Make a judge of a scorer", lambda p: p.threshold_scorer("overlap", MODE),
           f"scorer threshold overlap --mode {MODE}",
           "scores?tab=Make a pass/fail judge", {"A low score": MODE, "Make the judge": CLICK}),
    needed("Run that judge on dev", lambda p: p.run_judge("overlap"), "run overlap --on dev",
           "judge?judge=overlap", {"Run on": CLICK}),
    importing("Import scores", "risks.jsonl", {"Column of a judge's verdicts": "risk"},
              mode=MODE, judge="risk", score="risk"),
    needed("Fit a threshold", lambda p: p.fit_threshold("risk"), "judge threshold risk",
           "judge?judge=risk&tab=Threshold", {"Use this threshold": CLICK}),
]
BETTER_JUDGES = [
    needed("Add a panel", lambda p: p.add_judge("panel", panel=[JUDGE, "risk", "overlap"]),
           f"judge add panel --panel {JUDGE} --panel risk --panel overlap"),
    Feature("Dev results of a panel", lambda p: p.dev_results("panel"), "judge results panel",
            "judge?judge=panel"),
    Feature("Run a panel on a batch", lambda p: p.run_judge("panel", BATCH), f"run panel --on {BATCH}"),
    needed("Add a cascade", lambda p: p.add_judge("cascade", cascade=["risk", JUDGE]),
           f"judge add cascade --cascade risk --cascade {JUDGE}"),
    Feature("Cascade curve", lambda p: p.cascade_curve("cascade"), "", "judge?judge=cascade&tab=Members"),
    Feature("Table of judges", lambda p: p.compare_judges(MODE), f"judge list --mode {MODE} --compare",
            "judge?tab=All judges"),
    needed("Add a judge with examples", add_model_judge, MODEL_JUDGE),
    Feature("Price a dev run", lambda p: p.plan_run("llm"), "run llm --on dev --dry-run", "judge?judge=llm"),
    Feature("Price the tuning", lambda p: p.quote_tuning("llm"), "judge tune llm --dry-run",
            "judge?judge=llm&tab=Tune"),
    Feature("Tune, in 600 calls", lambda p: p.tune_judge("llm", max_calls=600),
            "judge tune llm --max-calls 600",
            "judge?judge=llm&tab=Tune", {"Most calls": 600, "Tune the judge": CLICK}),
]
UPKEEP = [
    *(exporting("labels", suffix) for suffix in (".csv", ".xlsx")),
    exporting("verdicts", ".jsonl"),
    exporting("traces", ".parquet"),
    Feature("Back up", lambda p: p.backup(), "backup", "upkeep", {"Take a": CLICK}),
    prepare(lambda p: p.backup(BACKUP)),
    Feature("Merge two modes", lambda p: p.merge_modes("tone", MODE), f"mode merge tone {MODE} --yes",
            "modes?failure-mode=tone", {"What do you want": "Merge it into another", "Merge into": MODE,
                                        "This cannot": "tone", "Merge for good": CLICK}),
    Feature("Delete the labelled batch", lambda p: p.delete_batch("labelled"), "delete labelled --yes",
            "upkeep", {"Batch to": "labelled", "This cannot": "labelled", "Delete for good": CLICK}),
    Feature("Restore", lambda p: p.replace_with_backup(BACKUP), f"restore {BACKUP} --replace",
            "upkeep", {"Backup to": BACKUP, "Replace everything": CLICK, "Restore": CLICK}),
]
AGENTS = [
    prepare(lambda p: p.add_mode(MODE, "The agent gives up on a refund.", scope="conversation")),
    importing("Import agents' runs with labels", "runs.jsonl", LABELS, mode=MODE, label="label"),
    prepare(lambda p: p.import_file("live.jsonl")),
    needed("Split agents' runs", lambda p: p.split(MODE), f"split {MODE}", "split", {"Split them": CLICK}),
    prepare(lambda p: p.add_judge(JUDGE, MODE, "rule", tools_called=["transfer"])),
    Feature("Judge conversations on dev", lambda p: p.run_judge(JUDGE), f"run {JUDGE} --on dev",
            "judge", {"Run on": CLICK}),
    prepare(lambda p: p.validate(JUDGE)),
    prepare(lambda p: p.release_judge(JUDGE)),
    needed("Judge a batch of conversations", lambda p: p.run_judge(JUDGE, "live"), f"run {JUDGE} --on live",
           "pass_rate?batch=live", {"Run on": CLICK}),
    prepare(add_model_judge),
    Feature("Save a template, checked for leaks", lambda p: p.add_judge("llm", template=TEMPLATE),
            "judge add llm --template template.txt"),
    Feature("Price a batch of conversations", lambda p: p.plan_run("llm", "live"),
            "run llm --on live --dry-run"),
    Feature("List traces", lambda p: p.list_traces("live"), "traces --batch live",
            "traces?batch=live&judge="),
    Feature("List flagged traces", lambda p: p.list_traces("live", flagged_by=JUDGE),
            f"traces --batch live --flagged-by {JUDGE}", "traces?batch=live&verdict=Fail"),
]
SEARCHES = [
    searching("First search, which indexes", "transfer")._replace(needed=True),
    searching("Search for a common word", "transfer"),
    searching("Search in vain", "no such phrase"),
]
NOTES = [
    needed("Import notes", lambda p: p.import_notes("notes.jsonl", random=True),
           "note import notes.jsonl --random",
           "note_files", {"A sheet": Files(["notes.jsonl"]), "These traces": CLICK, "Import the": CLICK}),
    Feature("Next to read", lambda p: p.next_to_read(), "note next", "read?batch=live"),
    Feature("Suggest a note's group", lambda p: p.suggest_groups(1), "note suggest 1", "notes"),
    Feature("List notes", lambda p: p.list_notes(), "note list", "note_groups"),
    Feature("Shares of notes", lambda p: p.note_shares(), "note shares", "note_shares?batch=live"),
    Feature("Export notes", lambda p: p.export_notes("notes.xlsx"), "note export --out notes.xlsx",
            "note_files", {"Make the file": CLICK}),
    Feature("Promote a group", lambda p: p.promote_group("problem-0", "It loops."),
            "note promote problem-0 --definition 'It loops.'",
            "promotion", {"What does a failing": "It loops.", "Make the failure mode": CLICK}),
]
PAIRS = [
    needed("Set up a comparison", lambda p: p.set_up_comparison(OUTPUTS, "overlap", name=COMPARISON), "",
           "compare", {"Outputs": Files(OUTPUTS), "Name": COMPARISON, "Judge": "overlap", "Set up": CLICK}),
    needed("Judge the pairs", lambda p: p.run_comparison(), f"compare --name {COMPARISON}",
           "compare", {"Run the judge": CLICK}),
    Feature("Comparison status", lambda p: p.plan_comparison(), f"compare --name {COMPARISON} --dry-run",
            "compare"),
    needed("Import pair labels", lambda p: p.import_pair_labels("choices.jsonl", random_sample=True),
           "pairs import choices.jsonl --random-sample",
           "pair_check", {"A table": Files(["choices.jsonl"]), "These pairs": CLICK, "Import": CLICK}),
    needed("Split pairs", lambda p: p.split_pairs(), "pairs split", "pair_check", {"Split": CLICK}),
    Feature("Check the pair judge", lambda p: p.check_pair_judge(on="test"), "pairs check --on test",
            "pair_check?part=test", {"Open test": CLICK}),
    Feature("Pairs to label", lambda p: p.pairs_to_label(), "", "label_pairs"),
    Feature("Leaderboard", lambda p: p.leaderboard(), "rank", "leaderboard"),
    ranking("Rank a file", "matches.jsonl"),
    ranking("Rank 10 or 100 systems", "entrants.jsonl"),
    Feature("Probe a pair judge", lambda p: p.probe(COMPARISON), f"probe {COMPARISON}",
            "probes", {"Run the probes": CLICK}),
]
# fmt: on
STORIES = {
    "chats": Story(write_chats, LABELLING + JUDGING + RATES + SCORES + BETTER_JUDGES + UPKEEP),
    "agents": Story(write_agents, AGENTS + NOTES + SEARCHES),
    "pairs": Story(write_pairs, PAIRS),
}
