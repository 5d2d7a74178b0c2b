"""`workbench run`"""

from __future__ import annotations

from typing import Annotated, Unpack

import typer

from workbench.cli.command import Output, Store, command, progress_bar
from workbench.cli.console import echo
from workbench.cli.options import DryRun, option
from workbench.core.errors import WorkbenchError
from workbench.core.plain import jsonable
from workbench.models import prices
from workbench.models.options import RunKeywords
from workbench.reports import runs as run_words
from workbench.workflows.judges import dev_figures
from workbench.workflows.runs import running, running_all

app = typer.Typer()


@command(app, "run")
def run(
    store: Store,
    judge: Annotated[str | None, typer.Argument(metavar="[JUDGE]")] = None,
    on: Annotated[str | None, option("BATCH|dev", "Default: the dev split.")] = None,
    version: Annotated[
        int | None, option("N", "Default: on a batch the released version, else the current one.")
    ] = None,
    every_judge: Annotated[
        bool, typer.Option("--all", help="Run every judge on the batch, under one quote and cap.")
    ] = False,
    dry_run: DryRun = False,
    **run_options: Unpack[RunKeywords],
) -> Output:
    """Judge the traces that are not judged yet."""
    if every_judge:
        if on is None or judge is not None or version is not None:
            raise WorkbenchError("--all takes a batch with --on, and no judge or version.")
        return _run_all(store, on, run_options, dry_run=dry_run)
    if judge is None:
        raise WorkbenchError("Name the judge to run, or run every judge with --all.")
    plan = running.plan_run(store, judge, on, version=version, **run_options)
    ahead = run_words.ahead_sentence(plan.to_judge, plan.total, plan.cost, plan.unasked, plan.note)
    if dry_run:
        return Output(plan, f"{ahead} {run_words.no_verdict_sentence(plan.causes)}".strip())
    echo(ahead, err=True)
    with progress_bar("Judging") as report:
        result = running.run_judge(store, judge, on, version=version, progress=report, **run_options)
    if result.on != "dev" or not result.complete:
        return Output(result, _summary(result), ok=result.complete)
    on_dev = dev_figures.dev_results(store, judge, result.version)
    lines = [_summary(result)]
    if on_dev.problem:
        lines.append(on_dev.problem.in_terminal(judge))
    return Output(jsonable(result) | {"same_verdict": on_dev.counts.same_verdict}, "\n".join(lines))


def _run_all(store: Store, batch: str, run_options: RunKeywords, *, dry_run: bool) -> Output:
    plan = running_all.plan_runs(store, batch, **run_options)
    ahead = run_words.ahead_sentence(plan.to_judge, plan.total, plan.cost, plan.unasked, plan.note)
    ahead += " A trace counts once for each judge."
    if dry_run:
        return Output(plan, f"{ahead} {run_words.no_verdict_sentence(plan.causes)}".strip())
    echo(ahead, err=True)
    with progress_bar("Judging") as report:
        results = running_all.run_judges(store, batch, progress=report, **run_options)
    failures = [f"{judge} could not run. {reason}" for judge, reason in results.failed.items()]
    left_out = [f"{judge} was left to its cascade, which asks it where needed." for judge in results.left_out]
    texts = [
        *map(_summary, results.runs),
        *failures,
        *left_out,
        f"Cost in all: {prices.dollars(results.cost)}.",
    ]
    return Output(results, "\n\n".join(texts), ok=results.complete)


def _summary(result: running.RunResult) -> str:
    lines = [
        f"{result.judge}, version {result.version}, on {result.on}: {result.judged:,} judged, "
        f"{result.cached:,} cached. Cost: {prices.dollars(result.cost)}.",
        run_words.asked_dear_sentence(result.asked_dear, result.total),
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
