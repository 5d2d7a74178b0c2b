"""Whether a judge keeps its mind when two answers change places (Zheng et al. 2023)."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache, partial

from workbench.core.estimate import Statistic
from workbench.core.intervals import grouped_share
from workbench.pairwise.matches import DRAW, Match, rounded
from workbench.pairwise.unknown import RESUME, no_verdict_reason, widened


class Leaning(StrEnum):
    CONSISTENT = "consistent"
    ALWAYS_FIRST = "always_first"
    ALWAYS_SECOND = "always_second"
    FIRST_OR_TIE = "first_or_tie"  # the first answer wins in one order, and the other order is a tie
    SECOND_OR_TIE = "second_or_tie"
    FAILED = "failed"  # an order has no verdict


@dataclass(frozen=True, slots=True)
class PositionCounts:
    """Pairs judged in both orders. The consistent, first, second and failed counts sum to `pairs`."""

    pairs: int
    consistent: int
    favours_first: int
    favours_second: int
    failed: int
    always_first: int
    always_second: int
    tie_in_one_order: int
    consistency: Statistic  # among the pairs with two verdicts, with an interval that covers the others


@lru_cache  # most judges give only a few different shares
def leaning(forward: float | None, backward: float | None) -> Leaning:
    """Each argument is the share of the answer shown first in that order, or None for no verdict."""
    if forward is None or backward is None:
        return Leaning.FAILED
    by_first_wins = {
        2.0: Leaning.ALWAYS_FIRST,
        1 + DRAW: Leaning.FIRST_OR_TIE,
        1.0: Leaning.CONSISTENT,
        DRAW: Leaning.SECOND_OR_TIE,
        0.0: Leaning.ALWAYS_SECOND,
    }
    return by_first_wins[rounded(forward) + rounded(backward)]


def position_counts(
    pairs: Iterable[tuple[str, float | None, float | None]], pending: Sequence[str] = ()
) -> PositionCounts:
    """From each pair's (question, forward, backward), the last two as `leaning` takes them.

    `pending` has the question of each further pair that still waits for the judge.
    """
    leanings = [(question, leaning(forward, backward)) for question, forward, backward in pairs]
    counts = Counter(kind for _, kind in leanings)
    return PositionCounts(
        pairs=counts.total(),
        consistent=counts[Leaning.CONSISTENT],
        favours_first=counts[Leaning.ALWAYS_FIRST] + counts[Leaning.FIRST_OR_TIE],
        favours_second=counts[Leaning.ALWAYS_SECOND] + counts[Leaning.SECOND_OR_TIE],
        failed=counts[Leaning.FAILED],
        always_first=counts[Leaning.ALWAYS_FIRST],
        always_second=counts[Leaning.ALWAYS_SECOND],
        tie_in_one_order=counts[Leaning.FIRST_OR_TIE] + counts[Leaning.SECOND_OR_TIE],
        consistency=_consistency(leanings, pending),
    )


def _share(leanings: Sequence[tuple[str, Leaning]], *kinds: Leaning, if_empty: str) -> Statistic:
    return grouped_share(((question, kind in kinds) for question, kind in leanings), if_empty=if_empty)


def _consistency(leanings: Sequence[tuple[str, Leaning]], pending: Sequence[str]) -> Statistic:
    share = partial(_share, if_empty="No pair has a verdict in both orders.")
    failed = Leaning.FAILED
    judged = [entry for entry in leanings if entry[1] is not failed]
    every = [*leanings, *((question, failed) for question in pending)]
    known, unknown = share(judged, Leaning.CONSISTENT), len(every) - len(judged)
    if not unknown:
        return known
    worst, best = share(every, Leaning.CONSISTENT), share(every, Leaning.CONSISTENT, failed)
    reason = no_verdict_reason(unknown, len(every), "pairs")
    if 2 * len(pending) >= unknown:
        reason = f"{len(pending):,} of {len(every):,} pairs are not judged in both orders yet. {RESUME}"
    return widened(known, worst, best, unknown / len(every), reason)


def in_both_orders(showings: Iterable[Match]) -> list[tuple[str, float | None, float | None]]:
    """Pairs up recorded matches whose `model_a` was shown first, for `position_counts`."""
    scores: defaultdict[tuple[str, str, str], list[float | None]] = defaultdict(list)
    for match in showings:
        if match.question_id and match.a_first:
            scores[match.question_id, match.model_a, match.model_b].append(match.score_a)
    return [
        (question, forward, backward)
        for (question, a, b), forwards in scores.items()
        if a < b
        # Of repeated showings, those without a partner are left out.
        for forward, backward in zip(forwards, scores.get((question, b, a), ()), strict=False)
    ]


@dataclass(frozen=True, slots=True)
class PositionShares:
    """The position probe's four shares, which sum to 100%."""

    consistent: Statistic
    favours_first: Statistic
    favours_second: Statistic
    failed: Statistic
    counts: PositionCounts


def position_shares(pairs: Sequence[tuple[str, float | None, float | None]]) -> PositionShares:
    """From what `position_counts` takes. The intervals allow for pairs that share a question."""
    leanings = [(question, leaning(forward, backward)) for question, forward, backward in pairs]
    share = partial(_share, leanings, if_empty="No pair was judged in both orders.")
    return PositionShares(
        consistent=share(Leaning.CONSISTENT),
        favours_first=share(Leaning.ALWAYS_FIRST, Leaning.FIRST_OR_TIE),
        favours_second=share(Leaning.ALWAYS_SECOND, Leaning.SECOND_OR_TIE),
        failed=share(Leaning.FAILED),
        counts=position_counts(pairs),
    )
