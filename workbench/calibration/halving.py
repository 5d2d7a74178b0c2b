"""Successive halving (Jamieson and Talwalkar 2016): all candidates on a few traces, the better on more."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

CandidateT = TypeVar("CandidateT")
FEWEST_TRACES = 24  # on fewer, the best candidate is too often dropped by chance
_FIRST_SHARE = 1 / 8


class Round(NamedTuple):
    candidates: int
    traces: int  # those of the earlier rounds included


def rounds(candidates: int, traces: int) -> list[Round]:
    """Halve the candidates until two meet on all the traces, whose number grows by one factor each round."""
    counts = [candidates]
    while counts[-1] > 2:
        counts.append(math.ceil(counts[-1] / 2))
    first = min(traces, max(FEWEST_TRACES, traces * _FIRST_SHARE))
    growth = (traces / first) ** (1 / max(len(counts) - 1, 1))
    return [Round(count, round(traces / growth ** (len(counts) - 1 - at))) for at, count in enumerate(counts)]


def race(
    candidates: Sequence[CandidateT],
    traces: int,
    score: Callable[[CandidateT, int], float],
    *,
    keep_first: bool = False,
) -> CandidateT:
    """Find the best candidate, given `score(candidate, n)` on the first n traces. The earlier wins a tie.

    With `keep_first` the first goes through to the last round, so that a few traces cannot unseat a leader.
    """
    ranked = list(range(len(candidates)))
    for count, size in rounds(len(candidates), traces):
        going_on = ranked[:count]
        if keep_first and 0 not in going_on:
            going_on[-1] = 0
        scores = {at: score(candidates[at], size) for at in sorted(going_on)}
        ranked = sorted(scores, key=lambda at: -scores[at])
    return candidates[ranked[0]]


def most_spent(prices: Sequence[float], traces: int) -> float:
    """What a race costs if the dearest candidates last longest. `prices` are for one trace."""
    dearest_first = sorted(prices, reverse=True)
    spent, judged = 0.0, 0
    for count, size in rounds(len(prices), traces):
        spent += (size - judged) * sum(dearest_first[:count])
        judged = size
    return spent
