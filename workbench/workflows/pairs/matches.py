"""A comparison's matches, from its judge's stored preferences."""

from collections.abc import Iterable, Mapping

from workbench.core.verdicts import Cause, NoVerdict
from workbench.pairwise.matches import DRAW, Match, Preference
from workbench.pairwise.orders import Order, scores, swaps
from workbench.pairwise.position import PositionCounts, position_counts
from workbench.store.pairs.comparisons import Comparison, Pair, Showing

Preferences = Mapping[Showing, Preference]


def shown_of(
    comparison: Comparison, pair: Pair, preferences: Preferences, run: int = 0
) -> dict[bool, Preference]:
    """The judge's preferences by whether B came first: none until every order that is needed is judged.

    A failed call says nothing about the pair, so it counts as not judged.
    """
    orders = swaps(comparison.order, pair.question_id, pair.model_a, pair.model_b)
    by_rule = pair.score_by_rule
    if by_rule is not None:
        return {swapped: Preference(1 - by_rule if swapped else by_rule) for swapped in orders}
    try:
        shown = {swapped: preferences[Showing(pair.key, swapped, run)] for swapped in orders}
    except KeyError:
        return {}
    return {} if any(map(_call_failed, shown.values())) else shown


def _call_failed(preference: Preference) -> bool:
    return isinstance(preference.first, NoVerdict) and preference.first.cause is Cause.ERROR


def scores_of(comparison: Comparison, shown: Mapping[bool, Preference]) -> list[float | None]:
    """A's score in each of a pair's matches, all None where the pair is not judged."""
    if not shown:
        return [None, None] if comparison.order is Order.BOTH else [None]
    return scores(comparison.order, {swapped: each.share for swapped, each in shown.items()})


def matches_of(comparison: Comparison, pair: Pair, preferences: Preferences, run: int = 0) -> list[Match]:
    """The pair's matches under the order policy, which are pending until the pair is judged."""
    shown = shown_of(comparison, pair, preferences, run)
    results = scores_of(comparison, shown)
    if not shown:
        return [unjudged_match(pair)._replace(pending=True, judge=comparison.judge["model"])] * len(results)
    critiques = [_critique(pair, swapped, each) for swapped, each in shown.items()]
    by_match = [critiques] if len(results) == 1 else [[each] for each in critiques]
    return [
        unjudged_match(pair)._replace(
            score_a=score, critiques=tuple(dict.fromkeys(own)), judge=comparison.judge["model"]
        )
        for score, own in zip(results, by_match, strict=True)
    ]


def unjudged_match(pair: Pair) -> Match:
    a, b = pair.a, pair.b
    dataset = str(a.metadata.get("dataset") or "")
    return Match(*pair[1:4], None, a.question or b.question, a.answer, b.answer, (), a.group, dataset)


def position_of(comparison: Comparison, pairs: Iterable[Pair], preferences: Preferences) -> PositionCounts:
    both, pending = [], []
    for pair in pairs:
        if pair.score_by_rule is not None:
            continue
        one, other = (preferences.get(Showing(pair.key, swapped)) for swapped in (False, True))
        if one and other and not (_call_failed(one) or _call_failed(other)):
            both.append((pair.question_id, one.share, other.share))
        elif comparison.order is not Order.RANDOM:
            pending.append(pair.question_id)
    return position_counts(both, pending)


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
