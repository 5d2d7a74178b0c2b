"""Every score of a set of matches. Each scorer stands alone: one that fails costs the others nothing."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeVar

from workbench.core.errors import NotFoundError
from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.pairwise.length_control import Field, length_controlled
from workbench.pairwise.matches import Match
from workbench.pairwise.position import PositionCounts
from workbench.pairwise.ratings import bradley_terry, rank_ranges
from workbench.pairwise.win_rates import win_rate

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Standing:
    name: str
    win_rate: Statistic
    standard_error: float | Undefined
    discrete_win_rate: float | Undefined
    wins: int
    losses: int
    draws: int
    no_verdict: int
    length_controlled: Statistic
    rating: Statistic
    rank_range: tuple[int, int] | Undefined
    average_length: float | None  # characters


@dataclass(frozen=True, slots=True)
class Leaderboard:
    systems: Sequence[Standing]  # best first
    baseline: str | None  # where there is one, the others' win rates are against it
    head_to_head: Mapping[str, Mapping[str, float]]  # the first system's win rate against the second
    position: PositionCounts
    matches: Sequence[Match]
    no_verdict: int
    unjudged: int = 0  # pairs that wait for the judge
    sealed: int = 0  # matches of the test split, which count in every score and are not in `matches`

    def __getitem__(self, name: str) -> Standing:
        return {standing.name: standing for standing in self.systems}[name]

    def find(self, system: str | None = None, text: str = "") -> list[Match]:
        """The matches of a system whose question, or its id, has this text."""
        if system is not None and system not in self.head_to_head:
            raise NotFoundError("system", system, self.head_to_head)
        return [
            match
            for match in self.matches
            if system in (None, match.model_a, match.model_b)
            and text.casefold() in f"{match.question_id} {match.question}".casefold()
        ]

    def as_json(self) -> dict[str, Any]:
        names = ("systems", "baseline", "head_to_head", "position", "no_verdict", "unjudged", "sealed")
        return {name: getattr(self, name) for name in names} | {"matches": len(self.matches) + self.sealed}


def leaderboard(
    matches: Sequence[Match],
    position: PositionCounts,
    *,
    baseline: str | None = None,
    difficulty: Mapping[str, float] | None = None,
    resamples: int = 1000,
) -> Leaderboard:
    """A system's matches against itself are kept, and count in no score."""
    played = [match for match in matches if match.model_a != match.model_b]
    own: dict[str, list[Match]] = {name: [] for match in matches for name in (match.model_a, match.model_b)}
    for match in played:
        own[match.model_a].append(match)
        own[match.model_b].append(match.swapped())
    if baseline is not None and baseline not in own:
        raise NotFoundError("system", baseline, sorted(own))
    ratings = _guarded("The ratings", lambda: _ratings(played, resamples))
    ranks = {} if isinstance(ratings, Undefined) else rank_ranges(ratings)
    has_answers = any(match.answer_a is not None for match in played)
    field = Field(chain.from_iterable(own.values()) if has_answers else ())

    def standing(name: str) -> Standing:
        counted = [match for match in own[name] if baseline in (None, name, match.model_b)]
        rate = win_rate([match.score_a for match in counted], [match.cluster for match in counted])
        controlled: Statistic = Undefined("It is the baseline, which is 50% by definition.")
        if name != baseline:
            controlled = _guarded("Length control", lambda: length_controlled(counted, field, difficulty))
        no_rating = ratings if isinstance(ratings, Undefined) else Undefined("It has met no other system.")
        lengths = [len(match.answer_a) for match in own[name] if match.answer_a is not None]
        return Standing(
            name,
            **{slot: getattr(rate, slot) for slot in rate.__slots__},
            length_controlled=controlled,
            rating=no_rating if isinstance(ratings, Undefined) else ratings.get(name, no_rating),
            rank_range=ranks.get(name, no_rating),
            average_length=sum(lengths) / len(lengths) if lengths else None,
        )

    systems = sorted(map(standing, sorted(own)), key=lambda each: (_down(each.rating), _down(each.win_rate)))
    head_to_head = {each.name: _against_each(own[each.name]) for each in systems}
    no_verdict = sum(match.score_a is None for match in matches)
    return Leaderboard(systems, baseline, head_to_head, position, matches, no_verdict)


def common_opponent(matches: Sequence[Match]) -> str | None:
    """The system that is in every match; of two, that which is always `model_a`."""
    firsts = {match.model_a for match in matches}
    if len(firsts) == 1:
        return firsts.pop()
    everywhere = [name for name in matches[0][1:3] if all(name in match[1:3] for match in matches)]
    return everywhere[0] if len(everywhere) == 1 else None


def _ratings(matches: Sequence[Match], resamples: int) -> dict[str, Estimate] | Undefined:
    clusters = [match.cluster for match in matches]
    return bradley_terry(
        [match.model_a for match in matches],
        [match.model_b for match in matches],
        [match.score_a for match in matches],
        groups=[cluster or at for at, cluster in enumerate(clusters)] if any(clusters) else None,
        resamples=resamples,
    )


def _guarded(scorer: str, score: Callable[[], T]) -> T | Undefined:
    try:
        return score()
    except Exception as error:
        logging.getLogger(__name__).exception("%s failed", scorer)
        return Undefined(f"{scorer} could not be computed ({type(error).__name__}: {error}).")


def _down(statistic: Statistic) -> float:
    return -round(statistic.value, 9) if isinstance(statistic, Estimate) else math.inf


def _against_each(own: Sequence[Match]) -> dict[str, float]:
    scores = defaultdict(list)
    for match in own:
        if match.score_a is not None:
            scores[match.model_b].append(match.score_a)
    return {name: math.fsum(each) / len(each) for name, each in sorted(scores.items())}
