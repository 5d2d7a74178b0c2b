"""The figures for a set of scores: overall, by category and against experts."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Statistic, Undefined
from workbench.core.means import Floats, effective_size
from workbench.core.verdicts import Cause
from workbench.scoring.correlation import Correlation, bounded_correlation
from workbench.scoring.mean import Moments, Unknown, mean_score
from workbench.scoring.scale import Scale

MAX_CATEGORIES = 200


class Observation(NamedTuple):
    score: float | Cause | None  # None is not scored yet
    label: str = ""
    group: str = ""
    categories: tuple[str, ...] = ()
    rating: float | None = None  # the experts'


@dataclass(frozen=True, slots=True)
class Mean:
    mean: Statistic
    scored: int
    no_score: int
    unscored: int  # not tried yet


@dataclass(frozen=True, slots=True)
class ScoreSummary:
    scorer: str
    scale: Scale
    mean: Statistic
    scored: int
    no_score: int
    causes: Mapping[Cause, int]  # of the traces with no score
    labels: Mapping[str, int]  # how often each was given, or was the likeliest
    by: str
    categories: Mapping[str, Mean]
    experts: Correlation | Undefined
    batch: str = ""
    sealed: int = 0  # test traces of a judge made of this scorer, which count in the overall figures only
    off_scale: int = 0  # experts' ratings that were left out
    unscored: int = 0  # not tried yet
    sampled: int = 0  # the sample's size
    sampled_from: int = 0  # the batch's size, where labels and categories come from a sample of it


def summarise(scorer: str, scale: Scale, observations: Sequence[Observation], by: str = "") -> ScoreSummary:
    overall = _mean(observations, scale)
    members = defaultdict(list)
    for trace in observations:
        for category in trace.categories:
            members[category].append(trace)
    if len(members) > MAX_CATEGORIES:
        raise WorkbenchError(
            f"The column {by!r} has {len(members):,} values. Choose one with at most {MAX_CATEGORIES}."
        )
    return ScoreSummary(
        scorer,
        scale,
        overall.mean,
        overall.scored,
        overall.no_score,
        causes=dict(Counter(trace.score for trace in observations if isinstance(trace.score, Cause))),
        labels=dict(Counter(trace.label for trace in observations if trace.label).most_common()),
        by=by,
        categories={name: _mean(members[name], scale) for name in sorted(members)},
        experts=_against_experts(observations, scale),
        unscored=overall.unscored,
    )


def design_effects(observations: Sequence[Observation], scale: Scale) -> tuple[float, float]:
    """What groups do to the mean of the known scores, and at worst with the rest at an end of the scale."""
    scores = _scores(observations)
    groups = [trace.group for trace in observations]

    def effect(values: Floats, their_groups: Sequence[str]) -> float:
        return len(values) / effective_size(values, their_groups) if len(values) else 1.0

    known = ~np.isnan(scores)
    in_known = effect(scores[known], list(compress(groups, known)))
    if known.all():
        return in_known, in_known
    return in_known, max(effect(np.nan_to_num(scores, nan=end), groups) for end in (scale.low, scale.high))


def _scores(observations: Sequence[Observation]) -> Floats:
    """NaN where there is none."""
    scores = [None if isinstance(trace.score, Cause) else trace.score for trace in observations]
    return np.array(scores, float)


def _unknown(observations: Sequence[Observation]) -> Unknown:
    pending = sum(trace.score is None or trace.score is Cause.ERROR for trace in observations)
    no_score = sum(
        isinstance(trace.score, Cause) and trace.score is not Cause.ERROR for trace in observations
    )
    return Unknown(no_score, pending)


def _mean(observations: Sequence[Observation], scale: Scale) -> Mean:
    scores = _scores(observations)
    scores = scores[~np.isnan(scores)]
    in_known, in_all = design_effects(observations, scale)
    known = Moments(0, 0, 0, 1)
    if len(scores):
        known = Moments(len(scores), float(scores.mean()), float(scores.var()), in_known)
    unscored = sum(trace.score is None for trace in observations)
    mean = mean_score(known, _unknown(observations), scale, in_all)
    return Mean(mean, known.n, len(observations) - known.n - unscored, unscored)


def _against_experts(observations: Sequence[Observation], scale: Scale) -> Correlation | Undefined:
    rated = [trace for trace in observations if trace.rating is not None]
    if not rated:
        return Undefined("No trace has an expert's rating. Name a column or a file that holds them.")
    ratings, unknown = np.array([trace.rating for trace in rated]), _unknown(rated)
    reason = unknown.reason(len(rated) - unknown.total, "rated traces")
    return bounded_correlation(_scores(rated), ratings, [trace.group for trace in rated], scale, reason)
