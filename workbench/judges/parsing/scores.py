"""Reads the rating or the category at the end of a reply."""

import re

from workbench.core.verdicts import Cause, NoVerdict
from workbench.scoring.scale import NUMBER, Scale, Score

_STATED = re.compile(
    r"""
      \[\[ (?P<bracketed>[^\[\]\n]{1,200}) \]\] (?!\(\w+:)  # but not a citation such as [[1]](https://...)
    | "(?:rating|score|category|label)" \s*:\s* "?(?P<field>[^",}\[\n]{1,200})
    | ^[ \t*\#_]{0,20} (?:(?:final|overall)\ )? (?:rating|score|category|label) [*_]{0,3}:
      (?P<line>[^\[\n]{1,200})$
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_RATING = re.compile(rf"({NUMBER})(?:\s*(?:/|out of)\s*({NUMBER}))?")


def read_rating(reply: str, scale: Scale) -> Score:
    """`[[7]]/10` is 7 and `[[8.5]]` is 8.5. A number off the scale is no score."""
    found = _RATING.fullmatch(_final_answer(reply).replace("−", "-"))
    if not found:
        return Score(NoVerdict(Cause.UNPARSED, "The reply does not end in a rating."), critique=reply)
    if found[2] and float(found[2]) != scale.high:
        return Score(NoVerdict(Cause.UNPARSED, f"{found[0]} is not on the scale {scale}."), critique=reply)
    return Score(scale.checked(float(found[1])), critique=reply)


def read_category(reply: str, scale: Scale) -> Score:
    answer = _final_answer(reply).casefold()
    for label, points in scale.points.items():
        if _bare(label).casefold() == answer:
            return Score(points, label, reply)
    return Score(NoVerdict(Cause.UNPARSED, "The reply does not end in one of the labels."), critique=reply)


def _final_answer(reply: str) -> str:
    """The last answer stated, or else the whole reply.

    An unreadable last answer does not give way to an earlier one, which may be quoted from the trace.
    """
    stated = [_bare("".join(groups)) for groups in _STATED.findall(reply)]
    return next(filter(None, reversed(stated)), _bare(reply))


def _bare(text: str) -> str:
    return text.lstrip(" \t\r\n*_`\"'").rstrip(" \t\r\n*_`\"'.")
