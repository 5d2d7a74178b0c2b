"""`workbench run`"""

from __future__ import annotations

from typing import Annotated, Unpack

import typer

from workbench.cli.command import Output, Store, command, progress_bar
from workbench.cli.console import echo
from workbench.cli.options import DryRun, option
from workbench.models import prices
from workbench.models.options import RunKeywords
from workbench.reports import runs as run_words
from workbench.workflows.runs import running

app = typer.Typer()


@command(app, "run")
def run(
    store: Store,
    judge: str,
    on: Annotated[str | None, option("BATCH|dev", "Default: the dev split.")] = None,
    version: Annotated[
        int | None, option("N", "Default: on a batch the released version, else the current one.")
    ] = None,
    dry_run: DryRun = False,
    **run_options: Unpack[RunKeywords],
) -> Output:
    """Judge the traces that are not judged yet."""
    plan = running.plan_run(store, judge, on, version=version, **run_options)
    ahead = run_words.ahead_sentence(plan.to_judge, plan.total, plan.cost, plan.unasked)
    if dry_run:
        return Output(plan, f"{ahead} {run_words.no_verdict_sentence(plan.causes)}".strip())
    echo(ahead, err=True)
    with progress_bar("Judging") as report:
        result = running.run_judge(store, judge, on, version=version, progress=report, **run_options)
    return Output(result, _summary(result), ok=result.complete)


def _summary(result: running.RunResult) -> str:
    lines = [
        f"{result.judge}, version {result.version}, on {result.on}: {result.judged:,} judged, "
        f"{result.cached:,} cached. Cost: {prices.dollars(result.cost)}.",
        run_words.no_verdict_sentence(result.causes),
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
