"""Spans in one shape for every tool, and the part that each plays in its trace."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import Enum, auto
from typing import Any, NamedTuple

from workbench.formats.tables.json_values import as_text, small_number
from workbench.formats.traces.tools.flat import Record


class Kind(Enum):
    MODEL = auto()
    TOOL = auto()
    RETRIEVER = auto()
    RERANKER = auto()
    ASIDE = auto()  # a scorer, guardrail or embedding: nothing in it is part of the conversation
    OTHER = auto()  # an agent, a chain or any traced function

    @classmethod
    def named(cls, name: Any) -> "Kind":
        return _KINDS.get(as_text(name).casefold(), cls.OTHER)


_NAMES = {
    Kind.MODEL: "llm chat_model chat text_completion generate_content generation call_llm",
    Kind.TOOL: "tool execute_tool",
    Kind.RETRIEVER: "retriever retrieval",
    Kind.RERANKER: "reranker",
    Kind.ASIDE: "evaluator score classifier review guardrail embedding embeddings",
}
_TRACE = "\0trace"  # an id that no span has
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}


@dataclass(eq=False)
class Span:
    id: str = ""
    parent: str = ""
    kind: Kind = Kind.OTHER
    name: str = ""  # of a tool span, the tool's
    start: float = 0  # in any unit, since only spans of one trace are compared
    end: float = 0
    input: Any = None
    output: Any = None  # of a retriever or reranker, its passages
    system: Any = None
    error: str = ""
    model: str = ""
    call_id: str = ""  # the id of the tool call that a tool span ran
    cut_short: bool = False
    record: Record = field(default_factory=dict)  # as the file has it


def instant(time: Any) -> float:
    """Turn a span's time into a number that sorts. A time that cannot be read sorts first."""
    text = as_text(time)
    if not text:
        return 0
    try:
        return small_number(text) or datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        return 0


class _Place(NamedTuple):
    span: Span
    parent: Span
    outermost: Span | None = None  # the first span with an input or output on the way down to this one
    in_tool: bool = False
    is_aside: bool = False  # itself, or a span above it


_TOP = _Place(Span(), Span())  # above the roots


class Tree:
    """Sorts a trace's spans by their part in the run. Each list is in order of time."""

    def __init__(self, spans: Sequence[Span]) -> None:
        places = [place for place in _walk(spans) if not place.is_aside]
        places.sort(key=lambda place: (place.span.start, place.span.end))
        self.spans = [place.span for place in places]
        self.tools = [place.span for place in places if _is_tool_call(place)]
        self.retrievers = _outer(places, Kind.RERANKER) or _outer(places, Kind.RETRIEVER)
        calls = [place for place in places if place.span.kind is Kind.MODEL]
        own_calls = [place for place in calls if not place.in_tool] or calls
        self.calls = sorted((place.span for place in own_calls), key=lambda span: span.end)
        self.root = _root(places, own_calls)  # the span that speaks for the trace

    @classmethod
    def under(cls, root: Span, spans: Sequence[Span]) -> "Tree":
        """Make the tree of a trace that is a record of its own, beside its spans."""
        ids = {span.id for span in spans}
        inner = [span if span.parent in ids else replace(span, parent=_TRACE) for span in spans]
        return cls([replace(root, id=_TRACE, parent="", kind=Kind.OTHER), *inner])

    @property
    def is_conversation(self) -> bool:
        """Tell a run from other traces of the same service, such as a health check or a scorer's."""
        return bool(self.root or self.calls)


def _walk(spans: Sequence[Span]) -> Iterator[_Place]:
    """Visit each span after its parent."""
    ids = {span.id for span in spans} - {""}
    children: dict[str | None, list[Span]] = {None: []}
    for span in spans:
        children.setdefault(span.parent if span.parent in ids else None, []).append(span)
    for parent in list(children):  # the roots first; any span left over is its own ancestor
        waiting = [_place(span, _TOP) for span in reversed(children.pop(parent, []))]
        while waiting:
            place = waiting.pop()
            yield place
            waiting += (_place(child, place) for child in reversed(children.pop(place.span.id, [])))


def _place(span: Span, above: _Place) -> _Place:
    outermost = above.outermost
    if not outermost and _may_be_the_root(span):
        outermost = span
    in_tool = above.in_tool or above.span.kind is Kind.TOOL
    return _Place(span, above.span, outermost, in_tool, above.is_aside or span.kind is Kind.ASIDE)


def _may_be_the_root(span: Span) -> bool:
    has_words = span.input is not None or span.output is not None
    return has_words and span.kind in (Kind.OTHER, Kind.MODEL)


def _is_tool_call(place: _Place) -> bool:
    """A tool that two instrumentations trace has one span inside another."""
    span, parent = place.span, place.parent
    return span.kind is Kind.TOOL and not (parent.kind is Kind.TOOL and parent.name == span.name)


def _outer(places: list[_Place], kind: Kind) -> list[Span]:
    """List the spans of a kind that returned something, less those that only fed another such span."""
    of_kind = [place for place in places if place.span.kind is kind and place.span.output]
    spans = {place.span for place in of_kind}
    return [place.span for place in of_kind if place.parent not in spans]


def _root(places: list[_Place], calls: list[_Place]) -> Span | None:
    """Find the outermost span with words. Of several, take a true root, or the last to call a model."""
    callers = {place.outermost for place in calls}
    outermost = [
        place.span
        for place in reversed(places)
        if place.span is place.outermost and (place.span in callers or not place.in_tool)
    ]
    return max(outermost, key=lambda span: (not span.parent, span in callers, span.end), default=None)
