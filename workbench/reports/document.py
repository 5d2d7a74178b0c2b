"""A report before it has a format. Every string in it is plain text, which the renderers escape."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from workbench.core.estimate import Estimate, Statistic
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
class Table:
    header: Sequence[str]  # empty for a list of facts
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True, slots=True)
class Intervals:
    """Estimates drawn on one axis."""

    rows: Sequence[tuple[str, Estimate]]
    spec: str = ".1%"

    @classmethod
    def of(cls, rows: Iterable[tuple[str, Statistic | None]], spec: str = ".1%") -> Self:
        """Of the statistics that exist. A chart with no rows is not drawn."""
        return cls([(name, figure) for name, figure in rows if isinstance(figure, Estimate)], spec)


Block = Paragraph | Headline | Caution | Verbatim | Table | Intervals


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
    """Room for every interval; rates stay within 0 and 1."""
    low = min(estimate.low for _, estimate in chart.rows)
    high = max(estimate.high for _, estimate in chart.rows)
    margin = max((high - low) * 0.15, 0.01)
    step = 10 ** math.floor(math.log10(2 * margin))  # so that the ends are round
    left, right = math.floor((low - margin) / step) * step, math.ceil((high + margin) / step) * step
    return (max(left, 0), min(right, 1)) if chart.spec.endswith("%") and low >= 0 else (left, right)


def as_table(chart: Intervals) -> Table:
    """For formats that cannot draw."""
    rows = [(name, with_interval(estimate, chart.spec)) for name, estimate in chart.rows]
    return Table(("Figure", "Value (95% interval)"), rows)


def drawn(blocks: Iterable[Block]) -> list[Block]:
    return [block for block in blocks if not isinstance(block, Intervals) or block.rows]
