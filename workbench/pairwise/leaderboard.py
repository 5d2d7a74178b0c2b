"""Every score of a set of matches. Each scorer stands alone: one that fails costs the others nothing."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np

from workbench.core.errors import NotFoundError
from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.pairwise.length_control import length_controlled_rates
from workbench.pairwise.match_table import MatchTable
from workbench.pairwise.matches import Match
from workbench.pairwise.position import PositionCounts
from workbench.pairwise.ratings import rank_ranges, ratings_in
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

    def find(self, system: str | None = None, text: str = "") -> Sequence[Match]:
        """The matches of a system whose question, or its id, has this text."""
        if system is not None and system not in self.head_to_head:
            raise NotFoundError("system", system, self.head_to_head)
        if system is None and not text:
            return self.matches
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
    table: MatchTable,
    listed: Sequence[Match],
    position: PositionCounts,
    *,
    baseline: str | None = None,
    difficulty: Mapping[str, float] | None = None,
    resamples: int = 1000,
) -> Leaderboard:
    """Score the table. The board keeps the `listed` matches for reading, and counts the rest as sealed.

    A system's matches against itself count in no score.
    """
    by_system = table.by_system()
    if baseline is not None and baseline not in by_system:
        raise NotFoundError("system", baseline, sorted(by_system))
    unranked = unranked_systems(by_system)
    is_ranked = ~np.isin(table.systems, list(unranked))
    rated = table.where(is_ranked[table.a] & is_ranked[table.b] & (table.a != table.b))
    ratings = _guarded("The ratings", lambda: ratings_in(rated, resamples))
    if unranked and not rated:
        ratings = Undefined("It needs an opponent whose matches have verdicts.")
    estimates = {} if isinstance(ratings, Undefined) else ratings
    ranks = rank_ranges(
        estimates, unrated=sum(bool(by_system[name]) for name in by_system.keys() - estimates.keys())
    )
    against = yardstick(baseline, len(by_system))
    counted = by_system
    if against:
        code = table.systems.index(against)
        counted = {name: entered.where(entered.b == code) for name, entered in by_system.items()}
    entrants = {name: entered for name, entered in counted.items() if name != baseline}
    controlled = _guarded("Length control", lambda: length_controlled_rates(entrants, difficulty))

    def standing_of(name: str) -> Standing:
        rate = AGAINST_ITSELF if name == against else win_rate_in(counted[name])
        unjudged = int(counted[name].pending.sum())
        no_rating = unranked.get(name) or _why_no_rating(ratings, by_system[name])
        lengths = by_system[name].length_a[~np.isnan(by_system[name].length_a)]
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
            average_length=float(lengths.mean()) if len(lengths) else None,
        )

    systems = sorted(map(standing_of, sorted(by_system)), key=_best_first)
    head_to_head = {system.name: _against_each(by_system[system.name]) for system in systems}
    return Leaderboard(
        systems,
        baseline,
        head_to_head,
        position,
        listed,
        no_verdict=int((table.unknown & ~table.pending).sum()),
        unranked=sorted(unranked),
        sealed=int((~table.pending).sum()) - len(listed),
    )


def common_opponent(matches: Sequence[Match]) -> str | None:
    """The system that is in every match; of two, that which is always `model_a`."""
    firsts = {match.model_a for match in matches}
    if len(firsts) == 1:
        return firsts.pop()
    everywhere = set.intersection(*map(set, {(match.model_a, match.model_b) for match in matches}))
    return everywhere.pop() if len(everywhere) == 1 else None


def _why_no_rating(ratings: Mapping[str, Estimate] | Undefined, matches: MatchTable) -> Undefined:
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


def _guarded(scorer: str, score: Callable[[], T]) -> T | Undefined:
    try:
        return score()
    except Exception as error:
        logging.getLogger(__name__).exception("%s failed", scorer)
        return Undefined(f"{scorer} could not be computed ({type(error).__name__}: {error}).")


def _best_first(system: Standing) -> list[float]:
    figures = system.rating, system.win_rate
    return [-round(figure.value, 9) if isinstance(figure, Estimate) else math.inf for figure in figures]


def _against_each(matches: MatchTable) -> dict[str, float]:
    """A system's win rate against each opponent, unless too many of their matches have no verdict."""
    won, known = (
        np.bincount(matches.b, np.nan_to_num(matches.scores)),
        np.bincount(matches.b, ~matches.unknown),
    )
    unknown = np.bincount(matches.b, matches.unknown)
    return {
        matches.systems[code]: float(won[code] / known[code])
        for code in np.flatnonzero(known).tolist()
        if not (unknown[code] and too_much_unknown(matches.where(matches.b == code)))
    }
