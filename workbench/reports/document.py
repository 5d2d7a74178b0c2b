"""A report before it has a format. Every string in it is plain text, which the renderers escape."""

from collections.abc import Sequence
from dataclasses import dataclass

from workbench.core.estimate import Estimate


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
