"""Builds the demo project from the files in `data/`, through the same workflows that users call.

`data/README.md` tells its story. Every seed is the default.
"""

import csv
import tomllib
from collections.abc import Iterable, Mapping

from workbench.core.labels import Choice, Label, Queue
from workbench.core.paths import BUNDLED
from workbench.store.db.database import Store
from workbench.workflows.admin.demo_judges import reference_words
from workbench.workflows.data.importing import import_file
from workbench.workflows.data.listing import list_batches
from workbench.workflows.judges.judge_files import import_judge
from workbench.workflows.judges.releasing import release_judge
from workbench.workflows.judges.validation import validate
from workbench.workflows.labelling.labelling import Submission, as_labeller, save_labels
from workbench.workflows.labelling.queues import labelling_progress, next_to_label
from workbench.workflows.labelling.splitting import split
from workbench.workflows.notes.note_files import import_notes
from workbench.workflows.notes.promoting import promote_group
from workbench.workflows.pairs.comparing import compare
from workbench.workflows.pairs.pair_checking import check_pair_judge
from workbench.workflows.pairs.pair_label_files import import_pair_labels
from workbench.workflows.pairs.pair_labelling import split_pairs
from workbench.workflows.probes.probing import probe
from workbench.workflows.rates.auditing import audit
from workbench.workflows.rates.auditing_all_modes import audit_all_modes
from workbench.workflows.runs.running import run_judge
from workbench.workflows.runs.running_all import run_judges
from workbench.workflows.scores.scorers import add_scorer
from workbench.workflows.scores.scoring import run_scorer

DATA = BUNDLED / "data"
LABELLER = "model-labelled"
REFUNDS, MISSED, ACTIONS = "refund-policy", "missed-question", "wrong-action"
JUDGES = {REFUNDS: "refund-check", MISSED: "missed-flan-t5", ACTIONS: "action-rule"}  # the released ones
RECORDED_JUDGES = {REFUNDS: "refund-flan-t5", MISSED: "missed-flan-t5"}
AUDIT_LABELS = {"production": 120, "release-1": 60, "release-2": 60}  # by batch
LABELS_FOR_DIFFERENCE = 100
RANDOM_AGENT_LABELS = 62

Truth = Mapping[str, Mapping[str, str]]  # the rows of `data/truth/`, by trace id


def build_demo(store: Store) -> None:
    """Fill an empty project with a shop's support desk, from the first notes to a release that got worse."""
    truth = _read_truth()
    _compare_systems(store)
    for batch in ("labelled", "agent-pilot", *AUDIT_LABELS):
        import_file(store, DATA / f"{batch}.jsonl", batch=batch)
    _find_failure_modes(store)
    _label_chats(store)
    _label_from_queues(store, truth)
    _make_judges(store)
    _audit(store, truth)


def _compare_systems(store: Store) -> None:
    compare(store, sorted(DATA.glob("comparison/*.jsonl")), reference_words, name="support-bots")
    probe(store, "support-bots")
    import_pair_labels(store, DATA / "comparison/preferences.csv", labeller=LABELLER, random_sample=True)
    split_pairs(store)
    check_pair_judge(store, on="test")
    add_scorer(store, "overlap", "overlap")
    for batch in list_batches(store):
        run_scorer(store, "overlap", batch.name)


def _find_failure_modes(store: Store) -> None:
    import_notes(store, DATA / "notes.csv", random=True, author=LABELLER)
    for mode in tomllib.loads((DATA / "modes.toml").read_text(encoding="utf-8"))["mode"]:
        promote_group(store, **mode)


def _label_chats(store: Store) -> None:
    """Import the labelled set. Its parts are dealt first, since the recorded judges were tuned on them."""
    for mode in (REFUNDS, MISSED):
        label = _column(mode, "label")
        import_file(
            store,
            DATA / "labelled.jsonl",
            mode=mode,
            label=label,
            labeller=LABELLER,
            reason=_column(mode, "reason"),
        )
        split(store, mode)
        import_file(store, DATA / "second-labels.csv", mode=mode, label=label, labeller="model-second-pass")


def _label_from_queues(store: Store, truth: Truth) -> None:
    """Confirm the noted traces, which count as hunted, and then label agent runs at random."""
    for mode in JUDGES:
        offers = next_to_label(
            store, mode, count=labelling_progress(store, mode).to_confirm, labeller=LABELLER
        )
        _give_labels(store, truth, mode, [offer.trace.id for offer in offers], Queue.NOTED)
    offers = next_to_label(
        store, ACTIONS, "random", count=RANDOM_AGENT_LABELS, batch="agent-pilot", labeller=LABELLER
    )
    _give_labels(store, truth, ACTIONS, [offer.trace.id for offer in offers], Queue.RANDOM)
    for mode in JUDGES:
        split(store, mode)


def _make_judges(store: Store) -> None:
    for file in sorted(DATA.glob("judges/*.toml")):
        if file.stem not in RECORDED_JUDGES.values():  # those would need the model
            run_judge(store, import_judge(store, file).judge)
    for mode, judge in RECORDED_JUDGES.items():
        for file in sorted(DATA.glob(f"judges/{judge}*.jsonl")):
            import_file(store, file, mode=mode, judge=judge, verdict="verdict", critique="reply")
    probe(store, JUDGES[REFUNDS])
    for judge in JUDGES.values():
        validate(store, judge)
        release_judge(store, judge)
    for batch in AUDIT_LABELS:
        run_judges(store, batch)


def _audit(store: Store, truth: Truth) -> None:
    """Audit each batch for each failure mode and for all at once, and the difference between the releases."""
    drawn: dict[str, set[str]] = {mode: set() for mode in JUDGES}
    for batch, labels in AUDIT_LABELS.items():
        for mode, ids in audit_all_modes(store, batch, labels=labels).unlabelled_ids.items():
            drawn[mode].update(ids)
    for mode, judge in JUDGES.items():
        for batch, labels in AUDIT_LABELS.items():
            drawn[mode].update(audit(store, judge, batch, labels=labels).unlabelled_ids)
        difference = audit(store, judge, "release-2", baseline="release-1", labels=LABELS_FOR_DIFFERENCE)
        drawn[mode].update(difference.unlabelled_ids)
        _give_labels(store, truth, mode, sorted(drawn[mode]), Queue.AUDIT)


def _give_labels(store: Store, truth: Truth, mode: str, ids: Iterable[str], queue: Queue) -> None:
    """Answer a queue from the truth, as the Label page would save an expert's answers."""
    submissions = []
    for trace_id in ids:
        row = truth[trace_id]
        choice, reason = Choice(row[_column(mode, "label")]), row[_column(mode, "reason")]
        step = int(row.get(_column(mode, "step")) or 0) or None
        label = Label(trace_id, LABELLER, choice, criteria_version=1, queue=queue, reason=reason, step=step)
        submissions.append(Submission(mode, label, log_end=0))
    refused = save_labels(as_labeller(store, LABELLER), submissions)
    assert not refused, refused


def _read_truth() -> Truth:
    rows: list[dict[str, str]] = []
    for file in DATA.glob("truth/*.csv"):
        rows += csv.DictReader(file.read_text(encoding="utf-8").splitlines())
    return {row["id"]: row for row in rows}


def _column(mode: str, what: str) -> str:
    """Name a failure mode's column in the files, such as `refund_label` for `refund-policy`."""
    return f"{mode.partition('-')[0]}_{what}"
