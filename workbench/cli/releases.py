"""Commands: difference and gate."""

from pathlib import Path
from typing import Annotated

import typer

from workbench.cli.command import Output, Store, command, in_sections
from workbench.cli.options import Batches, Since, Until, option
from workbench.reports import changed_tasks as task_words
from workbench.reports import difference as difference_words
from workbench.reports import gate as gate_words
from workbench.workflows.rates import changed_tasks, differences, gating

app = typer.Typer()
_SHOW_HELP = "How many of the tasks that broke, and of those that were fixed, to list."


@command(app, "difference")
def difference(
    store: Store,
    judge: str,
    batch: Annotated[str, option("NAME", "The batch of traces.")],
    baseline: Annotated[str, option("NAME", "The batch to compare it with.")],
    as_json: bool,
    show: Annotated[int | None, option("N", f"{_SHOW_HELP} Default: 5, or none with --json.")] = None,
) -> Output:
    """Compare the pass rates of two batches.

    If they ran the same tasks, it lists those that broke and were fixed. It is recorded which verdicts you
    saw, so that your later labels on them are not taken for blind ones.
    """
    result = differences.compare_batches(store, judge, batch, baseline)
    if show is None:
        show = 0 if as_json else changed_tasks.SHOWN
    changes = changed_tasks.first_changes(store, result, show)
    sections = [difference_words.difference_section(result), gate_words.ruling_section(result)]
    sections += map(task_words.changed_tasks_section, changes)
    return in_sections(result.as_json() | {"listed": changes}, sections)


@command(app, "gate")
def gate(
    store: Store,
    judge: str,
    batch: Batches = None,
    since: Since = None,
    until: Until = None,
    baseline: Annotated[
        str | None, option("NAME", "Fail if the batch is worse than this one, or may be much worse.")
    ] = None,
    max_drop: Annotated[
        float | None, typer.Option(help="The drop from the baseline to rule out. Default: 0.1, or 10 points.")
    ] = None,
    min_tpr: Annotated[float | None, typer.Option(help="Limit for failures caught, such as 0.7.")] = None,
    min_tnr: Annotated[float | None, typer.Option(help="Limit for good answers passed.")] = None,
    min_pass_rate: Annotated[float | None, typer.Option(help="Limit for the batch's pass rate.")] = None,
    out: Annotated[
        Path | None, option("FILE", "Write a summary in Markdown, for a pull request.", "--out", "--summary")
    ] = None,
    show: Annotated[int, option("N", f"{_SHOW_HELP} They are in the summary.")] = 5,
) -> Output:
    """Check a judge and a batch against limits, for CI.

    It exits with 1 if the validation is stale, a lower bound is under its limit, the batch got worse,
    or a drop of --max-drop is not ruled out.
    """
    limits = {"min_tpr": min_tpr, "min_tnr": min_tnr, "min_pass_rate": min_pass_rate}
    result = gating.gate(
        store,
        judge,
        batch=batch or None,
        since=since,
        until=until,
        baseline=baseline,
        max_drop=max_drop,
        out=out,
        show=show,
        **limits,
    )
    lines = [f"{'ok  ' if check.passed else 'FAIL'}  {check.reason}" for check in result.checks]
    lines.append("The gate passed." if result.passed else "The gate failed.")
    return Output(result, "\n".join(lines), ok=result.passed)
