"""Bradley-Terry ratings, with intervals from resampled questions."""

import math
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Estimate, Undefined
from workbench.core.intervals import Z95
from workbench.core.means import Floats
from workbench.core.plain import counted
from workbench.core.unknown import SMALL_SHARE
from workbench.pairwise.match_table import Codes, MatchTable, coded
from workbench.pairwise.matches import DRAW
from workbench.pairwise.strengths import BLOCK, expectation, fit, has_finite_fit, reached, unknown_reach
from workbench.pairwise.win_rates import win_rate

MAX_SYSTEMS = 500
_POINTS = 400 / math.log(10)
_FEW_QUESTIONS = 20  # below this many with a winner, resampling alone understates the error
_TOKEN_WIN = 0.01  # given each way to the opponents of a resample that has no finite fit


def bradley_terry(
    model_a: Collection[str],
    model_b: Collection[str],
    score_a: Collection[float | None],
    *,
    groups: Collection[Hashable] | None = None,
    resamples: int = 1000,
) -> dict[str, Estimate] | Undefined:
    """Maximum-likelihood ratings, best first: 1000 + 400 log10(strength), with geometric mean strength 1.

    `score_a` is 1 where A wins, 0 where B wins, 0.5 for a draw, or a share between. The 95% intervals
    resample `groups` (each match's question) or, without them, matches. They do not depend on the order of
    the matches. None and NaN are no verdict: such a match goes against a system at the low end of its
    interval, and for it at the high end. Where they dominate a system's matches there are no ratings.
    """
    scores = _checked(model_a, model_b, score_a, groups)
    names, sides = coded([*_values(model_a), *_values(model_b)])
    resampled_by = None if groups is None else coded(_values(groups))[1]
    return _ratings(names, sides, scores, resampled_by, resamples)


def ratings_in(matches: MatchTable, resamples: int) -> dict[str, Estimate] | Undefined:
    """`bradley_terry` for the systems that play in these matches."""
    playing, sides = np.unique_inverse(np.r_[matches.a, matches.b])
    groups = matches.units() if matches.cluster.any() else None
    return _ratings([matches.systems[code] for code in playing], sides, matches.scores, groups, resamples)


def _ratings(
    names: Sequence[str], sides: Codes, scores: Floats, groups: Codes | None, resamples: int
) -> dict[str, Estimate] | Undefined:
    """`sides` has the code of each match's A, and then of each one's B."""
    if resamples < 1:
        raise WorkbenchError("Ratings need at least one resample.")
    a, b = sides.reshape(2, -1)
    used = ~np.isnan(scores) & (a != b)
    size = len(names)
    if not used.any():
        return Undefined("No match between two systems has a verdict.")
    if size > MAX_SYSTEMS:
        return Undefined(f"Ratings take at most {MAX_SYSTEMS} systems, and there are {size:,}.")
    unit, question = "matches", np.arange(len(a))
    if groups is not None:
        unit, question = "questions", groups
    missing = np.isnan(scores) & (a != b)
    unknown = np.bincount(a[missing] * size + b[missing], minlength=size**2).reshape(size, size)
    unknown = unknown + unknown.T
    played = np.bincount(a[used], minlength=size) + np.bincount(b[used], minlength=size)
    for system in np.flatnonzero(unknown.sum(axis=1) > SMALL_SHARE * played).tolist():
        involved = (a == system) != (b == system)
        rate = win_rate(np.where(a == system, scores, 1 - scores)[involved], 1 + question[involved]).win_rate
        if isinstance(rate, Undefined):
            return Undefined(f"No ratings, because of {names[system]!r}: {rate.reason}")
    a, b, scores, question = a[used], b[used], scores[used], question[used]
    cell, mirror = a * size + b, b * size + a
    totals = np.bincount(cell, scores, size**2) + np.bincount(mirror, 1 - scores, size**2)
    wins = totals.astype(float).reshape(size, size)
    if not has_finite_fit(wins[None])[0]:
        return _why_not(names, wins)

    best = fit(wins[None], np.zeros(size))[0]
    resampled_by = None if groups is None else question
    fitted, unbounded = [], 0
    with threadpool_limits(1):  # on small matrices, threads only wait for each other where cores are busy
        for stack in _resampled_wins(cell, mirror, scores, resampled_by, size, resamples):
            # Dropping these would cut off just the most extreme resamples, so they stay, far out in the tail.
            broken = ~has_finite_fit(stack)
            stack[broken] += _TOKEN_WIN * np.minimum(wins, 1) + _TOKEN_WIN * np.minimum(wins, 1).T
            unbounded += int(broken.sum())
            fitted.append(fit(stack, best))
        fall = rise = np.zeros(size)
        if missing.any():
            fall, rise = unknown_reach(wins, unknown.astype(float), best)
    low, high = np.quantile(np.vstack([best, *fitted]), [0.025, 0.975], axis=0)

    decisive = scores != DRAW
    has_few_questions = _questions_each(question[decisive], a[decisive], b[decisive], size) < _FEW_QUESTIONS
    if has_few_questions.any():
        margin = has_few_questions * _model_margin(question, np.minimum(cell, mirror), best)
        low, high = np.minimum(low, best - margin), np.maximum(high, best + margin)
    low, high = np.minimum(low, best) - fall, np.maximum(high, best) + rise
    rating, low, high = (1000 + _POINTS * np.array([best, low, high])).tolist()
    method = f"Bradley-Terry, {resamples:,} resamples of {unit}"
    note = ""
    if unbounded > 0.025 * resamples:
        note = f"{unbounded / resamples:.0%} of resamples have no finite fit, so the true range may be wider."
    return {
        names[i]: Estimate(rating[i], low[i], high[i], int(played[i]), method, note)
        for i in np.argsort(-best.round(9), kind="stable")
    }


def rank_ranges(ratings: Mapping[str, Estimate], unrated: int = 0) -> dict[str, tuple[int, int]]:
    """Each system's best and worst rank: only systems whose intervals clear its own are surely apart.

    Any of the `unrated` other systems could be ahead of it.
    """
    return {
        name: (
            1 + sum(other.low > rating.high for other in ratings.values()),
            len(ratings) + unrated - sum(other.high < rating.low for other in ratings.values()),
        )
        for name, rating in ratings.items()
    }


def _checked(a: Collection[str], b: Collection[str], score: Any, groups: Any) -> Floats:
    if len({len(column) for column in (a, b, score, groups) if column is not None}) > 1:
        raise WorkbenchError("model_a, model_b, score_a and groups need one entry for each match.")
    wrong = "score_a takes numbers from 0 (B wins) to 1 (A wins), or None for no verdict."
    try:
        scores = np.asarray(score, dtype=float)
    except (TypeError, ValueError):
        raise WorkbenchError(wrong) from None
    if ((scores < 0) | (scores > 1)).any():
        raise WorkbenchError(wrong)
    return scores


def _values(column: Any) -> Sequence[Any]:
    """Arrays and Series hand over their values much faster as a list."""
    return column.tolist() if hasattr(column, "tolist") else list(column)


def _resampled_wins(
    cell: Codes, mirror: Codes, scores: Floats, question: Codes | None, size: int, resamples: int
) -> Iterator[Floats]:
    """Stacks of win matrices. A unit is a question, or all the matches with one pair and score."""
    if question is None or np.bincount(question).max() == 1:  # a question with one match is that match
        ahead = cell < mirror
        shares, share = np.unique(np.where(ahead, scores, 1 - scores), return_inverse=True)
        question = np.minimum(cell, mirror) * len(shares) + share
        _, unit, copies = np.unique(question, return_inverse=True, return_counts=True)
    else:
        _, unit = np.unique(question, return_inverse=True)
        copies = np.ones(unit.max() + 1, np.intp)
    entries = np.r_[scores, 1 - scores] / np.tile(copies[unit], 2)
    by_unit = csr_array((entries, (np.r_[cell, mirror], np.tile(unit, 2))), shape=(size**2, len(copies)))
    by_unit.eliminate_zeros()
    random, total = np.random.default_rng(0), int(copies.sum())
    slots = np.repeat(np.arange(len(copies)), copies)

    def draw() -> Codes:
        if total > 10 * len(copies):  # then one binomial draw a unit is the cheaper way
            return random.multinomial(total, copies / total)
        return np.bincount(slots[random.integers(total, size=total)], minlength=len(copies))

    block = max(1, min(BLOCK // size**2, 2 * BLOCK // len(copies)))
    for done in range(0, resamples, block):
        weights = np.array([draw() for _ in range(min(block, resamples - done))], dtype=float)
        yield np.ascontiguousarray((by_unit @ weights.T).T).reshape(-1, size, size)


def _questions_each(question: Codes, a: Codes, b: Codes, size: int) -> Codes:
    seen = csr_array(
        (np.ones(2 * len(a)), (np.r_[a, b], np.tile(question, 2))), (size, question.max(initial=0) + 1)
    )
    return np.asarray(np.diff(seen.indptr))


def _model_margin(question: Codes, pair: Codes, best: Floats) -> Floats:
    """The margin that the model itself implies, counting two systems' matches on one question once."""
    size = len(best)
    games = np.bincount(np.unique(question * size**2 + pair) % size**2, minlength=size**2).reshape(size, size)
    _, information = expectation((games + games.T)[None].astype(float), best[None])
    return np.asarray(Z95 * np.sqrt(np.abs(np.linalg.inv(information[0]).diagonal() - 1 / size**2)))


def _why_not(names: Sequence[str], wins: Floats) -> Undefined:
    def listed(chosen: NDArray[np.bool_]) -> str:
        quoted = list(map(repr, compress(names, chosen)))
        if len(quoted) <= 10:
            return ", ".join(quoted)
        return f"{', '.join(quoted[:10])} and {counted(len(quoted) - 10, 'other')}"

    beat = (wins > 0)[None]
    linked = reached(beat | beat.swapaxes(1, 2))[0]
    if not linked.all():
        return Undefined(
            f"No ratings: no verdict links {listed(linked)} with {listed(~linked)}. Compare them."
        )
    losers = min((reached(beat, start)[0] for start in range(len(names))), key=np.count_nonzero)
    return Undefined(
        f"No finite ratings: {listed(losers)} never won or drew against {listed(~losers)}. "
        "Judge more questions, or read the win rates."
    )
