"""Picks a judge's examples: clear, varied, and of both classes."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from workbench.core.labels import LabelledTrace, Scope
from workbench.core.verdicts import Verdict
from workbench.prompts.leaks import said_in

LONG_EXAMPLE = 3000  # characters, paid for again in every call
_CANDIDATES = 200  # of each class


def usable_examples(train: Sequence[LabelledTrace], scope: Scope) -> list[LabelledTrace]:
    """A label that may rest on an attachment would teach nothing, since a model is sent none."""
    return [item for item in train if scope.covers(item.trace) and not item.trace.attachments]


def pick_examples(usable: Sequence[LabelledTrace], count: int) -> list[LabelledTrace]:
    """Fail and Pass in turn, so that the judge learns no base rate from them. None if a class is missing."""
    failing, passing = (
        [item for item in usable if item.verdict is label] for label in (Verdict.FAIL, Verdict.PASS)
    )
    if not (failing and passing):
        return []
    turns = zip_longest(_varied(failing, count), _varied(passing, count))
    return [item for turn in turns for item in turn if item][:count]


def _varied(items: Sequence[LabelledTrace], count: int) -> list[LabelledTrace]:
    """The clearest first; among equally clear ones, that which is least like those already taken."""
    left = [(item, _words(item)) for item in sorted(items, key=_doubts)[:_CANDIDATES]]
    taken: list[tuple[LabelledTrace, set[str]]] = []

    def rank(candidate: tuple[LabelledTrace, set[str]]) -> tuple[tuple[int, ...], float]:
        item, words = candidate
        likeness = (len(words & other) / (len(words | other) or 1) for _, other in taken)
        return _doubts(item), max(likeness, default=0)

    while left and len(taken) < count:
        taken.append(min(left, key=rank))
        left.remove(taken[-1])
    return [item for item, _ in taken]


def _doubts(item: LabelledTrace) -> tuple[int, ...]:
    trace = item.trace
    length = sum(map(len, (trace.system, *trace.context, *(message.text for message in trace.messages))))
    doublings = (length // LONG_EXAMPLE).bit_length()
    return not item.unanimous, trace.answer == "", doublings, not item.reason


def _words(item: LabelledTrace) -> set[str]:
    return set(re.findall(r"\w+", " ".join([*said_in(item.trace), item.reason]).casefold()))
