"""Win rates as AlpacaEval counts them, with an interval that allows for shared questions and no verdicts."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.pairwise.matches import DRAW, Match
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


def win_rate(scores: Sequence[float | None], clusters: Sequence[str], reason: str = "") -> WinRate:
    """From one system's score in each match, and each match's question ("" where it stands alone).

    The rate is the mean of the known scores. None is a loss at the interval's low end and a win at its high
    end. Where those dominate there is no rate, for the `reason` given.
    """
    # Sorted, so that the order of the matches cannot change the last digits.
    ordered = sorted(zip(scores, clusters, strict=True), key=lambda row: (row[0] is None, row))
    values = [score for score, _ in ordered if score is not None]
    n, wins, draws = len(values), sum(score > DRAW for score in values), values.count(DRAW)
    counts = wins, n - wins - draws, draws, len(scores) - n
    rate = mean_with_unknown(
        [score for score, _ in ordered],
        [cluster for _, cluster in ordered],
        if_empty="No match has a verdict.",
        reason=reason or no_verdict_reason(len(scores) - n, len(scores), "matches"),
    )
    if isinstance(rate, Undefined):
        return WinRate(rate, rate, rate, *counts)
    error: float | Undefined = Undefined("A standard error needs two matches with a verdict.")
    if n > 1:
        error = float(np.std(values, ddof=1)) / math.sqrt(n)
    return WinRate(rate, error, (wins + draws / 2) / n, *counts)


def win_rate_in(matches: Sequence[Match]) -> WinRate:
    """The win rate of the system that is `model_a` in all these matches."""
    scores = [match.score_a for match in matches]
    return win_rate(scores, [match.cluster for match in matches], why_unknown(matches))


def why_unknown(matches: Sequence[Match]) -> str:
    """Why a system's matches give no figure, and the cheapest step to one."""
    unknown = [match for match in matches if match.score_a is None]
    pending = sum(match.pending for match in unknown)
    if not unknown:
        return ""
    if 2 * pending >= len(unknown):
        return (
            f"{pending:,} of its {len(matches):,} matches are not judged yet, or their calls failed. {RESUME}"
        )
    reason = f"{len(unknown):,} of its {len(matches):,} matches have no verdict, and could be wins or losses."
    opponent, against_it = Counter(match.model_b for match in unknown).most_common(1)[0]
    if against_it > 0.75 * len(unknown) and any(match.model_b != opponent for match in matches):
        return f"{reason} Most are with {opponent}: judge those again, or rank with another --baseline."
    return f"{reason} {RETRY}"
