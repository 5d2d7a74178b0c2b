"""Pairwise figures where some matches have no verdict. Those are bounded, and never dropped."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import compress

from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.means import bounded_mean
from workbench.core.unknown import dominates

RETRY = "Read the judge's replies, remove the cause, and judge them again (--retry)."
RESUME = "Run the comparison again: it resumes."


def no_verdict_reason(unknown: int, total: int, items: str) -> str:
    return f"{unknown:,} of {total:,} {items} have no verdict, too many for a figure. {RETRY}"


def mean_with_unknown(
    values: Sequence[float | None], clusters: Sequence[Hashable], *, if_empty: str, reason: str = ""
) -> Statistic:
    """The mean of the known values, from 0 to 1. None is 0 at the interval's low end and 1 at its high end.

    Where the unknown dominates there is no figure, for the `reason` given or else in words about pairs.
    """
    is_known = [value is not None for value in values]
    known = [value for value in values if value is not None]
    unknown = len(values) - len(known)
    mean = bounded_mean(known, 0, 1, list(compress(clusters, is_known)), if_empty=if_empty)
    if not unknown:
        return mean
    worst, best = (
        bounded_mean([end if value is None else value for value in values], 0, 1, clusters, if_empty=if_empty)
        for end in (0.0, 1.0)
    )
    reason = reason or no_verdict_reason(unknown, len(values), "pairs")
    return widened(mean, worst, best, unknown / len(values), reason)


def widened(
    known: Statistic, worst: Statistic, best: Statistic, unknown_share: float, reason: str
) -> Statistic:
    """A figure from the known part, with an interval that covers the worst and the best for the rest."""
    if not (isinstance(known, Estimate) and isinstance(worst, Estimate) and isinstance(best, Estimate)):
        return Undefined(reason)
    low, high = min(known.low, worst.low), max(known.high, best.high)
    if dominates(unknown_share, high - low):
        return Undefined(reason)
    return replace(known, low=low, high=high)
