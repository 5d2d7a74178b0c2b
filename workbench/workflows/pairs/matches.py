"""A comparison's matches, from its judge's stored preferences."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from workbench.core.verdicts import Cause, NoVerdict
from workbench.pairwise.matches import DRAW, Match, Preference
from workbench.pairwise.orders import Order, scores, swaps
from workbench.pairwise.position import PositionCounts, position_counts
from workbench.store.pairs.comparisons import Comparison, Pair, Showing

Preferences = Mapping[Showing, Preference]


def shown_of(
    comparison: Comparison, pair: Pair, preferences: Preferences, run: int = 0
) -> dict[bool, Preference]:
    """Return the judge's preferences by whether B came first, once every order that is needed is judged.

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
    if any(map(_call_failed, shown.values())):
        return {}
    return shown


def _call_failed(preference: Preference) -> bool:
    return isinstance(preference.first, NoVerdict) and preference.first.cause is Cause.ERROR


def scores_of(comparison: Comparison, shown: Mapping[bool, Preference]) -> list[float | None]:
    """Return A's score in each of a pair's matches. All are None where the pair is not judged."""
    if not shown:
        return [None, None] if comparison.order is Order.BOTH else [None]
    return scores(comparison.order, {swapped: preference.share for swapped, preference in shown.items()})


def mean_if_known(scores: Sequence[float | None]) -> float | None:
    """Average the scores unless one is missing: one order alone carries the judge's liking for a position."""
    given = [score for score in scores if score is not None]
    return fmean(given) if len(given) == len(scores) else None


def matches_of(comparison: Comparison, pair: Pair, preferences: Preferences, run: int = 0) -> list[Match]:
    """Return the pair's matches under the order policy. They are pending until the pair is judged."""
    shown = shown_of(comparison, pair, preferences, run)
    results = scores_of(comparison, shown)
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
