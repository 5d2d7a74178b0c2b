"""Commands: estimate, audit, plan, trend, slices, difference, overview, gate and report."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workbench.cli.command import Output, command, in_sections

if TYPE_CHECKING:
    from workbench.store.db.database import Store

app = typer.Typer()
BatchOption = Annotated[str, typer.Option(metavar="NAME", help="The batch of traces.")]
WIDTH_HELP = "The interval's target width, from end to end, as a fraction: 0.05 is 5 points."


@command(app, "estimate")
def estimate(store: "Store", judge: str, batch: BatchOption) -> Output:
    """Estimate a batch's pass rate: observed, corrected and, once there is an audit, audited."""
    from workbench.reports.pass_rate import pass_rate_sections
    from workbench.workflows.rates.estimating import estimate

    result = estimate(store, judge, batch)
    return in_sections(result, pass_rate_sections(result))


@command(app, "audit")
def audit(
    store: "Store",
    judge: str,
    batch: BatchOption,
    labels: Annotated[
        int | None, typer.Option("--labels", "--budget", help="Labels in all. A larger number tops up.")
    ] = None,
    width: Annotated[float | None, typer.Option(help=WIDTH_HELP)] = None,
    seed: Annotated[int | None, typer.Option(help="Decides the draws. Default: 0.")] = None,
    finer_strata: Annotated[
        bool, typer.Option(help="Use the judge's probabilities, or a second judge.")
    ] = True,
    out: Annotated[
        Path | None, typer.Option(help="Write the draws that need a label, with no verdicts, to this file.")
    ] = None,
) -> Output:
    """Draw a sample of a batch for the experts to label blind, top it up, or see where it stands."""
    from workbench.reports.document import Paragraph, Section
    from workbench.reports.pass_rate import pass_rate_sections
    from workbench.workflows.rates.auditing import audit

    drawn = audit(
        store, judge, batch, labels=labels, width=width, seed=seed, finer_strata=finer_strata, out=out
    )
    sections = pass_rate_sections(drawn.result)[:-1]
    if len(drawn.unlabelled_ids) > drawn.result.planned_audit.tied:
        way = (
            f"fill in {out} and import it with --mode and --label label"
            if out
            else "get them as a file with --out"
        )
        sections.append(Section("Next", [Paragraph(f"Label the draws on the Label page, or {way}.")]))
    return in_sections(drawn, sections)


@command(app, "plan")
def plan(
    store: "Store",
    judge: str,
    batch: BatchOption,
    width: Annotated[float, typer.Option(help=WIDTH_HELP)] = 0.05,
    judge_cost: Annotated[float, typer.Option(help="The cost of one judged trace, in expert labels.")] = 0.01,
) -> Output:
    """Find the cheapest way to a narrower interval."""
    from workbench.reports.planning import plan_section
    from workbench.workflows.rates.planning import plan

    found = plan(store, judge, batch, width, judge_cost=judge_cost)
    return in_sections(found, [plan_section(found)])


@command(app, "trend")
def trend(
    store: "Store", judge: str, last: Annotated[int, typer.Option(help="How many batches to show.")] = 24
) -> Output:
    """Show the pass rates of the batches that a judge has run on."""
    from workbench.reports.trends import trend_section
    from workbench.workflows.rates.trends import trend

    found = trend(store, judge, last=last)
    return in_sections({"batches": found}, [trend_section(found)])


@command(app, "slices")
def slices(
    store: "Store",
    judge: str,
    batch: BatchOption,
    by: Annotated[str, typer.Option(metavar="FIELD", help="date, system, or a metadata field.")],
) -> Output:
    """Show a batch's pass rate by date, by system or by a metadata field."""
    from workbench.reports.trends import slices_section
    from workbench.workflows.rates.slicing import slices

    found = slices(store, judge, batch, by)
    return in_sections(found, [slices_section(found)])


@command(app, "difference")
def difference(
    store: "Store",
    judge: str,
    batch: BatchOption,
    baseline: Annotated[str, typer.Option(metavar="NAME", help="The batch to compare it with.")],
) -> Output:
    """Compare the pass rates of two batches."""
    from workbench.reports.trends import difference_section
    from workbench.workflows.rates.trends import compare_batches

    found = compare_batches(store, judge, batch, baseline)
    return in_sections(found, [difference_section(found)])


@command(app, "overview")
def overview(store: "Store") -> Output:
    """Show every failure mode's latest pass rate."""
    from workbench.reports.trends import overview_section
    from workbench.workflows.rates.trends import overview

    found = overview(store)
    return in_sections({"modes": found}, [overview_section(found)])


@command(app, "gate")
def gate(
    store: "Store",
    judge: str,
    batch: Annotated[str | None, typer.Option(metavar="NAME", help="The batch to check.")] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="NAME", help="Fail if the batch is clearly worse than this one.")
    ] = None,
    min_tpr: Annotated[float | None, typer.Option(help="Limit for failures caught, such as 0.7.")] = None,
    min_tnr: Annotated[float | None, typer.Option(help="Limit for good answers passed.")] = None,
    min_pass_rate: Annotated[float | None, typer.Option(help="Limit for the batch's pass rate.")] = None,
) -> Output:
    """Exit 1 if the validation is stale, a lower bound is under its limit, or the batch got worse."""
    from workbench.workflows.rates.gating import gate

    limits = {"min_tpr": min_tpr, "min_tnr": min_tnr, "min_pass_rate": min_pass_rate}
    found = gate(store, judge, batch=batch, baseline=baseline, **limits)
    lines = [f"{'ok  ' if check.passed else 'FAIL'}  {check.reason}" for check in found.checks]
    return Output(
        found, "\n".join([*lines, f"The gate {'passed' if found.passed else 'failed'}."]), found.passed
    )


@command(app, "report")
def report(
    store: "Store",
    judge: str,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Ends in .html, .md or .json.")],
    batch: Annotated[str | None, typer.Option(metavar="NAME", help="Include its pass rate.")] = None,
    baseline: Annotated[str | None, typer.Option(metavar="NAME", help="A batch to compare with.")] = None,
    by: Annotated[list[str] | None, typer.Option(metavar="FIELD", help="Slice by it. Repeatable.")] = None,
    width: Annotated[float | None, typer.Option(help="Plan for an interval this wide, such as 0.05.")] = None,
) -> Output:
    """Write the report on a judge."""
    from workbench.workflows.rates import reporting

    found = reporting.report(store, judge, batch, out=out, baseline=baseline, by=by, width=width)
    return Output({"out": out, **found.as_json()}, f"Wrote {out}.")
