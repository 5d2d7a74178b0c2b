"""A plan for a narrower interval, in words."""

from collections.abc import Iterator

from workbench.calibration.planning import Lever, Option, Plan
from workbench.core.estimate import Estimate
from workbench.reports.document import Block, Caution, Headline, Paragraph, Section, Table

LEVERS = {
    Lever.AUDIT_LABELS: "audit labels",
    Lever.TEST_FAILURES: "test failures",
    Lever.TEST_PASSES: "test passes",
    Lever.TEST_LABELS: "test labels of both kinds",
    Lever.JUDGED_TRACES: "judged traces",
}


def plan_section(plan: Plan) -> Section:
    header = ("Add only", "How many more", "Expected width", "Cost in expert labels")
    blocks = [_advice(plan)]
    if isinstance(plan.now, Estimate):
        blocks.append(Paragraph(f"The interval is {points(plan.now.width)} wide now."))
    blocks += [*_at_worst(plan), Table(header, [_row(option) for option in plan.options]), _assumptions(plan)]
    return Section("A narrower interval", blocks)


def points(width: float) -> str:
    return f"{100 * width:.1f} points"


def _advice(plan: Plan) -> Block:
    target = points(plan.target_width)
    if plan.reached:
        return Headline(f"The interval is already within {target}.")
    best = next((option for option in plan.options if option.lever is plan.cheapest), None)
    if best is None:
        narrowest = min(option.width for option in plan.options)
        if isinstance(plan.now, Estimate) and narrowest >= plan.now.width:
            return Caution(f"None of these ways is likely to narrow the interval, let alone to {target}.")
        return Caution(
            f"No one of these ways reaches a width of {target}. The best gives about {points(narrowest)}."
        )
    if best.more:
        return Headline(
            f"The cheapest way to a width of {target} is {best.more:,} more {LEVERS[best.lever]}."
        )
    if best.lever is Lever.AUDIT_LABELS:
        return Headline(
            f"The audit's present draws should give about {points(best.width)}, once all are labelled."
        )
    return Headline(f"The corrected interval is already about {target} wide, or less.")


def _at_worst(plan: Plan) -> Iterator[Block]:
    """Warn of the worst case, but only where it would change the budget."""
    likely, worst = plan.options[0].more, plan.audit_at_worst
    if plan.reached or not likely or not worst or (worst.more and worst.more < 1.2 * likely):
        return
    if worst.more:
        outcome = f"need about {worst.more:,} labels, not {likely:,}"
    else:
        outcome = f"give about {points(worst.width)} even with {worst.most:,} labels"
    yield Paragraph(
        "How many labels it takes depends on the true rate, which is still in doubt. At the "
        f"far end of today's interval, an audit would {outcome}. An audit can be topped up."
    )


def _row(option: Option) -> tuple[str, ...]:
    name = LEVERS[option.lever].capitalize()
    if option.more is None or option.cost is None:
        return name, f"Not enough, even with {option.most:,}", points(option.width), "–"
    return name, f"{option.more:,}", points(option.width), f"{option.cost:,.0f}"


def _assumptions(plan: Plan) -> Block:
    averages = "Widths are averages, at the rates that now look likely: one result can be wider or narrower."
    if plan.failure_rate is None:
        return Paragraph(f"{averages} Only an audit is offered, since no correction holds for this batch.")
    return Paragraph(
        f"{averages} At this batch's failure rate, finding one test failure takes about "
        f"{1 / plan.failure_rate:,.0f} labels, and a judged trace is priced at {plan.judge_cost:g} of a "
        "label. An audit serves one batch; test labels serve every batch that looks like them. Only the "
        "labels that the split puts in test count."
    )
