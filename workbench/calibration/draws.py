"""Intervals from simulated rates. They need counts only, so their cost does not grow with the data."""

from dataclasses import astuple
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from workbench.core.estimate import Bound, Estimate
from workbench.core.means import Floats

RESAMPLES = 20_000


class Share(NamedTuple):
    """`hits` out of `n` traces, of which `design_effect` are worth one independent trace."""

    hits: int
    n: int
    design_effect: float = 1.0
    commonest_hit: int = 0  # copies of the exchange that recurs most among the hits, if any does
    commonest_miss: int = 0

    def without(self, copies: int, *, of_hits: bool) -> "Share":
        """Leave out the copies of one exchange."""
        n = self.n - copies
        effect = (self.design_effect * self.n - copies**2) / n
        return Share(self.hits - copies if of_hits else self.hits, n, max(effect, 1.0))

    @property
    def value(self) -> float:
        return self.hits / self.n

    @property
    def forecast(self) -> float:
        """The rate to plan with, which is never quite 0 or 1."""
        margin = 0.5 / (self.n + 1)
        return min(max(self.hits / max(self.n, 1), margin), 1 - margin)

    @property
    def variance(self) -> float:
        return self.forecast * (1 - self.forecast) * self.design_effect / self.n

    def draws(self, rng: np.random.Generator, size: int = RESAMPLES) -> Floats:
        return smoothed(rng, self.hits, self.n, self.design_effect, size)


class Draws(NamedTuple):
    """Plausible values of a rate, along the last axis.

    What the data leave open counts against the rate in `low` and for it in `high`.
    """

    low: Floats
    high: Floats

    def ends(self, confidence: float = 0.95) -> tuple[Floats, Floats]:
        tail = (1 - confidence) / 2
        return np.quantile(self.low, tail, axis=-1), np.quantile(self.high, 1 - tail, axis=-1)

    def around(self, value: float, confidence: float = 0.95) -> tuple[float, float, float]:
        """The value, and an interval that holds it."""
        low, high = self.ends(confidence)
        return value, min(float(low), value), max(float(high), value)

    def with_unknown(self, share: float) -> "Draws":
        """The rate over a whole, of which this share could be all failures or all passes."""
        return Draws((1 - share) * self.low, (1 - share) * self.high + share)

    def minus(self, other: "Draws") -> "Draws":
        return Draws(self.low - other.high, self.high - other.low)


def confidence_at_look(look: int) -> float:
    """The confidence to ask of one in a series of looks, counted from 1: 95%, 97.5%, 99.2% and so on.

    However long the series, the later looks together err no more often than the first.
    """
    return 1 - 0.05 / max(look * (look - 1), 1)


def as_quoted(rate: Estimate) -> Estimate:
    """A pass rate at either end of the scale becomes a bound."""
    return Bound(*astuple(rate)) if rate.value in (0, 1) else rate


def smoothed(
    rng: np.random.Generator, hits: ArrayLike, n: int, design_effect: float, size: int | tuple[int, int]
) -> Floats:
    """Draws from Beta(k + 1/2, n - k + 1/2), which has width even where every trace agrees."""
    k = np.asarray(hits, dtype=float)
    return rng.beta(k / design_effect + 0.5, (n - k) / design_effect + 0.5, size)
