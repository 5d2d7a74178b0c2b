"""Intervals for proportions, and what groups of traces do to them."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace
from statistics import NormalDist

from workbench.core.estimate import Estimate, Statistic, Undefined

Z95 = NormalDist().inv_cdf(0.975)
_FEW_GROUPS = 100  # with more, t is within 1.3% of z


def wilson(
    hits: int,
    n: int,
    *,
    design_effect: float = 1.0,
    confidence: float = 0.95,
    if_empty: str = "Nothing to count.",
) -> Statistic:
    """The Wilson (1927) score interval for hits / n, on the effective sample size n / design_effect."""
    if n == 0:
        return Undefined(if_empty)
    share = hits / n
    weight = NormalDist().inv_cdf((1 + confidence) / 2) ** 2 * design_effect / n
    centre = (share + weight / 2) / (1 + weight)
    half = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    low = 0.0 if hits == 0 else centre - half
    high = 1.0 if hits == n else centre + half
    method = "Wilson"
    if design_effect != 1:
        method += ", allowing for groups"
    return Estimate(share, low, high, n, method)


def covering(estimate: Estimate, *others: Statistic) -> Estimate:
    """The estimate, with its interval widened to hold those of the others that have one."""
    defined = [other for other in (estimate, *others) if isinstance(other, Estimate)]
    low, high = min(other.low for other in defined), max(other.high for other in defined)
    return replace(estimate, low=low, high=high)


def design_effect(groups: Iterable[tuple[float, int]], squares: float | None = None) -> float:
    """How many traces are worth one independent trace, from each group's (sum, size).

    The variance of the mean over groups (Kish 1965) divided by that over traces, and at least 1. Where all
    traces agree the data cannot say, so each group counts as one trace. Values other than 0 and 1 need
    the sum of their `squares`.
    """
    sums = [(total, size) for total, size in groups if size]
    n = sum(size for _, size in sums)
    if n == len(sums):
        return 1.0
    overall = sum(total for total, _ in sums)
    mean = overall / n
    if squares is None:
        squares = overall
    within = (squares - overall * mean) * n / (n - 1)
    whole_groups = sum(size**2 for _, size in sums) / n
    if within <= 0 or len(sums) == 1:
        return whole_groups
    between = sum((total - mean * size) ** 2 for total, size in sums) / (len(sums) - 1) * len(sums)
    return min(max(between / within * _few_groups_factor(len(sums)), 1.0), whole_groups)


def _few_groups_factor(groups: int) -> float:
    """(t / z)^2, for a variance that few groups measure (Korn and Graubard 1998)."""
    if groups > _FEW_GROUPS:
        return 1.0
    from scipy.special import stdtrit  # here, so that commands with no groups start without SciPy

    return float(stdtrit(groups - 1, 0.975) / Z95) ** 2


def grouped_share(hits: Iterable[tuple[Hashable, bool]], *, if_empty: str) -> Statistic:
    """The share of hits among (group, hit) items, with a Wilson interval that allows for the groups."""
    groups = group_counts(hits)
    total, n = sum(hit for hit, _ in groups), sum(size for _, size in groups)
    return wilson(total, n, design_effect=design_effect(groups), if_empty=if_empty)


def group_counts(hits: Iterable[tuple[Hashable, bool]]) -> list[tuple[int, int]]:
    """Each group's (hits, size), from (group, hit) items."""
    by_group = defaultdict(list)
    for group, hit in hits:
        by_group[group].append(hit)
    return [(sum(members), len(members)) for members in by_group.values()]


def effect_in_whole(effect: float, sampled: int, whole: int) -> float:
    """The design effect in a set, from that in a random sample of it.

    What groups add comes from pairs of traces in one group, which a random sample thins evenly.
    """
    return 1 + (effect - 1) * max((whole - 1) / max(sampled - 1, 1), 1)
