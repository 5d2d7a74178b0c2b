"""The mean of bounded values, with an interval that holds for few values and for equal ones."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.intervals import design_effect

Floats = NDArray[np.float64]


def bounded_mean(
    numbers: Sequence[float], least: float, most: float, groups: Sequence[Hashable] = (), *, if_empty: str
) -> Statistic:
    """The mean of values from `least` to `most`, with an interval that allows for their groups."""
    if not len(numbers):
        return Undefined(if_empty)
    values = np.asarray(numbers, dtype=float)
    effective = effective_size(values, groups)
    return mean_of_moments(len(values), float(values.mean()), float(values.var()), least, most, effective)


def mean_of_moments(
    count: int, mean: float, variance: float, least: float, most: float, n: float
) -> Estimate:
    """The interval of a Bayesian bootstrap that adds half a value at each bound. `n` is the effective size.

    A Beta distribution with that bootstrap's mean and variance stands in for the draws. For values at the
    two bounds only, this is the Jeffreys interval. Unlike mean ± 1.96 SE it never has zero width.
    """
    from scipy.special import betaincinv

    span = most - least
    share = (mean - least) / span
    centre = (n * share + 0.5) / (n + 1)
    spread = ((n * (share**2 + variance / span**2) + 0.5) / (n + 1) - centre**2) / (n + 2)
    size = centre * (1 - centre) / spread - 1
    low, high = least + span * betaincinv(centre * size, (1 - centre) * size, [0.025, 0.975])
    method = "smoothed Bayesian bootstrap"
    if n < count:
        method += ", allowing for groups"
    return Estimate(mean, min(float(low), mean), max(float(high), mean), count, method)


def effective_size(values: Floats, groups: Sequence[Hashable]) -> float:
    """How many independent values these are worth. A value with an empty group stands alone."""
    if not any(groups):
        return len(values)
    first: dict[Hashable, int] = {}
    codes = [first.setdefault(group, i) if group else i for i, group in enumerate(groups)]
    shifted = values - values[0]  # so that equal values are exactly equal
    sums = zip(np.bincount(codes, shifted).tolist(), np.bincount(codes).tolist(), strict=True)
    return len(values) / design_effect(sums, float(shifted @ shifted))
