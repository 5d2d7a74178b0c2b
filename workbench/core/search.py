"""What a text search takes to be the same, and where in a text it hits."""

import re
import unicodedata
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import regex

from workbench.core.errors import WorkbenchError
from workbench.core.text import checked_text
from workbench.core.traces import Trace

MAX_SEARCH_LENGTH = 200
_AROUND_A_HIT = 60  # characters
# Unicode does not take these for plain characters, or for plain letters with a mark.
_PLAIN_FORMS = {
    "'": "‘’‚‛′´ʼ‹›",
    '"': "“”„‟″«»",
    "-": "‐‑‒–—−",
    "ae": "æǣǽ",
    "d": "đ",
    "h": "ħ",
    "i": "ı",
    "l": "ł",
    "o": "øǿ",
    "oe": "œ",
}
_PLAIN = {character: plain for plain, characters in _PLAIN_FORMS.items() for character in characters}
_HAS_A_PLAIN_FORM = re.compile(f"[{''.join(_PLAIN)}]")
# Other scripts' marks stay, since in Japanese, Thai or Hindi they make another word.
_IGNORED = re.compile(
    "["
    "\u0300-\u036f"  # Latin, Greek and Cyrillic accents
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f"  # Hebrew and Arabic vowel points
    "\u00ad\u200b-\u200f\u2060\ufe0f\ufeff"  # characters that do not show
    "]"
)
_VISIBLE_CHARACTER = regex.compile(r"\s+|\X")


class Hit(NamedTuple):
    """The words that a search found, with a little of the text on each side."""

    before: str
    found: str
    after: str


def folded(text: str) -> str:
    """Drop the differences that a search ignores: case, accents, kinds of quote and dash, and spacing."""
    if not text.isascii():
        text = _HAS_A_PLAIN_FORM.sub(lambda match: _PLAIN[match[0]], text.casefold())
        text = unicodedata.normalize("NFC", _IGNORED.sub("", unicodedata.normalize("NFKD", text)))
    return " ".join(text.casefold().split())


def checked_search(text: str) -> str:
    text = checked_text(text, "A search", MAX_SEARCH_LENGTH)
    if not folded(text):
        raise WorkbenchError("Give the text to search for.")
    return text


def hit_spans(text: str, search: str) -> list[tuple[int, int]]:
    """Find where each hit starts and ends in the text as it was written."""
    wanted = folded(search)
    if not wanted or wanted not in folded(text):
        return []
    characters = _VISIBLE_CHARACTER.findall(text)
    plain = list(map(_folded_character, characters))
    offsets = [0, *accumulate(map(len, characters))]
    plain_ends = list(accumulate(map(len, plain)))
    spans: list[tuple[int, int]] = []
    for match in re.finditer(re.escape(wanted).replace(r"\ ", " +"), "".join(plain)):
        first, last = bisect_right(plain_ends, match.start()), bisect_right(plain_ends, match.end() - 1)
        if not spans or offsets[first] >= spans[-1][1]:  # "s" hits "ß" twice
            spans.append((offsets[first], offsets[last + 1]))
    return spans


def first_hit(trace: Trace, search: str) -> Hit | None:
    for _, text in trace.messages:
        for start, end in hit_spans(text, search):
            before, after = text[max(start - _AROUND_A_HIT, 0) : start], text[end : end + _AROUND_A_HIT]
            if start > _AROUND_A_HIT:
                before = f"…{before}"
            if end + _AROUND_A_HIT < len(text):
                after = f"{after}…"
            return Hit(before, text[start:end], after)
    return None


@lru_cache(maxsize=10_000)
def _folded_character(character: str) -> str:
    return " " if character.isspace() else folded(character)
