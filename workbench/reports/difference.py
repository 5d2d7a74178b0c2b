"""How a batch differs from its baseline, in words."""

from workbench.calibration.difference import Difference
from workbench.core.estimate import Undefined
from workbench.reports.document import (
    Caution,
    Headline,
    Intervals,
    Paragraph,
    Section,
    signed_points,
)


def difference_sentence(difference: Difference) -> str:
    if isinstance(difference.change, Undefined):
        return difference.change.reason
    batch, baseline = repr(difference.batch.batch), repr(difference.baseline.batch)
    if difference.drop_by_verdicts:
        return (
            f"By the judge's verdicts, {batch} is worse than {baseline}: a change of "
            f"{signed_points(difference.drop_by_verdicts)}. The change by audit, "
            f"{signed_points(difference.change)}, is too rough to confirm or deny that. "
            "Larger audits of both batches would tell."
        )
    relations = {"better": "is better than", "worse": "is worse than"}
    relation = relations.get(difference.finding or "", "is not clearly different from")
    return f"{batch} {relation} {baseline}: the pass rate changed by {signed_points(difference.change)}."


def difference_section(difference: Difference) -> Section:
    title = f"Pass rate of {difference.batch.batch} against {difference.baseline.batch}"
    if isinstance(difference.change, Undefined):
        return Section(title, [Caution(difference.change.reason)])
    note = "The two rates rest on different evidence, so the difference carries the error of both."
    if difference.shares_calibration:
        note = (
            "Both rates are corrected with one validation, so its error moves them together. The difference "
            "is therefore surer than the two intervals suggest."
        )
    sides = (difference.baseline, difference.batch)
    chart = Intervals.of([(f"{side.batch} ({side.headline})", side.pass_rate) for side in sides])
    return Section(title, [Headline(difference_sentence(difference)), chart, Paragraph(note)])
