"""Pass rates over batches, by slice and across failure modes, in words."""

from collections.abc import Sequence
from itertools import pairwise

from workbench.calibration.pass_rate import PassRate, observed_over_whole
from workbench.calibration.scorecard import ModeRate
from workbench.calibration.slices import Slices
from workbench.core.estimate import Undefined
from workbench.core.plain import counted, figure, with_interval
from workbench.reports.document import (
    Block,
    Intervals,
    Paragraph,
    Section,
    Table,
)


def version_changes(trend: Sequence[PassRate]) -> list[int]:
    """Find the positions of the batches whose judge version differs from the one before."""
    return [at for at, (old, new) in enumerate(pairwise(trend), 1) if old.version != new.version]


def trend_section(trend: Sequence[PassRate]) -> Section:
    if not trend:
        return Section("Over time", [Paragraph("The judge has not run on a production batch yet.")])
    changes = version_changes(trend)
    chart = Intervals.of((f"{rate.batch} (version {rate.version})", rate.pass_rate) for rate in trend)
    rows = []
    for position, rate in enumerate(trend):
        version = str(rate.version)
        if position in changes:
            version += " (changed)"
        detail = _size_or_day(rate)
        rows.append((rate.batch, version, detail, figure(observed_over_whole(rate.evidence)), _quoted(rate)))
    note = "Batches are in the order of their traces' times, without the labelled set."
    if trend[0].pooled:
        note = "Each week runs from Monday to Sunday in UTC, and pools every batch but the labelled set."
    if any(rate.is_dated_by_import for rate in trend):
        note += " Where traces have no times, the time of their import stands in."
    if changes:
        note += " Where the judge's version changed, observed rates cannot be compared; the pass rates can."
    unit, detail = ("Week", "Traces") if trend[0].pooled else ("Batch", "Date")
    table = Table((unit, "Judge version", detail, "Observed", "Pass rate"), rows)
    return Section("Over time", [chart, table, Paragraph(note)])


def _size_or_day(point: PassRate) -> str:
    if point.pooled:  # a week has its date in its name
        return f"{point.size:,}"
    return f"{point.day} (imported)" if point.is_dated_by_import else point.day or ""


def slices_section(sliced: Slices, *, table: bool = True) -> Section:
    named = [(f"{part.name} ({counted(part.traces, 'trace')})", part) for part in sliced.slices]
    chart = Intervals.of([(name, part.pass_rate) for name, part in named])
    reasons = [part.pass_rate.reason for part in sliced.slices if isinstance(part.pass_rate, Undefined)]
    if chart.rows:
        note = (
            "Each pass rate rests on the test labels or audit draws in its own slice, since a judge can be "
            "weaker in one. Among many slices, one or two will stand out by chance."
        )
        if reasons:
            note += f" Some slices have none. {reasons[0]}"
    else:
        chart = Intervals.of([(name, part.observed) for name, part in named])
        note = "These are not pass rates, but what the judge passed, with its mistakes. "
        if reasons:
            note += reasons[0]
    if sliced.sampled < sliced.size:
        note += (
            f" Slices use a random {sliced.sampled:,} of the batch's {counted(sliced.size, 'trace')}. "
            "The intervals allow for that."
        )
    header = (sliced.by.capitalize(), "Traces", "No verdict, or sealed", "Observed", "Pass rate")
    rows = [
        (part.name, f"{part.traces:,}", f"{part.no_verdict:,}", figure(part.observed), figure(part.pass_rate))
        for part in sliced.slices
    ]
    chart_tells_all = len(chart.rows) == len(rows) and not any(part.no_verdict for part in sliced.slices)
    blocks: list[Block] = [Paragraph(note), chart]
    if table or not chart_tells_all:
        blocks.append(Table(header, rows))
    return Section(f"Pass rate of {sliced.batch} by {sliced.by}", blocks)


def overview_section(modes: Sequence[ModeRate]) -> Section:
    """Give each failure mode once, and a further judge only if its rate is another."""
    rows, rates = [], []
    main_rates = {row.mode: row.pass_rate for row in modes if row.speaks_for_mode}
    for row in modes:
        if not row.speaks_for_mode and row.pass_rate == main_rates[row.mode]:
            continue
        if isinstance(row.latest, Undefined):
            rows.append((row.mode, row.judge, "", row.latest.reason))
        else:
            rows.append((row.mode, row.judge, row.latest.batch, _quoted(row.latest)))
            rates.append((f"{row.mode} ({row.judge})", row.latest.pass_rate))
    table = Table(("Failure mode", "Judge", "Latest batch", "Pass rate"), rows)
    return Section("All failure modes", [Intervals.of(rates), table])


def _quoted(result: PassRate) -> str:
    text = with_interval(result.pass_rate)
    return f"{text}, {result.headline}" if result.headline else text
