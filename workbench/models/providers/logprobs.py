"""Each label's probability as the final answer, from a chat reply's token log-probabilities."""

import math
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

_MARKS = " \t\r\n\"'`*[(:"  # what a token may carry before the label
_WORD_END = r"(?!\w|[.,]\d)"
_OUT_OF = r"(?:[\]*]*\s*(?:/|out of)\s*\d+)?"
_HEADING = r"(?i:verdict|score|rating|label|winner|category|choice|grade|preference)"
# Where a reply states its answer, most certain first. The last match of the first that matches is read.
_PLACES = (
    r"(?:^|\n)(?:[^\n:]{0,30}:)?[^\w\n-]*LABEL" + _OUT_OF + r"\W*$",  # the last line holds nothing else
    r"(?:\[\[|" + _HEADING + r"""["'*]*(?:\s*[:=]| is))[^\w-]*LABEL""",
    r"^[^\w-]*LABEL" + _OUT_OF + r"[^\w\n]*\n",  # the first line holds nothing else
    r"^[^\w-]*(?![\d-])LABEL[*\]]*[,.:]",  # "No, because ..."
    r"(?<![\w/-])(?<!\d[.,])(?<!out of )(?<!not )(?<!n't )LABEL" + _OUT_OF + r"\W*$",
)


def label_probabilities(tokens: Sequence[Mapping[str, Any]], labels: tuple[str, ...]) -> dict[str, float]:
    """Summed over spellings and not renormalised. Empty where the reply gives no label as its answer.

    The API lists alternatives only along the path that the model took. An alternative therefore counts for
    the label that it spells, or for the only label that it begins.
    """
    ends = list(accumulate(len(token["token"]) for token in tokens))
    text = "".join(token["token"] for token in tokens)
    start = 0 if len(tokens) == 1 else _answer_offset(text, labels)
    if start is None:
        return {}
    first = bisect_right(ends, start)
    if first and tokens[first - 1]["token"] == " ":  # " " then "4" competes with " 5" as one token
        first -= 1
    totals = dict.fromkeys(labels, 0.0)
    written, reach = "", 1.0
    for token in tokens[first:]:
        for other in token.get("top_logprobs") or ():
            if other["token"] != token["token"] and (label := _label(written + other["token"], labels)):
                totals[label] += reach * _probability(other)
        written, reach = written + token["token"], reach * _probability(token)
        begun = _begun(written, labels)
        if not begun or (len(begun) == 1 and len(written.lstrip(_MARKS)) == len(begun[0])):
            break  # no longer label can follow, as "10" can follow "1"
    if label := _label(written, labels):
        totals[label] += reach
    return totals if any(totals.values()) else {}


def _probability(token: Mapping[str, Any]) -> float:
    return math.exp(min(0.0, token["logprob"]))  # the sentinel -9999 gives 0


def _answer_offset(text: str, labels: tuple[str, ...]) -> int | None:
    for place in _places(labels):
        if matches := list(place.finditer(text)):
            return matches[-1].start(1)
    return None


@lru_cache
def _places(labels: tuple[str, ...]) -> list[re.Pattern[str]]:
    choices = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
    label = f"((?i:{choices})){_WORD_END}" if _ignores_case(labels) else f"({choices}){_WORD_END}"
    return [re.compile(place.replace("LABEL", label)) for place in _PLACES]


@lru_cache
def _ignores_case(labels: tuple[str, ...]) -> bool:
    """Not for single letters: "a" is a word, and "m" and "M" can be two labels."""
    return len({label.lower() for label in labels if len(label) > 1}) == len(labels)


def _fold(text: str, labels: tuple[str, ...]) -> str:
    return text.lower() if _ignores_case(labels) else text


def _begun(written: str, labels: tuple[str, ...]) -> list[str]:
    """The labels that this text is the start of, or the whole of."""
    stem = _fold(written.lstrip(_MARKS), labels)
    return [label for label in labels if _fold(label, labels).startswith(stem)]


def _label(written: str, labels: tuple[str, ...]) -> str | None:
    stem = _fold(written.lstrip(_MARKS), labels)
    spelt = [label for label in labels if re.match(re.escape(_fold(label, labels)) + _WORD_END, stem)]
    begun = _begun(written, labels) if stem else []
    return max(spelt, key=len) if spelt else begun[0] if len(begun) == 1 else None
