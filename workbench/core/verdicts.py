"""What a judge can say about a trace. Failure is the positive class throughout."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum
from typing import Any, NoReturn, Self

_AND = " + "


class Verdict(Enum):
    PASS = "pass"
    FAIL = "fail"

    def __bool__(self) -> NoReturn:
        raise TypeError("A verdict is neither true nor false: compare it with Verdict.PASS or Verdict.FAIL.")


class Cause(StrEnum):
    """Why a judge gave no verdict."""

    UNPARSED = "unparsed"
    TRUNCATED = "truncated"
    REFUSED = "refused"
    FILTERED = "filtered"
    TOO_LONG = "too_long"
    ATTACHMENT = "attachment"
    NO_ANSWER = "no_answer"
    NOT_RECORDED = "not_recorded"
    NO_THRESHOLD = "no_threshold"
    ERROR = "error"

    @property
    def is_final(self) -> bool:
        """Whether it lies in the trace or the file, so that asking again is no use."""
        return self in (Cause.ATTACHMENT, Cause.NO_ANSWER, Cause.NOT_RECORDED)


@dataclass(frozen=True, slots=True)
class NoVerdict:
    """An outcome of its own, which never becomes Pass, Fail, a tie or a number."""

    cause: Cause
    detail: str = ""

    def __bool__(self) -> NoReturn:
        raise TypeError("No verdict is neither true nor false: test for it with isinstance.")


@dataclass(frozen=True, slots=True)
class Outcome:
    """One judge version's result on one trace."""

    verdict: Verdict | NoVerdict
    critique: str = ""
    fail_probability: float | None = None
    model: str = ""  # as the provider named it in its reply
    step: int | None = None  # with a Fail, the number of the first wrong step
    score: float | None = None  # of a scorer, or as it was imported
    lower_is_better: bool = False  # of the score

    @property
    def risk(self) -> float | None:
        """A number that rises with the chance of failure: the probability, or the score turned that way."""
        if self.score is None:
            return self.fail_probability
        return self.score if self.lower_is_better else -self.score


NOT_RECORDED = Outcome(NoVerdict(Cause.NOT_RECORDED))


def models_in(names: Iterable[str]) -> tuple[str, ...]:
    """List the distinct models behind some outcomes. That of a panel or a cascade may name several."""
    return tuple(sorted({model for name in names for model in name.split(_AND)} - {""}))


def joined_models(names: Iterable[str]) -> str:
    return _AND.join(models_in(names))


@dataclass(frozen=True, slots=True)
class Tally:
    """One judge version's outcomes on a set of traces."""

    passed: int
    flagged: int
    causes: Mapping[Cause, int]  # of the outcomes that are no verdict
    unjudged: int
    models: tuple[str, ...]  # those that gave the verdicts, as the provider named them

    @property
    def no_verdict(self) -> int:
        return sum(self.causes.values())

    @property
    def size(self) -> int:
        return self.passed + self.flagged + self.no_verdict + self.unjudged

    @classmethod
    def of(cls, rows: Iterable[Sequence[Any]], size: int) -> Self:
        """From (a Verdict's or Cause's value, model, count) rows, for a set of `size` traces."""
        counts: Counter[str] = Counter()
        models = set()
        for result, model, n in rows:
            counts[result] += n
            if result not in set(Cause):
                models.add(model)
        causes = {cause: counts[cause] for cause in Cause if counts[cause]}
        return cls(counts["pass"], counts["fail"], causes, size - counts.total(), models_in(models))
