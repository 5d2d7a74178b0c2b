"""Pass rates over batches, by slice, between batches and across failure modes, in words."""

from collections.abc import Sequence
from itertools import pairwise

from workbench.calibration.difference import Difference
from workbench.calibration.pass_rate import ModeRate, PassRate, observed_over_whole
from workbench.calibration.slices import Slices
from workbench.core.estimate import Estimate, Undefined
from workbench.core.plain import counted, figure, with_interval
from workbench.reports.document import Caution, Headline, Intervals, Paragraph, Section, Table


def version_changes(trend: Sequence[PassRate]) -> list[int]:
    """The places of the batches whose judge version differs from the one before."""
    return [at for at, (old, new) in enumerate(pairwise(trend), 1) if old.version != new.version]


def trend_section(trend: Sequence[PassRate]) -> Section:
    if not trend:
        return Section("Over time", [Paragraph("The judge has not run on a production batch yet.")])
    changes = version_changes(trend)
    chart = Intervals.of([(f"{each.batch} (version {each.version})", each.pass_rate) for each in trend])
    rows = [
        (
            each.batch,
            f"{each.version}{' (changed)' * (at in changes)}",
            figure(observed_over_whole(each.evidence)),
            _quoted(each),
        )
        for at, each in enumerate(trend)
    ]
    note = "Batches are in the order of import, without the labelled set."
    if changes:
        note += " Where the judge's version changed, observed rates cannot be compared; the pass rates can."
    return Section(
        "Over time",
        [chart, Table(("Batch", "Judge version", "Observed", "Pass rate"), rows), Paragraph(note)],
    )


def slices_section(found: Slices, *, table: bool = True) -> Section:
    named = [(f"{each.name} ({counted(each.traces, 'trace')})", each) for each in found.slices]
    chart = Intervals.of([(name, each.pass_rate) for name, each in named])
    reasons = [each.pass_rate.reason for each in found.slices if isinstance(each.pass_rate, Undefined)]
    if chart.rows:
        note = (
            "Each pass rate rests on the test labels or audit draws in its own slice, since a judge can be "
            "weaker in one. Among many slices, one or two will stand out by chance."
        )
        note += f" Some slices have none. {reasons[0]}" if reasons else ""
    else:
        chart = Intervals.of([(name, each.observed) for name, each in named])
        note = "These are not pass rates, but what the judge passed, with its mistakes. " + "".join(
            reasons[:1]
        )
    if found.sampled < found.size:
        note += (
            f" Slices use a random {found.sampled:,} of the batch's {counted(found.size, 'trace')}. "
            "The intervals allow for that."
        )
    header = (found.by.capitalize(), "Traces", "No verdict, or sealed", "Observed", "Pass rate")
    rows = [
        (each.name, f"{each.traces:,}", f"{each.no_verdict:,}", figure(each.observed), figure(each.pass_rate))
        for each in found.slices
    ]
    chart_tells_all = len(chart.rows) == len(rows) and not any(each.no_verdict for each in found.slices)
    details = [Table(header, rows)] if table or not chart_tells_all else []
    return Section(f"Pass rate of {found.batch} by {found.by}", [Paragraph(note), chart, *details])


def difference_sentence(found: Difference) -> str:
    if isinstance(found.change, Undefined):
        return found.change.reason
    batch, baseline = repr(found.batch.batch), repr(found.baseline.batch)
    if found.drop_by_verdicts:
        return (
            f"By the judge's verdicts, {batch} is worse than {baseline}: a change of "
            f"{_points(found.drop_by_verdicts)}. The change by audit, {_points(found.change)}, is too rough "
            "to confirm or deny that. Larger audits of both batches would tell."
        )
    relations = {"better": "is better than", "worse": "is worse than"}
    relation = relations.get(found.finding or "", "is not clearly different from")
    return f"{batch} {relation} {baseline}: the pass rate changed by {_points(found.change)}."


def _points(change: Estimate) -> str:
    return f"{100 * change.value:+.1f} points ({100 * change.low:+.1f} to {100 * change.high:+.1f})"


def difference_section(found: Difference) -> Section:
    title = f"Pass rate of {found.batch.batch} against {found.baseline.batch}"
    if isinstance(found.change, Undefined):
        return Section(title, [Caution(found.change.reason)])
    note = (
        "Both rates are corrected with one validation, so its error moves them together. The difference is "
        "therefore surer than the two intervals suggest."
        if found.shares_calibration
        else "The two rates rest on different evidence, so the difference carries the error of both."
    )
    sides = (found.baseline, found.batch)
    chart = Intervals.of([(f"{side.batch} ({side.headline})", side.pass_rate) for side in sides])
    return Section(title, [Headline(difference_sentence(found)), chart, Paragraph(note)])


def overview_section(modes: Sequence[ModeRate]) -> Section:
    rows = [
        (each.mode, each.judge, "", each.latest.reason)
        if isinstance(each.latest, Undefined)
        else (each.mode, each.judge, each.latest.batch, _quoted(each.latest))
        for each in modes
    ]
    chart = Intervals.of(
        [(f"{m.mode} ({m.judge})", m.latest.pass_rate) for m in modes if isinstance(m.latest, PassRate)]
    )
    return Section(
        "All failure modes", [chart, Table(("Failure mode", "Judge", "Latest batch", "Pass rate"), rows)]
    )


def _quoted(result: PassRate) -> str:
    text = with_interval(result.pass_rate)
    return f"{text}, {result.headline}" if result.headline else text
