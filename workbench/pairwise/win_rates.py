"""Win rates as AlpacaEval counts them, with an interval that allows for shared questions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.means import bounded_mean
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
    kept = sorted(
        (score, cluster) for score, cluster in zip(scores, clusters, strict=True) if score is not None
    )
    values, n = [score for score, _ in kept], len(kept)
    wins, draws = sum(score > DRAW for score in values), values.count(DRAW)
    rate = bounded_mean(values, 0, 1, [cluster for _, cluster in kept], if_empty="No match has a verdict.")
    error: float | Undefined = Undefined("A standard error needs two matches with a verdict.")
    if isinstance(rate, Estimate) and n > 1:
        error = math.sqrt(math.fsum((score - rate.value) ** 2 for score in values) / (n - 1) / n)
    discrete = rate if isinstance(rate, Undefined) else (wins + draws / 2) / n
    return WinRate(rate, error, discrete, wins, n - wins - draws, draws, len(scores) - n)
