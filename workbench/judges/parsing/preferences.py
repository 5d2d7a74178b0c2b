"""Reads which answer a pairwise judge prefers. A reply that does not clearly say is no verdict, not a tie."""

import re

from workbench.core.verdicts import Cause, NoVerdict
from workbench.judges.parsing.verdicts import json_objects, without_reasoning
from workbench.judges.passfail import MIN_LABEL_MASS
from workbench.models.calls import Reply
from workbench.pairwise.matches import DRAW, Preference

LABELS = ("A", "B")
_SHARES = {"a": 1.0, "b": 0.0, "c": DRAW, "tie": DRAW, "draw": DRAW}  # C is MT-Bench's tie
_DECORATION = r"[\s*_`#\"'\[\]().!]*+"
_CHOICE = rf"{_DECORATION}(?:(?:answer|assistant|output|response|model)[\s_(]*+)?(a|b|tie|draw){_DECORATION}"
_ALONE = re.compile(_CHOICE, re.IGNORECASE)
_STATED = re.compile(
    rf"(?:^|(?<=[.!] ))[*_# ]*+(?:final )?(?:winner|verdict|better answer|preference)[*_]*+ *+:{_CHOICE}\Z",
    re.IGNORECASE | re.MULTILINE,
)
_BRACKETED = re.compile(r"\[\[(a|b|c|tie)\]\]", re.IGNORECASE)


def share_named(word: object) -> float | None:
    """The first answer's share for a word such as "A", "Answer B" or "tie"."""
    found = _ALONE.fullmatch(word) if isinstance(word, str) else None
    return _SHARES[found[1].lower()] if found else None


def read_preference(reply: Reply, *, weighted: bool) -> Preference:
    first: float | NoVerdict
    if reply.cause is not None:
        first, critique = NoVerdict(reply.cause, reply.text), ""
    elif weighted:
        first, critique = _by_probability(reply), ""
    else:
        first, critique = parse_preference(reply.text)
    return Preference(first, critique, reply.model, reply.cost, reply.seconds)


def parse_preference(reply: str) -> tuple[float | NoVerdict, str]:
    """From a JSON object's `winner`, a closing "Winner: A", MT-Bench's [[A]], or the bare choice."""
    text = without_reasoning(reply) or ""
    objects = [fields for _, _, fields in json_objects(text) if "winner" in fields or "verdict" in fields]
    shares = {share_named(fields.get("winner", fields.get("verdict"))) for fields in objects}
    if stated := _STATED.search(text[-200:]):
        shares.add(_SHARES[stated[1].lower()])
    shares = shares or {_SHARES[word.lower()] for word in _BRACKETED.findall(text)} or {share_named(text)}
    if len(shares) > 1:
        return NoVerdict(Cause.UNPARSED, "The reply names more than one winner."), reply
    if (share := shares.pop()) is None:
        return NoVerdict(Cause.UNPARSED, "The reply names no winner."), reply
    return share, str(objects[-1].get("critique") or text) if objects else text


def _by_probability(reply: Reply) -> float | NoVerdict:
    a, b = (reply.probabilities.get(label, 0.0) for label in LABELS)
    if not a + b >= MIN_LABEL_MASS:
        return NoVerdict(
            Cause.UNPARSED, f"The model gave A and B a probability of only {a + b:.1%} together."
        )
    return a / (a + b)
