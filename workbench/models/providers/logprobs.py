"""Each label's probability as the final answer, from a chat reply's token log-probabilities."""

import math
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

_MARKS = " \t\r\n\"'`*[(:"  # what a token may carry before the label
_END = "\0"  # stands for a stop token: not part of a word, and no real token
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


def tokens_of(text: str, tokens: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """The tokens that spell the reply's text. vLLM also lists the reasoning before it, and the stop token.

    The stop token stays, as a blank, because its alternatives tell "1" from "10".
    """
    *kept, last = tokens
    if not text.rstrip().endswith(last["token"].strip()):
        others = [other for other in last.get("top_logprobs") or () if other["token"] != last["token"]]
        last = {"token": _END, "logprob": last["logprob"], "top_logprobs": others}
    kept.append(last)
    written = "".join(token["token"] for token in kept).removesuffix(_END).rstrip()
    if not text.strip() or not written.endswith(text.strip()):
        return kept
    reasoning = written.removesuffix(text.strip()).rstrip(" ")
    ends = list(accumulate(len(token["token"]) for token in kept))
    return kept[bisect_right(ends, len(reasoning)) :]


def label_probabilities(tokens: Sequence[Mapping[str, Any]], labels: tuple[str, ...]) -> dict[str, float]:
    """Each label's probability, summed over spellings and not renormalised. Empty if no label is the answer.

    The API lists alternatives only along the path that the model took. An alternative therefore counts for
    the label that it spells, or for the only label that it begins.
    """
    ends = list(accumulate(len(token["token"]) for token in tokens))
    text = "".join(token["token"] for token in tokens)
    start = _answer_offset(text, labels) if len(tokens) > 1 else 0
    if start is None:
        return {}
    first = bisect_right(ends, start)
    if first and tokens[first - 1]["token"] == " ":  # " " then "4" competes with " 5" as one token
        first -= 1
    totals = dict.fromkeys(labels, 0.0)
    written, path_probability = "", 1.0
    for token in tokens[first:]:
        for other in token.get("top_logprobs") or ():
            label = _label(written + other["token"], labels)
            if label and other["token"] != token["token"]:
                totals[label] += path_probability * _probability(other)
        written, path_probability = written + token["token"], path_probability * _probability(token)
        begun = _begun(written, labels)
        if not begun or (len(begun) == 1 and len(written.lstrip(_MARKS)) == len(begun[0])):
            break  # no longer label can follow, as "10" can follow "1"
    label = _label(written, labels)
    if label:
        totals[label] += path_probability
    return totals if any(totals.values()) else {}


def _probability(token: Mapping[str, Any]) -> float:
    return math.exp(min(0.0, token["logprob"]))  # the sentinel -9999 gives 0


def _answer_offset(text: str, labels: tuple[str, ...]) -> int | None:
    for place in _places(labels):
        matches = list(place.finditer(text))
        if matches:
            return matches[-1].start(1)
    return None


@lru_cache
def _places(labels: tuple[str, ...]) -> list[re.Pattern[str]]:
    choices = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
    if _ignores_case(labels):
        choices = f"(?i:{choices})"
    return [re.compile(place.replace("LABEL", f"({choices}){_WORD_END}")) for place in _PLACES]


@lru_cache
def _ignores_case(labels: tuple[str, ...]) -> bool:
    """Whether case is ignored. Not for single letters: "a" is a word, and "m" and "M" can be two labels."""
    return len({label.lower() for label in labels if len(label) > 1}) == len(labels)


def _fold(text: str, labels: tuple[str, ...]) -> str:
    return text.lower() if _ignores_case(labels) else text


def _begun(written: str, labels: tuple[str, ...]) -> list[str]:
    """The labels that this text is the start of, or the whole of."""
    stem = _fold(written.lstrip(_MARKS), labels)
    return [label for label in labels if _fold(label, labels).startswith(stem)]


def _label(written: str, labels: tuple[str, ...]) -> str | None:
    """The label that this text spells, or the only one that it begins."""
    stem = _fold(written.lstrip(_MARKS), labels)
    spelt = [label for label in labels if re.match(re.escape(_fold(label, labels)) + _WORD_END, stem)]
    if spelt:
        return max(spelt, key=len)
    begun = _begun(written, labels)
    return begun[0] if stem and len(begun) == 1 else None
