"""The position probe's four shares, which sum to 100%."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from workbench.core.estimate import Statistic
from workbench.core.intervals import design_effect, wilson
from workbench.pairwise.position import Leaning, PositionCounts, leaning, position_counts


@dataclass(frozen=True, slots=True)
class PositionShares:
    consistent: Statistic
    favours_first: Statistic
    favours_second: Statistic
    failed: Statistic
    counts: PositionCounts


def position_shares(pairs: Sequence[tuple[str, float | None, float | None]]) -> PositionShares:
    """From what `position_counts` takes. The intervals allow for pairs that share a question."""
    by_question: defaultdict[str, Counter[Leaning]] = defaultdict(Counter)
    for question, forward, backward in pairs:
        by_question[question][leaning(forward, backward)] += 1

    def share(*kinds: Leaning) -> Statistic:
        groups = [(sum(each[kind] for kind in kinds), each.total()) for each in by_question.values()]
        hits, effect = sum(hits for hits, _ in groups), design_effect(groups)
        return wilson(hits, len(pairs), design_effect=effect, if_empty="No pair was judged in both orders.")

    return PositionShares(
        consistent=share(Leaning.CONSISTENT),
        favours_first=share(Leaning.ALWAYS_FIRST, Leaning.FIRST_OR_TIE),
        favours_second=share(Leaning.ALWAYS_SECOND, Leaning.SECOND_OR_TIE),
        failed=share(Leaning.FAILED),
        counts=position_counts(pairs),
    )
