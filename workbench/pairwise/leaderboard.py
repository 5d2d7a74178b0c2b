"""Every score of a set of matches. Each scorer stands alone: one that fails costs the others nothing."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from statistics import fmean
from typing import Any, TypeVar

from workbench.core.errors import NotFoundError
from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.pairwise.length_control import length_controlled_rates
from workbench.pairwise.matches import Match
from workbench.pairwise.position import PositionCounts
from workbench.pairwise.ratings import bradley_terry, rank_ranges
from workbench.pairwise.unranked import too_much_unknown, unranked_systems
from workbench.pairwise.win_rates import AGAINST_ITSELF, win_rate_in, yardstick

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
    repeated: int = 0  # rows that are left out, because an earlier file has the same match

    @property
    def yardstick(self) -> str | None:
        """The baseline, if every win rate is against it, its own included."""
        return yardstick(self.baseline, len(self.systems))

    def __getitem__(self, name: str) -> Standing:
        return {system.name: system for system in self.systems}[name]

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
        values = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "matches"}
        return values | {"matches": len(self.matches) + self.sealed}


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
    by_system: dict[str, list[Match]] = {
        name: [] for match in matches for name in (match.model_a, match.model_b)
    }
    for match in played:
        by_system[match.model_a].append(match)
        by_system[match.model_b].append(match.swapped())
    if baseline is not None and baseline not in by_system:
        raise NotFoundError("system", baseline, sorted(by_system))
    unranked = unranked_systems(by_system)
    rated = [match for match in played if match.model_a not in unranked and match.model_b not in unranked]
    ratings = _guarded("The ratings", lambda: _ratings(rated, resamples))
    if unranked and not rated:
        ratings = Undefined("It needs an opponent whose matches have verdicts.")
    estimates = {} if isinstance(ratings, Undefined) else ratings
    ranks = rank_ranges(
        estimates, unrated=sum(bool(by_system[name]) for name in by_system.keys() - estimates.keys())
    )
    against = yardstick(baseline, len(by_system))
    counted = {
        name: [match for match in entered if against in (None, match.model_b)]
        for name, entered in by_system.items()
    }
    entrants = {name: entered for name, entered in counted.items() if name != baseline}
    controlled = _guarded("Length control", lambda: length_controlled_rates(entrants, difficulty))

    def standing_of(name: str) -> Standing:
        rate = AGAINST_ITSELF if name == against else win_rate_in(counted[name])
        unjudged = sum(match.pending for match in counted[name])
        no_rating = unranked.get(name) or _why_no_rating(ratings, by_system[name])
        lengths = [len(match.answer_a) for match in by_system[name] if match.answer_a is not None]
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
            rating=estimates.get(name, no_rating),
            rank_range=ranks.get(name, no_rating),
            average_length=fmean(lengths) if lengths else None,
        )

    systems = sorted(map(standing_of, sorted(by_system)), key=_best_first)
    head_to_head = {system.name: _against_each(by_system[system.name]) for system in systems}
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
    everywhere = set.intersection(*({match.model_a, match.model_b} for match in matches))
    return everywhere.pop() if len(everywhere) == 1 else None


def _why_no_rating(ratings: Mapping[str, Estimate] | Undefined, matches: Sequence[Match]) -> Undefined:
    if isinstance(ratings, Undefined):
        return ratings
    if not matches:
        return Undefined("It has met no other system.")
    return Undefined("It has met no system that has a rating.")


def _length_controlled(name: str, rates: Mapping[str, Statistic] | Undefined, plain: Statistic) -> Statistic:
    if isinstance(rates, Undefined):
        return rates
    if name not in rates:
        return Undefined("It is the baseline, which is 50% by definition.")
    if isinstance(plain, Undefined):
        return plain
    return rates[name]


def _ratings(matches: Sequence[Match], resamples: int) -> dict[str, Estimate] | Undefined:
    groups = None
    if any(match.cluster for match in matches):
        groups = [match.cluster or index for index, match in enumerate(matches)]
    return bradley_terry(
        [match.model_a for match in matches],
        [match.model_b for match in matches],
        [match.score_a for match in matches],
        groups=groups,
        resamples=resamples,
    )


def _guarded(scorer: str, score: Callable[[], T]) -> T | Undefined:
    try:
        return score()
    except Exception as error:
        logging.getLogger(__name__).exception("%s failed", scorer)
        return Undefined(f"{scorer} could not be computed ({type(error).__name__}: {error}).")


def _best_first(system: Standing) -> list[float]:
    figures = system.rating, system.win_rate
    return [-round(figure.value, 9) if isinstance(figure, Estimate) else math.inf for figure in figures]


def _against_each(matches: Sequence[Match]) -> dict[str, float]:
    """A system's win rate against each opponent, unless too many of their matches have no verdict."""
    by_opponent = defaultdict(list)
    for match in matches:
        by_opponent[match.model_b].append(match)
    rates = {}
    for name, meetings in sorted(by_opponent.items()):
        scores = [match.score_a for match in meetings if match.score_a is not None]
        if not too_much_unknown(meetings):
            rates[name] = fmean(scores)
    return rates
