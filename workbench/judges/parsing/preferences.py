"""Reads which answer a pairwise judge prefers. A reply that does not clearly say is no verdict, not a tie."""

from workbench.core.verdicts import Cause, NoVerdict
from workbench.judges.parsing.reader import read
from workbench.judges.parsing.sought import Sought
from workbench.judges.parsing.verdicts import MIN_LABEL_MASS
from workbench.models.calls import Reply
from workbench.pairwise.matches import DRAW, Preference

LABELS = ("A", "B")
_SIDE = r"(?:(?:answer|assistant|output|response|model)[ _(]{0,3}+)?[ab]"


def _first_answers_share(word: str) -> float:
    return {"a": 1.0, "b": 0.0}.get(word[-1].lower(), DRAW)


_WINNER = Sought(
    noun="winner",
    expected="A, B or a tie",
    word=rf"(?:a )?(?:tie|draw)|{_SIDE}|(?<=\[\[)c",  # [[C]] is MT-Bench's tie
    meaning=_first_answers_share,
    names=("winner", "verdict", "better answer", "preference"),
    lead_ins="(?:judge?ment|decision|conclusion|result|outcome|choice|(?<=final )answer|overall)",
    mention=r"\b(?P<word>(?-i:[AB]))\)? (?:wins|is (?:the )?(?:better|winner))"
    r"(?: overall| one| answer)?(?:[.!]|$)",
)


def share_named(word: object) -> float | None:
    """The first answer's share for a word such as "A", "Answer B" or "tie"."""
    return _WINNER.value_alone(word) if isinstance(word, str) else None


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
    reading = read(reply, _WINNER)
    return reading.value, reading.critique


def _by_probability(reply: Reply) -> float | NoVerdict:
    a, b = (reply.probabilities.get(label, 0.0) for label in LABELS)
    if not a + b >= MIN_LABEL_MASS:
        return NoVerdict(
            Cause.UNPARSED, f"The model gave A and B a probability of only {a + b:.1%} together."
        )
    return a / (a + b)
