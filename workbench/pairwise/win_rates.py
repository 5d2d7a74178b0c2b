"""Win rates as AlpacaEval counts them, with an interval that allows for shared questions and no verdicts."""

import math
from dataclasses import dataclass

import numpy as np

from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.means import Floats
from workbench.pairwise.match_table import Codes, MatchTable
from workbench.pairwise.matches import DRAW
from workbench.pairwise.unknown import RESUME, RETRY, mean_with_unknown, no_verdict_reason


@dataclass(frozen=True, slots=True)
class WinRate:
    win_rate: Statistic
    standard_error: float | Undefined  # sd / sqrt(n), which takes the matches as independent
    discrete_win_rate: float | Undefined  # with weighted preferences rounded
    wins: int
    losses: int
    draws: int
    no_verdict: int


AGAINST_ITSELF = WinRate(Estimate(DRAW, DRAW, DRAW, 0, "the baseline, by definition"), 0.0, DRAW, 0, 0, 0, 0)


def yardstick(baseline: str | None, systems: int) -> str | None:
    """The system that every win rate is against. Of two systems, each one's rate is against the other."""
    return baseline if systems > 2 else None


def win_rate(scores: Floats, clusters: Codes, reason: str = "") -> WinRate:
    """From one system's score in each match, and each match's cluster (0 where it stands alone).

    The rate is the mean of the known scores. NaN is a loss at the interval's low end and a win at its high
    end. Where those dominate there is no rate, for the `reason` given.
    """
    values = scores[~np.isnan(scores)]
    n, wins, draws = len(values), int((values > DRAW).sum()), int((values == DRAW).sum())
    counts = wins, n - wins - draws, draws, len(scores) - n
    rate = mean_with_unknown(
        [None if math.isnan(score) else score for score in scores.tolist()],
        clusters.tolist(),
        if_empty="No match has a verdict.",
        reason=reason or no_verdict_reason(len(scores) - n, len(scores), "matches"),
    )
    if isinstance(rate, Undefined):
        return WinRate(rate, rate, rate, *counts)
    error: float | Undefined = Undefined("A standard error needs two matches with a verdict.")
    if n > 1:
        error = float(np.std(values, ddof=1)) / math.sqrt(n)
    return WinRate(rate, error, (wins + draws / 2) / n, *counts)


def win_rate_in(matches: MatchTable) -> WinRate:
    """The win rate of the system that is A in all these matches."""
    return win_rate(matches.scores, matches.cluster, why_unknown(matches))


def why_unknown(matches: MatchTable) -> str:
    """Why a system's matches give no figure, and the cheapest step to one."""
    unknown, pending = int(matches.unknown.sum()), int(matches.pending.sum())
    if not unknown:
        return ""
    if 2 * pending >= unknown:
        return (
            f"{pending:,} of its {len(matches):,} matches are not judged yet, or their calls failed. {RESUME}"
        )
    reason = f"{unknown:,} of its {len(matches):,} matches have no verdict, and could be wins or losses."
    by_opponent = np.bincount(matches.b[matches.unknown])
    if by_opponent.max() > 0.75 * unknown and np.ptp(matches.b):
        opponent = matches.systems[int(by_opponent.argmax())]
        return f"{reason} Most are with {opponent}: judge those again, or rank with another --baseline."
    return f"{reason} {RETRY}"
