"""`workbench run`"""

from typing import TYPE_CHECKING, Annotated, Unpack

import typer

from workbench.cli.command import Output, command, progress_bar
from workbench.cli.options import DryRun
from workbench.models.options import RunKeywords

if TYPE_CHECKING:
    from workbench.store.db.database import Store
    from workbench.workflows.runs.running import RunResult

app = typer.Typer()


@command(app, "run")
def run(
    store: "Store",
    judge: str,
    on: Annotated[str | None, typer.Option(metavar="BATCH|dev", help="Default: the dev split.")] = None,
    dry_run: DryRun = False,
    **run_options: Unpack[RunKeywords],
) -> Output:
    """Judge the traces that are not judged yet."""
    from workbench.reports.runs import ahead_sentence
    from workbench.workflows.runs.running import plan_run, run_judge

    plan = plan_run(store, judge, on, **run_options)
    ahead = ahead_sentence(plan.to_judge, plan.total, plan.cost)
    if dry_run:
        return Output(plan, ahead)
    typer.echo(ahead, err=True)
    with progress_bar("Judging") as report:
        result = run_judge(store, judge, on, progress=report, **run_options)
    return Output(result, _summary(result), ok=result.complete)


def _summary(result: "RunResult") -> str:
    from workbench.models.prices import dollars
    from workbench.reports.runs import no_verdict_sentence

    lines = [
        f"{result.judge}, version {result.version}, on {result.on}: {result.judged:,} judged, "
        f"{result.cached:,} cached. Cost: {dollars(result.cost)}.",
        no_verdict_sentence(result.causes),
    ]
    if result.settings:
        lines.append("Settings in effect: " + ", ".join(f"{k}={v}" for k, v in result.settings.items()) + ".")
    if result.stopped:
        lines.append(f"Stopped early. {result.stopped}")
    elif result.last_error:
        lines.append(f"Last error: {result.last_error}")
    if not result.complete:
        lines.append(f"Run it again to judge the other {result.remaining + result.errors:,}.")
    return "\n".join(filter(None, lines))
