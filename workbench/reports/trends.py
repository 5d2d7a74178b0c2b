"""Pass rates over batches, by slice, between batches and across failure modes, in words."""

from collections.abc import Sequence
from itertools import pairwise

from workbench.calibration.pass_rate import Difference, ModeRate, PassRate, Slices
from workbench.core.estimate import Undefined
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
        (each.batch, f"{each.version}{' (changed)' * (at in changes)}", figure(each.observed), _quoted(each))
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
    corrected = [(name, each.corrected) for name, each in named]
    rows = [
        (
            each.name,
            f"{each.traces:,}",
            f"{each.no_verdict:,}",
            figure(each.observed),
            figure(each.corrected),
        )
        for each in found.slices
    ]
    if (chart := Intervals.of(corrected)).rows:
        note = (
            "These are corrected rates. They assume that the judge makes mistakes as often in each "
            "slice as on the whole test split. Among many slices, one or two will stand out by chance."
        )
    else:
        chart = Intervals.of([(name, each.observed) for name, each in named])
        reasons = (rate.reason for _, rate in corrected if isinstance(rate, Undefined))
        note = f"These are observed rates, which include the judge's mistakes. {next(reasons, '')}"
    if found.sampled < found.size:
        note += (
            f" Slices use {found.sampled:,} of the batch's {counted(found.size, 'trace')}: a random sample "
            "from outside the test split. The intervals allow for that."
        )
    header = (found.by.capitalize(), "Traces", "No verdict", "Observed", "Corrected")
    # The chart cannot show traces with no verdict, so the table stays wherever there are some.
    details = [Table(header, rows)] if table or any(each.no_verdict for each in found.slices) else []
    return Section(f"Pass rate of {found.batch} by {found.by}", [Paragraph(note), chart, *details])


def difference_sentence(found: Difference) -> str:
    if isinstance(change := found.change, Undefined):
        return change.reason
    relation = {"better": "is better than", "worse": "is worse than"}.get(
        found.finding or "", "is not clearly different from"
    )
    return (
        f"{found.batch.batch!r} {relation} {found.baseline.batch!r}: the pass rate changed by "
        f"{100 * change.value:+.1f} points ({100 * change.low:+.1f} to {100 * change.high:+.1f})."
    )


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
    chart = Intervals.of(
        [
            (f"{side.batch} (corrected)", side.corrected)
            if found.shares_calibration
            else (f"{side.batch} ({side.headline})", side.pass_rate)
            for side in (found.baseline, found.batch)
        ]
    )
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
    if result.headline == "corrected" and result.tally.no_verdict:
        return f"{text}, corrected, leaving out {result.tally.no_verdict:,} with no verdict"
    return f"{text}, {result.headline}" if result.headline else text
