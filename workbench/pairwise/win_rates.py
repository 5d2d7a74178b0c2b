"""Win rates as AlpacaEval counts them, with an interval that allows for shared questions."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.intervals import wilson
from workbench.pairwise.matches import DRAW


@dataclass(frozen=True, slots=True)
class WinRate:
    win_rate: Statistic
    standard_error: float | Undefined  # sd / sqrt(n), which takes the matches as independent
    discrete_win_rate: float | Undefined  # with weighted preferences rounded
    wins: int
    losses: int
    draws: int
    no_verdict: int


def win_rate(scores: Sequence[float | None], clusters: Sequence[str]) -> WinRate:
    """From one system's score in each match, and each match's question ("" where it stands alone)."""
    kept = [(score, cluster) for score, cluster in zip(scores, clusters, strict=True) if score is not None]
    values, n = [score for score, _ in kept], len(kept)
    wins, draws = sum(score > DRAW for score in values), values.count(DRAW)
    rate = mean_share(values, [cluster for _, cluster in kept])
    error: float | Undefined = Undefined("A standard error needs two matches with a verdict.")
    if isinstance(rate, Estimate) and n > 1:
        error = math.sqrt(math.fsum((score - rate.value) ** 2 for score in values) / (n - 1) / n)
    discrete = rate if isinstance(rate, Undefined) else (wins + draws / 2) / n
    return WinRate(rate, error, discrete, wins, n - wins - draws, draws, len(scores) - n)


def mean_share(
    values: Sequence[float], clusters: Sequence[str], if_empty: str = "No match has a verdict."
) -> Statistic:
    """The mean of values from 0 to 1, with an interval from its variance over clusters."""
    if not values:
        return Undefined(if_empty)
    mean = math.fsum(values) / len(values)
    variance, count = variance_of_mean(values, clusters)
    # Half a win and half a loss more, so that a run of draws does not pass for certainty.
    variance += (mean**2 + (1 - mean) ** 2) / 2 / count**2
    return share_interval(mean, variance, len(values), count, "Wilson, on the variance over questions")


def variance_of_mean(values: Sequence[float], clusters: Sequence[str]) -> tuple[float, int]:
    """The cluster-robust variance, and the number of clusters."""
    mean = math.fsum(values) / len(values)
    members: defaultdict[str | int, list[float]] = defaultdict(list)
    for position, (value, cluster) in enumerate(zip(values, clusters, strict=True)):
        members[cluster or position].append(value - mean)
    count = len(members)
    squares = math.fsum(math.fsum(gaps) ** 2 for gaps in members.values())
    return squares / len(values) ** 2 * count / max(count - 1, 1), count


def share_interval(mean: float, variance: float, n: int, clusters: int, method: str) -> Statistic:
    """Wilson's interval at the number of wins and losses that would give this variance.

    The variance is taken at its worst, each cluster a whole win or loss, where that is the smaller one.
    """
    effective = max(mean * (1 - mean) / variance, clusters)
    found = wilson(mean * n, n, design_effect=n / effective)  # type: ignore[arg-type]
    return found if isinstance(found, Undefined) else replace(found, value=mean, method=method)
