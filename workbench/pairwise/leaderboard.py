"""Every score of a set of matches. Each scorer stands alone: one that fails costs the others nothing."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from workbench.core.errors import NotFoundError
from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.pairwise.length_control import length_controlled_rates
from workbench.pairwise.matches import Match
from workbench.pairwise.position import PositionCounts
from workbench.pairwise.ratings import bradley_terry, rank_ranges
from workbench.pairwise.unranked import too_much_unknown, unranked_systems
from workbench.pairwise.win_rates import win_rate_in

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
    unjudged: int  # matches that wait for the judge, failed calls among them
    length_controlled: Statistic
    rating: Statistic
    rank_range: tuple[int, int] | Undefined
    average_length: float | None  # characters


@dataclass(frozen=True, slots=True)
class Leaderboard:
    systems: Sequence[Standing]  # best first, and last those that have no figure
    baseline: str | None  # where there is one, the others' win rates are against it
    head_to_head: Mapping[str, Mapping[str, float]]  # the first system's win rate against the second
    position: PositionCounts
    matches: Sequence[Match]
    no_verdict: int
    unjudged: int = 0  # pairs that wait for the judge, failed calls among them
    unranked: Sequence[str] = ()  # systems with too many matches that have no verdict or are not judged yet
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
        names: tuple[str, ...] = ("systems", "baseline", "head_to_head", "position")
        names += ("no_verdict", "unjudged", "unranked", "sealed")
        return {name: getattr(self, name) for name in names} | {"matches": len(self.matches) + self.sealed}


def leaderboard(
    matches: Sequence[Match],
    position: PositionCounts,
    *,
    baseline: str | None = None,
    difficulty: Mapping[str, float] | None = None,
    resamples: int = 1000,
) -> Leaderboard:
    """A system's matches against itself are kept, and count in no score. Pending ones are not kept."""
    played = [match for match in matches if match.model_a != match.model_b]
    own: dict[str, list[Match]] = {name: [] for match in matches for name in (match.model_a, match.model_b)}
    for match in played:
        own[match.model_a].append(match)
        own[match.model_b].append(match.swapped())
    if baseline is not None and baseline not in own:
        raise NotFoundError("system", baseline, sorted(own))
    unranked = unranked_systems(own)
    rated = [match for match in played if match.model_a not in unranked and match.model_b not in unranked]
    ratings = _guarded("The ratings", lambda: _ratings(rated, resamples))
    if unranked and not rated:
        ratings = Undefined("It needs an opponent whose matches have verdicts.")
    ranks = {}
    if not isinstance(ratings, Undefined):
        ranks = rank_ranges(ratings, unrated=sum(bool(own[name]) for name in own.keys() - ratings.keys()))
    counted = {
        name: [match for match in its if baseline in (None, name, match.model_b)] for name, its in own.items()
    }
    entrants = {name: its for name, its in counted.items() if name != baseline}
    controlled = _guarded("Length control", lambda: length_controlled_rates(entrants, difficulty))

    def standing(name: str) -> Standing:
        rate = win_rate_in(counted[name])
        unjudged = sum(match.pending for match in counted[name])
        no_rating = unranked.get(name) or _why_no_rating(ratings, own[name])
        lengths = [len(match.answer_a) for match in own[name] if match.answer_a is not None]
        return Standing(
            name,
            win_rate=rate.win_rate,
            standard_error=rate.standard_error,
            discrete_win_rate=rate.discrete_win_rate,
            wins=rate.wins,
            losses=rate.losses,
            draws=rate.draws,
            no_verdict=rate.no_verdict - unjudged,
            unjudged=unjudged,
            length_controlled=_length_controlled(name, controlled, rate.win_rate),
            rating=no_rating if isinstance(ratings, Undefined) else ratings.get(name, no_rating),
            rank_range=ranks.get(name, no_rating),
            average_length=sum(lengths) / len(lengths) if lengths else None,
        )

    systems = sorted(map(standing, sorted(own)), key=lambda each: (_down(each.rating), _down(each.win_rate)))
    head_to_head = {each.name: _against_each(own[each.name]) for each in systems}
    judged = [match for match in matches if not match.pending]
    no_verdict = sum(match.score_a is None for match in judged)
    return Leaderboard(
        systems, baseline, head_to_head, position, judged, no_verdict, unranked=sorted(unranked)
    )


def common_opponent(matches: Sequence[Match]) -> str | None:
    """The system that is in every match; of two, that which is always `model_a`."""
    firsts = {match.model_a for match in matches}
    if len(firsts) == 1:
        return firsts.pop()
    everywhere = [name for name in matches[0][1:3] if all(name in match[1:3] for match in matches)]
    return everywhere[0] if len(everywhere) == 1 else None


def _why_no_rating(ratings: Mapping[str, Estimate] | Undefined, own: Sequence[Match]) -> Undefined:
    if isinstance(ratings, Undefined):
        return ratings
    return Undefined("It has met no system that has a rating." if own else "It has met no other system.")


def _length_controlled(name: str, rates: Mapping[str, Statistic] | Undefined, plain: Statistic) -> Statistic:
    if isinstance(rates, Undefined):
        return rates
    if name not in rates:
        return Undefined("It is the baseline, which is 50% by definition.")
    return plain if isinstance(plain, Undefined) else rates[name]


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
    """An opponent is left out where the unknown dominates their matches."""
    by_opponent = defaultdict(list)
    for match in own:
        by_opponent[match.model_b].append(match)
    rates = {}
    for name, matches in sorted(by_opponent.items()):
        scores = [match.score_a for match in matches if match.score_a is not None]
        if not too_much_unknown(matches):
            rates[name] = math.fsum(scores) / len(scores)
    return rates
