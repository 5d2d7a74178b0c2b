"""`workbench validate`"""

from typing import Unpack

import typer

from workbench.cli.command import Output, Store, as_text, command, progress_bar
from workbench.cli.console import echo
from workbench.cli.options import DryRun, VersionNumber
from workbench.models.options import RunKeywords
from workbench.reports import runs as run_words
from workbench.reports import validation as validation_words
from workbench.workflows.judges import validation

app = typer.Typer()


@command(app, "validate")
def validate(
    store: Store,
    judge: str,
    version: VersionNumber = None,
    dry_run: DryRun = False,
    **run_options: Unpack[RunKeywords],
) -> Output:
    """Open the sealed test split to measure a judge. This is logged."""
    plan = validation.plan_validation(store, judge, version=version, **run_options)
    ahead = run_words.ahead_sentence(plan.to_judge, plan.total, plan.cost, plan.unasked, plan.note)
    if dry_run:  # without the causes of no verdict, which are results on test
        return Output({"total": plan.total, "to_judge": plan.to_judge, "cost": plan.cost}, ahead)
    if plan.total:
        echo(ahead, err=True)
    with progress_bar("Judging the test split") as progress:
        result = validation.validate(store, judge, version=version, progress=progress, **run_options)
    return Output(
        result, as_text(validation_words.validation_blocks(result)), ok=not result.validation.errors
    )
