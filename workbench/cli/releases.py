"""Commands: difference and gate."""

from typing import Annotated

import typer

from workbench.cli.command import Output, Store, command, in_sections
from workbench.cli.options import option
from workbench.reports import difference as difference_words
from workbench.workflows.rates import differences, gating

app = typer.Typer()


@command(app, "difference")
def difference(
    store: Store,
    judge: str,
    batch: Annotated[str, option("NAME", "The batch of traces.")],
    baseline: Annotated[str, option("NAME", "The batch to compare it with.")],
) -> Output:
    """Compare the pass rates of two batches."""
    result = differences.compare_batches(store, judge, batch, baseline)
    return in_sections(result, [difference_words.difference_section(result)])


@command(app, "gate")
def gate(
    store: Store,
    judge: str,
    batch: Annotated[str | None, option("NAME", "The batch to check.")] = None,
    baseline: Annotated[
        str | None, option("NAME", "Fail if the batch is worse than this one, or may be much worse.")
    ] = None,
    max_drop: Annotated[
        float | None, typer.Option(help="The drop from the baseline to rule out. Default: 0.1, or 10 points.")
    ] = None,
    min_tpr: Annotated[float | None, typer.Option(help="Limit for failures caught, such as 0.7.")] = None,
    min_tnr: Annotated[float | None, typer.Option(help="Limit for good answers passed.")] = None,
    min_pass_rate: Annotated[float | None, typer.Option(help="Limit for the batch's pass rate.")] = None,
) -> Output:
    """Check a judge and a batch against limits, for CI.

    It exits with 1 if the validation is stale, a lower bound is under its limit, the batch got worse,
    or a drop of --max-drop is not ruled out.
    """
    limits = {"min_tpr": min_tpr, "min_tnr": min_tnr, "min_pass_rate": min_pass_rate}
    result = gating.gate(store, judge, batch=batch, baseline=baseline, max_drop=max_drop, **limits)
    lines = [f"{'ok  ' if check.passed else 'FAIL'}  {check.reason}" for check in result.checks]
    lines.append("The gate passed." if result.passed else "The gate failed.")
    return Output(result, "\n".join(lines), ok=result.passed)
