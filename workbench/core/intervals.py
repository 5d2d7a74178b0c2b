"""Intervals for proportions."""

import math
from collections.abc import Iterable
from statistics import NormalDist

from workbench.core.estimate import Estimate, Statistic, Undefined

Z95 = NormalDist().inv_cdf(0.975)


def wilson(
    hits: int, n: int, *, design_effect: float = 1.0, if_empty: str = "Nothing to count."
) -> Statistic:
    """The Wilson (1927) score interval for hits / n, on the effective sample size n / design_effect."""
    if n == 0:
        return Undefined(if_empty)
    share = hits / n
    weight = Z95**2 * design_effect / n
    centre = (share + weight / 2) / (1 + weight)
    half = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    low = 0.0 if hits == 0 else centre - half
    high = 1.0 if hits == n else centre + half
    return Estimate(share, low, high, n, "Wilson" if design_effect == 1 else "Wilson, allowing for groups")


def design_effect(groups: Iterable[tuple[int, int]]) -> float:
    """How many traces are worth one independent trace, from each group's (hits, size).

    The variance of the ratio over groups (Kish 1965) divided by the binomial variance, and at least 1.
    Where all traces agree the data cannot say, so each group counts as one trace.
    """
    counts = [(hits, size) for hits, size in groups if size]
    n = sum(size for _, size in counts)
    if n == len(counts):
        return 1.0
    share = sum(hits for hits, _ in counts) / n
    whole_groups = sum(size**2 for _, size in counts) / n
    if share in (0, 1) or len(counts) == 1:
        return whole_groups
    between = sum((hits - share * size) ** 2 for hits, size in counts) / (len(counts) - 1) * len(counts)
    within = share * (1 - share) * n * n / (n - 1)
    return min(max(between / within, 1.0), whole_groups)
