"""A report before it has a format. Every string in it is plain text, which the renderers escape."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.plain import with_interval


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str


@dataclass(frozen=True, slots=True)
class Headline:
    text: str


@dataclass(frozen=True, slots=True)
class Caution:
    text: str


@dataclass(frozen=True, slots=True)
class Verbatim:
    text: str


@dataclass(frozen=True, slots=True)
class Link:
    text: str
    url: str  # a page of the app, with users' text percent-encoded


@dataclass(frozen=True, slots=True)
class Table:
    header: Sequence[str]  # empty for a list of facts
    rows: Sequence[Sequence[str]]
    is_quoted: bool = False  # it quotes users' text, in which a pull request would find links and mentions


@dataclass(frozen=True, slots=True)
class Intervals:
    """Estimates drawn on one axis."""

    rows: Sequence[tuple[str, Estimate]]
    spec: str = ".1%"

    @classmethod
    def of(cls, rows: Iterable[tuple[str, Statistic | None]], spec: str = ".1%") -> Self:
        """Chart the statistics that exist. A chart with no rows is not drawn."""
        return cls([(name, figure) for name, figure in rows if isinstance(figure, Estimate)], spec)


Block = Paragraph | Headline | Caution | Verbatim | Link | Table | Intervals


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True, slots=True)
class Document:
    title: str
    subtitle: str
    sections: Sequence[Section]


def axis_range(chart: Intervals) -> tuple[float, float]:
    """Choose ends that leave room for every interval. Rates stay within 0 and 1."""
    low = min(estimate.low for _, estimate in chart.rows)
    high = max(estimate.high for _, estimate in chart.rows)
    margin = max((high - low) * 0.15, 0.01)
    step = 10 ** math.floor(math.log10(2 * margin))  # so that the ends are round
    left, right = math.floor((low - margin) / step) * step, math.ceil((high + margin) / step) * step
    if chart.spec.endswith("%") and low >= 0:
        return max(left, 0), min(right, 1)
    return left, right


def as_table(chart: Intervals) -> Table:
    """Turn the chart into a table, for formats that cannot draw."""
    return figures_table(chart.rows, chart.spec)


def figures_table(figures: Iterable[tuple[str, Statistic]], spec: str = ".1%") -> Table:
    rows = [(name, with_interval(figure, spec)) for name, figure in figures]
    return Table(("Figure", "Value (95% interval)"), rows)


def signed_points(change: Statistic) -> str:
    if isinstance(change, Undefined):
        return change.reason
    return f"{100 * change.value:+.1f} points ({100 * change.low:+.1f} to {100 * change.high:+.1f})"


def drawn(blocks: Iterable[Block]) -> list[Block]:
    return [block for block in blocks if not isinstance(block, Intervals) or block.rows]
