"""A statistic is an Estimate or Undefined, and never NaN."""

import math
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Estimate:
    """A value with its interval (95% unless the method says otherwise). Rates are fractions."""

    value: float
    low: float
    high: float
    n: int
    method: str
    note: str = ""

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, (self.value, self.low, self.high))):
            raise ArithmeticError(f"{self} is not finite; the result should have been Undefined.")

    @property
    def width(self) -> float:
        return self.high - self.low


@dataclass(frozen=True, slots=True)
class Bound(Estimate):
    """A rate whose value is no best guess, so that only its interval is quoted.

    It lies at 0 or 1, or what is unknown makes up most of the interval.
    """


@dataclass(frozen=True, slots=True)
class Undefined:
    """A statistic that does not exist, with a reason that the user can act on."""

    reason: str


Statistic = Estimate | Undefined
