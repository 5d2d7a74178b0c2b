"""Commands: estimate, plan, trend, slices and report."""

from pathlib import Path
from typing import Annotated

import typer

from workbench.cli.command import Output, Store, command, in_sections
from workbench.cli.options import Batches, Since, Until, option
from workbench.reports import pass_rate as pass_rate_words
from workbench.reports import planning as planning_words
from workbench.reports import trends as trend_words
from workbench.workflows.rates import estimating, planning, reporting, slicing, trends

app = typer.Typer()
BatchOption = Annotated[str, option("NAME", "The batch of traces.")]
WIDTH_HELP = "The interval's target width, from end to end, as a fraction: 0.05 is 5 points."


@command(app, "estimate")
def estimate(
    store: Store,
    judge: str,
    batch: Batches = None,
    since: Since = None,
    until: Until = None,
    version: Annotated[int | None, option("N", "Default: the version that judged the batch.")] = None,
) -> Output:
    """Estimate a batch's pass rate. It is observed, corrected and, once there is an audit, audited.

    Several batches are pooled. With days and no batch, every production batch is.
    """
    result = estimating.estimate(store, judge, batch, since=since, until=until, version=version)
    return in_sections(result, pass_rate_words.pass_rate_sections(result))


@command(app, "plan")
def plan(
    store: Store,
    judge: str,
    batch: BatchOption,
    width: Annotated[float, typer.Option(help=WIDTH_HELP)] = 0.05,
    judge_cost: Annotated[float, typer.Option(help="The cost of one judged trace, in expert labels.")] = 0.01,
) -> Output:
    """Find the cheapest way to a narrower interval."""
    result = planning.plan(store, judge, batch, width, judge_cost=judge_cost)
    return in_sections(result, [planning_words.plan_section(result)])


@command(app, "trend")
def trend(
    store: Store,
    judge: str,
    last: Annotated[int, typer.Option(help="How many points to show.")] = 24,
    by: Annotated[str, option("batch|week", "What each point stands for.")] = "batch",
) -> Output:
    """Show the pass rates of the batches that a judge has run on."""
    result = trends.trend(store, judge, last=last, by=by)
    return in_sections({"batches": result}, [trend_words.trend_section(result)])


@command(app, "slices")
def slices(
    store: Store,
    judge: str,
    batch: BatchOption,
    by: Annotated[str, option("FIELD", "date, system, or a metadata field.")],
) -> Output:
    """Show a batch's pass rate by date, system or metadata field."""
    result = slicing.slices(store, judge, batch, by)
    return in_sections(result, [trend_words.slices_section(result)])


@command(app, "report")
def report(
    store: Store,
    judge: str,
    out: Annotated[Path, option("FILE", "Ends in .html, .md or .json.")],
    batch: Batches = None,
    since: Since = None,
    until: Until = None,
    baseline: Annotated[str | None, option("NAME", "A batch to compare with.")] = None,
    by: Annotated[list[str] | None, option("FIELD", "Slice by it. Repeatable.")] = None,
    width: Annotated[float | None, typer.Option(help="Plan for an interval this wide, such as 0.05.")] = None,
) -> Output:
    """Write the report on a judge."""
    result = reporting.report(
        store, judge, batch, since=since, until=until, out=out, baseline=baseline, by=by, width=width
    )
    return Output({"out": out, **result.as_json()}, f"Wrote {out}.")
