"""Builds the demo project from the files in `data/`, through the same workflows that users call."""

import tomllib

from workbench.core.paths import BUNDLED
from workbench.store.database import Store
from workbench.workflows.comparing import compare
from workbench.workflows.importing import import_file
from workbench.workflows.judge_files import import_judge
from workbench.workflows.listing import list_batches
from workbench.workflows.modes import add_mode
from workbench.workflows.probing import probe
from workbench.workflows.running import run_judge
from workbench.workflows.scorers import add_scorer
from workbench.workflows.scoring import run_scorer
from workbench.workflows.splitting import split
from workbench.workflows.validation import validate

DATA = BUNDLED / "data"


def build_demo(store: Store) -> None:
    """Fill an empty project with a support desk: one failure mode ready to report, one left to validate."""
    _add_comparison(store)
    import_file(store, DATA / "labelled.jsonl", batch="labelled")
    import_file(store, DATA / "production.jsonl", batch="production")
    for mode in tomllib.loads((DATA / "modes.toml").read_text(encoding="utf-8"))["mode"]:
        _add_failure_mode(store, **mode)
    for file in sorted(DATA.glob("judges/refund-rule-*.toml")):
        run_judge(store, import_judge(store, file).judge, "dev")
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
