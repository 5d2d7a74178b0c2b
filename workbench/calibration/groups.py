"""Finds the traces that are too alike to be parted: one would give the other away."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from workbench.core.traces import Trace

# A question asked of more documents than this is an instruction, such as "Summarise this".
MAX_CONTEXTS_OF_A_QUESTION = 20
# Shorter answers, such as "Yes", recur by chance.
MIN_DUPLICATE_ANSWER = 200
_SPACING = re.compile(r"[\s?!.,;:'\"’“”？！。、]+")


def connected(marks: Iterable[Iterable[Hashable]]) -> list[list[int]]:
    """The positions of the items, grouped so that items which share a mark are together."""
    parent: list[int] = []
    first_with: dict[Hashable, int] = {}

    def root(item: int) -> int:
        while parent[item] != item:
            parent[item] = parent[parent[item]]
            item = parent[item]
        return item

    for item, own in enumerate(marks):
        parent.append(item)
        for mark in own:
            parent[root(item)] = root(first_with.setdefault(mark, item))
    groups = defaultdict(list)
    for item in range(len(parent)):
        groups[root(item)].append(item)
    return list(groups.values())


def trace_groups(traces: Sequence[Trace]) -> list[list[int]]:
    """Group by a named group, the same conversation, the same question, or a duplicate long answer."""
    questions = [_question(trace) for trace in traces]
    contexts = defaultdict(set)
    for question, trace in zip(questions, traces, strict=True):
        contexts[question].add(trace.context)

    def marks(question: tuple[str, ...], trace: Trace) -> Iterator[Hashable]:
        is_instruction = len(contexts[question]) > MAX_CONTEXTS_OF_A_QUESTION
        context = trace.context if is_instruction else ()
        yield "question", question, context
        yield "opening", _opening(trace), context
        if trace.group:
            yield "group", trace.group
        if trace.answer and len(trace.answer) >= MIN_DUPLICATE_ANSWER:
            yield "answer", _plain(trace.answer)

    return connected(map(marks, questions, traces))


def _question(trace: Trace) -> tuple[str, ...]:
    """All of the user's turns, since a last one such as "yes please" means nothing alone."""
    return (*(_plain(turn.text) for turn in trace.history if turn.role == "user"), _plain(trace.question))


def _opening(trace: Trace) -> tuple[str, ...]:
    """The first question and its answer, which all turns of one conversation share."""
    turns = [turn for turn in trace.history if turn.role in ("user", "assistant")]
    start = next((index for index, turn in enumerate(turns) if turn.role == "user"), len(turns))
    texts = (*(turn.text for turn in turns[start:]), trace.question, trace.answer or "")
    return tuple(map(_plain, texts[:2]))


def _plain(text: str) -> str:
    return _SPACING.sub(" ", text.casefold()).strip()
