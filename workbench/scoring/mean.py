"""The mean score of a set of traces. One with no score is bounded by the scale's ends, and never dropped."""

from dataclasses import replace
from typing import NamedTuple

from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.means import mean_of_moments
from workbench.core.unknown import dominates
from workbench.scoring.scale import Scale


class Moments(NamedTuple):
    n: int
    mean: float
    variance: float
    design_effect: float  # how many of these traces are worth one independent trace


class Unknown(NamedTuple):
    """Counts of the traces that have no score."""

    no_score: int  # the scorer gave none
    pending: int  # not scored yet, or the call failed

    @property
    def total(self) -> int:
        return self.no_score + self.pending

    def reason(self, known: int, traces: str = "traces") -> str:
        """Why there is no figure, and the cheapest step to one."""
        size = known + self.total
        if self.pending >= self.no_score:
            return (
                f"{self.pending:,} of {size:,} {traces} are not scored yet, or their calls failed. "
                "Score the batch again, which resumes, or import their scores."
            )
        return (
            f"{self.total:,} of {size:,} {traces} have no score, and could be anywhere on the scale. "
            "Read why, remove the cause, and score them again (--retry)."
        )


def mean_score(known: Moments, unknown: Unknown, scale: Scale, effect_in_all: float) -> Statistic:
    """The mean of the known scores, with an interval that covers any scores for the rest.

    Those count as the lowest score at its low end, and as the highest at its high end. `effect_in_all` is the
    design effect with them counted in.
    """
    if not known.n and not unknown.total:
        return Undefined("No trace has a score.")
    if not known.n:
        return Undefined(unknown.reason(0))
    mean = _estimate(known, scale)
    if not unknown.total:
        return mean
    worst, best = (
        _estimate(_with_more(known, unknown.total, end, effect_in_all), scale)
        for end in (scale.low, scale.high)
    )
    low, high = min(mean.low, worst.low), max(mean.high, best.high)
    if dominates(unknown.total / (known.n + unknown.total), (high - low) / (scale.high - scale.low)):
        return Undefined(unknown.reason(known.n))
    return replace(mean, low=low, high=high)


def _with_more(known: Moments, count: int, score: float, design_effect: float) -> Moments:
    """The moments once `count` more traces have this score."""
    share, gap = count / (known.n + count), score - known.mean
    variance = (1 - share) * (known.variance + share * gap**2)
    return Moments(known.n + count, known.mean + share * gap, variance, design_effect)


def _estimate(moments: Moments, scale: Scale) -> Estimate:
    effective = moments.n / moments.design_effect
    return mean_of_moments(moments.n, moments.mean, moments.variance, scale.low, scale.high, effective)
