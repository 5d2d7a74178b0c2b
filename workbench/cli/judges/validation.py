"""`workbench validate`"""

from typing import TYPE_CHECKING, Unpack

import typer

from workbench.cli.command import Output, command, progress_bar
from workbench.cli.options import DryRun
from workbench.models.options import RunKeywords

if TYPE_CHECKING:
    from workbench.store.db.database import Store

app = typer.Typer()


@command(app, "validate")
def validate(
    store: "Store", judge: str, dry_run: DryRun = False, **run_options: Unpack[RunKeywords]
) -> Output:
    """Open the sealed test split to measure a judge. This is logged."""
    from workbench.reports.runs import ahead_sentence
    from workbench.reports.text import as_text
    from workbench.reports.validation import validation_blocks
    from workbench.workflows.judges import validation

    plan = validation.plan_validation(store, judge, **run_options)
    ahead = ahead_sentence(plan.to_judge, plan.total, plan.cost)
    if dry_run:  # without the causes of no verdict, which are results on test
        return Output({"total": plan.total, "to_judge": plan.to_judge, "cost": plan.cost}, ahead)
    if plan.total:
        typer.echo(ahead, err=True)
    with progress_bar("Judging the test split") as progress:
        result = validation.validate(store, judge, progress=progress, **run_options)
    return Output(result, as_text(validation_blocks(result)), ok=not result.validation.errors)
