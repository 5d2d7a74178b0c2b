"""What a judge can say about a trace. Failure is the positive class throughout."""

from dataclasses import dataclass
from enum import Enum, StrEnum
from typing import NoReturn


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
    NO_ANSWER = "no_answer"
    NOT_RECORDED = "not_recorded"
    ERROR = "error"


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
