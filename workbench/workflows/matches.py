"""A comparison's matches, from its judge's stored preferences."""

from collections.abc import Iterable, Mapping

from workbench.core.verdicts import NoVerdict
from workbench.pairwise.matches import DRAW, Match, Preference
from workbench.pairwise.orders import scores, swaps
from workbench.pairwise.position import PositionCounts, position_counts
from workbench.store.comparisons import Comparison, Pair, Showing

Preferences = Mapping[Showing, Preference]


def shown_of(
    comparison: Comparison, pair: Pair, preferences: Preferences, run: int = 0
) -> dict[bool, Preference]:
    """The judge's preferences by whether B came first: none until every order that is needed is judged."""
    orders = swaps(comparison.order, pair.question_id, pair.model_a, pair.model_b)
    if pair.identical:
        return dict.fromkeys(orders, Preference(DRAW))
    try:
        return {swapped: preferences[Showing(pair.key, swapped, run)] for swapped in orders}
    except KeyError:
        return {}


def scores_of(comparison: Comparison, shown: Mapping[bool, Preference]) -> list[float | None]:
    return scores(comparison.order, {swapped: each.share for swapped, each in shown.items()}) if shown else []


def matches_of(comparison: Comparison, pair: Pair, preferences: Preferences, run: int = 0) -> list[Match]:
    """The pair's matches under the order policy."""
    if not (shown := shown_of(comparison, pair, preferences, run)):
        return []
    results = scores_of(comparison, shown)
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


def position_of(pairs: Iterable[Pair], preferences: Preferences) -> PositionCounts:
    both = (
        (
            pair.question_id,
            preferences.get(Showing(pair.key, False)),
            preferences.get(Showing(pair.key, True)),
        )
        for pair in pairs
    )
    return position_counts(
        (question, one.share, other.share) for question, one, other in both if one and other
    )


def _critique(pair: Pair, swapped: bool, preference: Preference) -> str:
    if pair.identical:
        return "The answers are identical, so they draw without a call."
    first, second = (pair.model_b, pair.model_a) if swapped else (pair.model_a, pair.model_b)
    share = preference.first
    if isinstance(share, NoVerdict):
        result = f"no verdict ({share.cause.value}). {share.detail}"
    else:
        result = {1.0: "A wins.", 0.0: "B wins.", DRAW: "a tie."}.get(share, f"A gets {share:.1%}.")
    return f"With {first} as A and {second} as B: {result}\n{preference.critique}".strip()
