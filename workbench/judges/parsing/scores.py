"""Reads the rating or the category in a scorer's reply."""

import re
from functools import lru_cache

from workbench.core.verdicts import NoVerdict
from workbench.judges.parsing.reader import read
from workbench.judges.parsing.sought import Sought, as_seen
from workbench.scoring.scale import NUMBER, Scale, Score

# Not "answer" or "result": in a critique those introduce the number that the judged answer arrives at.
_LEAD_INS = "(?:grade|verdict|overall)"


def read_rating(reply: str, scale: Scale) -> Score:
    """`[[7]]/10` is 7 and `[[8.5]]` is 8.5. A number off the scale is no score."""
    reading = read(reply, _rating_on(scale))
    if isinstance(reading.value, NoVerdict):
        return Score(reading.value, critique=reading.critique)
    return Score(scale.checked(reading.value), critique=reading.critique)


def read_category(reply: str, scale: Scale) -> Score:
    """A whole label in any letter case, which is worth its points."""
    reading = read(reply, _category_on(scale))
    if isinstance(reading.value, NoVerdict):
        return Score(reading.value, critique=reading.critique)
    return Score(scale.points[reading.value], reading.value, reading.critique)


@lru_cache(maxsize=32)
def _rating_on(scale: Scale) -> Sought[float]:
    return Sought(
        noun="rating",
        expected=f"a number on the scale {scale}",
        word=f"(?>{NUMBER})",
        meaning=float,
        names=("score", "rating"),
        lead_ins=f"(?:label|category|{_LEAD_INS})",
        top=scale.high,
    )


@lru_cache(maxsize=32)
def _category_on(scale: Scale) -> Sought[str]:
    spellings = {_undecorated(label): label for label in scale.points}
    labels = {spelling.casefold(): label for spelling, label in spellings.items()}
    longest_first = sorted({*spellings, *labels}, key=len, reverse=True)
    return Sought(
        noun="label",
        expected="one of the scale's",
        word="|".join(map(re.escape, longest_first)),
        meaning=lambda word: labels.get(word.casefold()),
        names=("label", "category", "score", "rating"),
        lead_ins=_LEAD_INS,
        top=scale.high,
    )


def _undecorated(label: str) -> str:
    return as_seen(label).lstrip(" *_`\"'#([").rstrip(" *_`\"'.") or label
