"""Finds the traces that are too alike to be parted: one would give the other away."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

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


def trace_groups(traces: Sequence[Trace]) -> list[list[int]]:
    """Group by a named group, the same conversation or question, or a duplicate long answer."""
    conversations = [_user_turns(trace) for trace in traces]
    contexts, next_turns = defaultdict(set), defaultdict(set)
    for turns, trace in zip(conversations, traces, strict=True):
        contexts[turns].add(trace.context)
        for length in range(1, min(len(turns), _LONGEST_GREETING + 1)):
            next_turns[turns[:length]].add(turns[length])

    def opening(turns: tuple[str, ...]) -> tuple[str, ...]:
        """The first turns that tell one conversation from the others."""
        lengths = range(1, min(len(turns), _LONGEST_GREETING + 1))
        greeting = max((n for n in lengths if len(next_turns[turns[:n]]) > MAX_BRANCHES), default=0)
        return turns[: greeting + 1]

    def marks(turns: tuple[str, ...], trace: Trace) -> Iterator[Hashable]:
        if len(contexts[turns]) > MAX_CONTEXTS_OF_A_QUESTION:
            yield "task", turns, trace.context
        else:
            yield "opening", opening(turns)
        if trace.group:
            yield "group", trace.group
        if trace.answer and len(trace.answer) >= MIN_DUPLICATE_ANSWER:
            yield "answer", _plain(trace.answer)

    return connected(map(marks, conversations, traces))


def question_of(trace: Trace) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What was asked, and about which passages. Traces that share it are always in one group."""
    return _user_turns(trace), trace.context


def _user_turns(trace: Trace) -> tuple[str, ...]:
    return (*(_plain(turn.text) for turn in trace.history if turn.role == "user"), _plain(trace.question))


def _plain(text: str) -> str:
    return " ".join(text.casefold().translate(_PUNCTUATION_AS_SPACES).split())
