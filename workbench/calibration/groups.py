"""Finds the traces that are too alike to be parted: one would give the other away."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from workbench.core.hashing import digest
from workbench.core.tasks import MAX_CONTEXTS_OF_A_QUESTION
from workbench.core.traces import Trace

# An opening that goes on in more ways than this is a greeting, such as "Hi", and no one conversation.
MAX_BRANCHES = 3
_LONGEST_GREETING = 5  # turns
# Shorter answers, such as "Yes", recur by chance.
MIN_DUPLICATE_ANSWER = 200
_PUNCTUATION_AS_SPACES = str.maketrans(dict.fromkeys("?!.,;:'\"’“”？！。、", " "))


def connected(marks: Iterable[Iterable[Hashable]]) -> list[list[int]]:
    """Group the positions of the items, so that items which share a mark are together."""
    parent: list[int] = []
    first_with: dict[Hashable, int] = {}

    def root(item: int) -> int:
        while parent[item] != item:
            parent[item] = parent[parent[item]]
            item = parent[item]
        return item

    for item, item_marks in enumerate(marks):
        parent.append(item)
        for mark in item_marks:
            parent[root(item)] = root(first_with.setdefault(mark, item))
    groups = defaultdict(list)
    for item in range(len(parent)):
        groups[root(item)].append(item)
    return list(groups.values())


class Outline(NamedTuple):
    """What grouping needs of a trace. It holds hashes for texts, so that many fit in memory."""

    id: str
    group: str
    turns: tuple[int, ...]  # the user's
    context: int
    answer: int | None  # None where it is too short to tell a duplicate
    coin: float  # from 0 to 1, and the same for every trace of one question, in any process


def outline(trace: Trace) -> Outline:
    turns = _user_turns(trace)
    answer = None
    if trace.answer and len(trace.answer) >= MIN_DUPLICATE_ANSWER:
        answer = hash(_plain(trace.answer))
    coin = int(digest((turns, trace.context), size=4), 16) / 2**32
    return Outline(trace.id, trace.group, tuple(map(hash, turns)), hash(trace.context), answer, coin)


def trace_groups(traces: Iterable[Trace]) -> list[list[int]]:
    return outline_groups(list(map(outline, traces)))


def outline_groups(traces: Sequence[Outline]) -> list[list[int]]:
    """Group by a named group, the same conversation or question, or a duplicate long answer."""
    contexts, next_turns = defaultdict(set), defaultdict(set)
    for trace in traces:
        contexts[trace.turns].add(trace.context)
        for length in range(1, min(len(trace.turns), _LONGEST_GREETING + 1)):
            next_turns[trace.turns[:length]].add(trace.turns[length])

    def opening(turns: tuple[int, ...]) -> tuple[int, ...]:
        """The first turns that tell one conversation from the others."""
        lengths = range(1, min(len(turns), _LONGEST_GREETING + 1))
        greeting = max((n for n in lengths if len(next_turns[turns[:n]]) > MAX_BRANCHES), default=0)
        return turns[: greeting + 1]

    def marks(trace: Outline) -> Iterator[Hashable]:
        if len(contexts[trace.turns]) > MAX_CONTEXTS_OF_A_QUESTION:
            yield "task", trace.turns, trace.context
        else:
            yield "opening", opening(trace.turns)
        if trace.group:
            yield "group", trace.group
        if trace.answer is not None:
            yield "answer", trace.answer

    return connected(map(marks, traces))


def _user_turns(trace: Trace) -> tuple[str, ...]:
    return (*(_plain(turn.text) for turn in trace.history if turn.role == "user"), _plain(trace.question))


def _plain(text: str) -> str:
    return " ".join(text.casefold().translate(_PUNCTUATION_AS_SPACES).split())
