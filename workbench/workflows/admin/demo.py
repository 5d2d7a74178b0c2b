"""Builds the demo project from the files in `data/`, through the same workflows that users call."""

import tomllib

from workbench.core.paths import BUNDLED
from workbench.store.db.database import Store
from workbench.workflows.data.importing import import_file
from workbench.workflows.data.listing import list_batches
from workbench.workflows.judges.judge_files import import_judge
from workbench.workflows.judges.validation import validate
from workbench.workflows.labelling.failure_modes import add_mode
from workbench.workflows.labelling.splitting import split
from workbench.workflows.pairs.comparing import compare
from workbench.workflows.probes.probing import probe
from workbench.workflows.runs.running import run_judge
from workbench.workflows.scores.scorers import add_scorer
from workbench.workflows.scores.scoring import run_scorer

DATA = BUNDLED / "data"


def build_demo(store: Store) -> None:
    """Fill an empty project with a support desk: one failure mode ready to report, one left to validate."""
    _add_comparison(store)
    import_file(store, DATA / "labelled.jsonl", batch="labelled")
    import_file(store, DATA / "production.jsonl", batch="production")
    for mode in tomllib.loads((DATA / "modes.toml").read_text(encoding="utf-8"))["mode"]:
        _add_failure_mode(store, **mode)
    for file in sorted(DATA.glob("judges/refund-rule-*.toml")):
        run_judge(store, import_judge(store, file).judge)
    probe(store, "refund-rule")
    validate(store, "refund-flan-t5")


def _add_failure_mode(store: Store, name: str, definition: str, exclusions: str) -> None:
    add_mode(store, name, definition, exclusions=exclusions)
    short = name.partition("-")[0]
    label, reason = f"{short}_label", f"{short}_reason"
    import_file(
        store, DATA / "labelled.jsonl", mode=name, label=label, reason=reason, labeller="model-labelled"
    )
    split(store, name)
    judge = f"{short}-flan-t5"
    import_file(
        store, DATA / f"judges/{judge}.jsonl", mode=name, judge=judge, verdict="verdict", critique="reply"
    )


def _add_comparison(store: Store) -> None:
    compare(store, sorted(DATA.glob("comparison/*.jsonl")), "overlap", name="support-bots")
    probe(store, "support-bots")
    add_scorer(store, "overlap", "overlap")
    for batch in list_batches(store):
        run_scorer(store, "overlap", batch.name)
