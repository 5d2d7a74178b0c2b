"""The mean of bounded values, with an interval that holds for few values and for equal ones."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from workbench.core.estimate import Estimate, Statistic, Undefined

Floats = NDArray[np.float64]


def bounded_mean(
    numbers: Sequence[float], least: float, most: float, groups: Sequence[str] = (), *, if_empty: str
) -> Statistic:
    """The mean, with the interval of a Bayesian bootstrap that adds half a value at each bound.

    A Beta distribution with that bootstrap's mean and variance stands in for the draws. For values at the
    two bounds only, this is the Jeffreys interval. Unlike mean ± 1.96 SE it never has zero width.
    """
    from scipy.special import betaincinv

    if not len(numbers):
        return Undefined(if_empty)
    values = np.asarray(numbers, dtype=float)
    span = most - least
    shares = (values - least) / span
    n = effective_size(shares, groups)
    centre = (n * shares.mean() + 0.5) / (n + 1)
    variance = ((n * np.mean(shares**2) + 0.5) / (n + 1) - centre**2) / (n + 2)
    size = centre * (1 - centre) / variance - 1
    low, high = least + span * betaincinv(centre * size, (1 - centre) * size, [0.025, 0.975])
    mean = float(values.mean())
    method = "smoothed Bayesian bootstrap" + (", allowing for groups" if n < len(values) else "")
    return Estimate(mean, min(float(low), mean), max(float(high), mean), len(values), method)


def effective_size(values: Floats, groups: Sequence[str]) -> float:
    """How many independent values these are worth (Kish 1965). A value with an empty group stands alone."""
    n = len(values)
    if not any(groups):
        return n
    first: dict[str, int] = {}
    codes = [first.setdefault(group, i) if group else i for i, group in enumerate(groups)]
    sizes = np.bincount(codes)
    count = np.count_nonzero(sizes)
    if count == n:
        return n
    whole_groups = float(np.sum(sizes**2)) / n
    if count == 1 or np.ptp(values) == 0:
        return n / whole_groups
    deviations = values - values.mean()
    between = np.sum(np.bincount(codes, deviations) ** 2) * count / (count - 1)
    within = np.sum(deviations**2) * n / (n - 1)
    return n / float(np.clip(between / within, 1, whole_groups))
