"""A comparison's matches, from its judge's stored preferences."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

from workbench.core.verdicts import Cause, NoVerdict
from workbench.pairwise.matches import DRAW, Match, Preference, score_by_rule
from workbench.pairwise.orders import Order, scores, swaps
from workbench.pairwise.position import PositionCounts, position_counts
from workbench.store.pairs.comparisons import Comparison, Pair, Showing, first_share
from workbench.store.pairs.pair_results import PairResults

Preferences = Mapping[Showing, Preference]


def shown_of(
    comparison: Comparison, pair: Pair, preferences: Preferences, run: int = 0
) -> dict[bool, Preference]:
    """Return the judge's preferences by whether B came first, once every order that is needed is judged.

    A failed call says nothing about the pair, so it counts as not judged.
    """
    orders = swaps(comparison.order, pair.question_id, pair.model_a, pair.model_b)
    firsts = [preferences.get(Showing(pair.key, swapped, run)) for swapped in (False, True)]
    return _shown(orders, pair.score_by_rule, firsts)


def _shown(
    orders: Sequence[bool], by_rule: float | None, by_swapped: Sequence[Preference | None]
) -> dict[bool, Preference]:
    if by_rule is not None:
        return {swapped: Preference(1 - by_rule if swapped else by_rule) for swapped in orders}
    shown = {}
    for swapped in orders:
        preference = by_swapped[swapped]
        if preference is None or _call_failed(preference):
            return {}
        shown[swapped] = preference
    return shown


def _call_failed(preference: Preference) -> bool:
    return isinstance(preference.first, NoVerdict) and preference.first.cause is Cause.ERROR


def scores_of(order: Order, shown: Mapping[bool, Preference]) -> list[float | None]:
    """Return A's score in each of a pair's matches. All are None where the pair is not judged."""
    if not shown:
        return [None, None] if order is Order.BOTH else [None]
    return scores(order, {swapped: preference.share for swapped, preference in shown.items()})


def mean_if_known(scores: Sequence[float | None]) -> float | None:
    """Average the scores unless one is missing: one order alone carries the judge's liking for a position."""
    given = [score for score in scores if score is not None]
    return fmean(given) if len(given) == len(scores) else None


def matches_of(comparison: Comparison, pair: Pair, preferences: Preferences, run: int = 0) -> list[Match]:
    """Return the pair's matches under the order policy. They are pending until the pair is judged."""
    shown = shown_of(comparison, pair, preferences, run)
    results = scores_of(comparison.order, shown)
    match = unjudged_match(pair)._replace(judge=comparison.judge["model"])
    if not shown:
        return [match._replace(pending=True)] * len(results)
    critiques = [_critique(pair, swapped, preference) for swapped, preference in shown.items()]
    if len(results) == 1:
        return [match._replace(score_a=results[0], critiques=tuple(dict.fromkeys(critiques)))]
    return [
        match._replace(score_a=score, critiques=(critique,))
        for score, critique in zip(results, critiques, strict=True)
    ]


def unjudged_match(pair: Pair) -> Match:
    a, b = pair.a, pair.b
    return Match(
        pair.question_id,
        pair.model_a,
        pair.model_b,
        score_a=None,
        question=a.question or b.question,
        answer_a=a.answer,
        answer_b=b.answer,
        group=a.group,
        dataset=str(a.metadata.get("dataset") or ""),
    )


class ScoredPairs(NamedTuple):
    matches: list[Match]  # in the order of their pairs, and without critiques or datasets
    per_pair: int
    position: PositionCounts


def score_pairs(comparison: Comparison, results: PairResults) -> ScoredPairs:
    """Score many pairs as `matches_of` does one, from no more than a score needs."""
    order, judge, sides = comparison.order, comparison.judge["model"], results.sides
    matches, in_both_orders, waiting = [], [], []
    for _, a_id, b_id, share, cause, _, _, swapped_share, swapped_cause, _, _ in results.rows:
        a, b = sides[a_id], sides[b_id]
        by_rule = score_by_rule(a.answer, b.answer)
        orders = swaps(order, a.question_id, a.system, b.system)
        outcome = _outcome(order, orders, by_rule, share, cause, swapped_share, swapped_cause)
        texts = a.question or b.question, a.answer, b.answer
        for score in outcome.scores:
            matches.append(
                Match(
                    a.question_id,
                    a.system,
                    b.system,
                    score,
                    *texts,
                    group=a.group,
                    judge=judge,
                    pending=outcome.pending,
                )
            )
        if outcome.has_both_orders:
            in_both_orders.append((a.question_id, share, swapped_share))
        elif by_rule is None and order is not Order.RANDOM:
            waiting.append(a.question_id)
    return ScoredPairs(matches, len(scores_of(order, {})), position_counts(in_both_orders, waiting))


class _Outcome(NamedTuple):
    scores: Sequence[float | None]
    pending: bool
    has_both_orders: bool


@lru_cache  # most judges give only a few different shares
def _outcome(
    order: Order,
    orders: Sequence[bool],
    by_rule: float | None,
    share: float | None,
    cause: str | None,
    swapped_share: float | None,
    swapped_cause: str | None,
) -> _Outcome:
    firsts = first_share(share, cause), first_share(swapped_share, swapped_cause)
    by_swapped = [None if first is None else Preference(first) for first in firsts]
    shown = _shown(orders, by_rule, by_swapped)
    has_both_orders = by_rule is None and bool(_shown((False, True), None, by_swapped))
    return _Outcome(scores_of(order, shown), not shown, has_both_orders)


def _critique(pair: Pair, swapped: bool, preference: Preference) -> str:
    if pair.identical:
        return "The answers are identical, so they draw without a call."
    if pair.score_by_rule is not None:
        return "One system gave no answer, so it loses without a call."
    first, second = (pair.model_b, pair.model_a) if swapped else (pair.model_a, pair.model_b)
    share = preference.first
    if isinstance(share, NoVerdict):
        result = f"no verdict ({share.cause.value}). {share.detail}"
    else:
        result = {1.0: "A wins.", 0.0: "B wins.", DRAW: "a tie."}.get(share, f"A gets {share:.1%}.")
    return f"With {first} as A and {second} as B: {result}\n{preference.critique}".strip()
