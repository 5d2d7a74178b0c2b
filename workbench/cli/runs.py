"""`workbench run`, and the options of every command that calls a model."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from workbench.cli.command import Output, command, progress_bar
from workbench.core.plain import counted
from workbench.judging.options import RunOptions

if TYPE_CHECKING:
    from workbench.store.database import Store
    from workbench.workflows.judge_run import RunResult

app = typer.Typer()
DEFAULT = RunOptions()
Concurrency = Annotated[int, typer.Option(metavar="N", help="The most calls in flight at once.")]
MaxCost = Annotated[float | None, typer.Option(metavar="DOLLARS", help="Stop before spending more.")]
Price = Annotated[
    float | None, typer.Option(metavar="DOLLARS", help="For a million tokens. Default: the list price.")
]
Retry = Annotated[bool, typer.Option("--retry", help="Ask again where a reply held no verdict.")]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", help="For one attempt at a call.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Make the calls from Dask workers.")]


@command(app, "run")
def run(
    store: "Store",
    judge: str,
    on: Annotated[str, typer.Option(metavar="dev|BATCH", help="The traces to judge.")] = "dev",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only estimate the work and its cost.")] = False,
    **run_options: Any,
) -> Output:
    """Judge the traces that are not judged yet."""
    from workbench.judging.wording import estimate_sentence
    from workbench.workflows.running import plan_run, run_judge

    plan = plan_run(store, judge, on, **run_options)
    ahead = f"{plan.to_judge:,} of {counted(plan.total, 'trace')} to judge. {estimate_sentence(plan.cost)}"
    if dry_run:
        return Output(plan, ahead.strip())
    typer.echo(ahead.strip(), err=True)
    with progress_bar("Judging") as report:
        result = run_judge(store, judge, on, progress=report, **run_options)
    return Output(result, _summary(result), ok=result.complete)


def _summary(result: "RunResult") -> str:
    from workbench.judging.prices import dollars
    from workbench.judging.wording import no_verdict_sentence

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
