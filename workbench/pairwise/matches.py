"""What a pairwise judge says about one showing of two answers, and the match that follows from it."""

from typing import NamedTuple

from workbench.core.verdicts import NoVerdict

DRAW = 0.5


class Preference(NamedTuple):
    """A judge's result on two answers in one order."""

    first: float | NoVerdict  # the share of the win that goes to the answer shown first: 1, 0.5, 0 or between
    critique: str = ""
    model: str = ""  # as the provider named it
    cost: float | None = None  # dollars; None where the price is unknown
    seconds: float = 0.0

    @property
    def share(self) -> float | None:
        return None if isinstance(self.first, NoVerdict) else self.first


class Match(NamedTuple):
    """Two systems on one question. The texts are there where the source has them."""

    question_id: str  # empty where the source does not say
    model_a: str
    model_b: str
    score_a: float | None  # A's share of the win; None is no verdict
    question: str = ""
    answer_a: str | None = None
    answer_b: str | None = None
    critiques: tuple[str, ...] = ()
    group: str = ""  # shared by questions that are not independent, such as one conversation's
    dataset: str = ""
    judge: str = ""
    a_first: bool = False  # A is known to have been shown first
    pending: bool = False  # it has no score because it is not judged yet, or its call failed

    def swapped(self) -> "Match":
        return self._replace(
            model_a=self.model_b,
            model_b=self.model_a,
            score_a=opposite(self.score_a),
            answer_a=self.answer_b,
            answer_b=self.answer_a,
            a_first=False,
        )

    @property
    def cluster(self) -> str:
        """What is resampled as one; empty where the match stands alone."""
        return self.group or self.question_id

    @property
    def result(self) -> str:
        if self.score_a is None:
            return "No verdict"
        if self.score_a == DRAW:
            return "Tie"
        if self.score_a > DRAW:
            return f"{self.model_a} wins"
        return f"{self.model_b} wins"


def is_given(answer: str | None) -> bool:
    return bool(answer and not answer.isspace())


def score_by_rule(answer_a: str | None, answer_b: str | None) -> float | None:
    """A's score where no judge is needed: identical answers draw, and a missing one loses."""
    if answer_a == answer_b:
        return DRAW
    return forfeit(answer_a, answer_b)


def forfeit(answer_a: str | None, answer_b: str | None) -> float | None:
    """A's score where only one side answered, and otherwise None. A crash must not earn even a tie."""
    has_a, has_b = is_given(answer_a), is_given(answer_b)
    return None if has_a == has_b else float(has_a)


def opposite(score: float | None) -> float | None:
    return None if score is None else 1 - score


def rounded(score: float) -> float:
    """A weighted preference as a win, a draw or a loss."""
    return DRAW if score == DRAW else float(score > DRAW)
