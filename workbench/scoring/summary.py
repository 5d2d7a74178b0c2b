"""The figures for a set of scores: overall, by category and against experts."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Statistic, Undefined
from workbench.core.means import bounded_mean
from workbench.core.verdicts import Cause
from workbench.scoring.correlation import Correlation, correlation
from workbench.scoring.scale import Scale

MAX_CATEGORIES = 200


class Observation(NamedTuple):
    score: float | Cause
    label: str = ""
    group: str = ""
    categories: tuple[str, ...] = ()
    rating: float | None = None  # the experts'


@dataclass(frozen=True, slots=True)
class Mean:
    mean: Statistic
    scored: int
    no_score: int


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
    for each in observations:
        for category in each.categories:
            members[category].append(each)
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
        causes=dict(Counter(each.score for each in observations if isinstance(each.score, Cause))),
        labels=dict(Counter(each.label for each in observations if each.label).most_common()),
        by=by,
        categories={name: _mean(members[name], scale) for name in sorted(members)},
        experts=_against_experts(observations),
    )


def _mean(observations: Sequence[Observation], scale: Scale) -> Mean:
    scores = [each.score for each in observations if not isinstance(each.score, Cause)]
    groups = [each.group for each in observations if not isinstance(each.score, Cause)]
    mean = bounded_mean(scores, scale.low, scale.high, groups, if_empty="No trace has a score.")
    return Mean(mean, len(scores), len(observations) - len(scores))


def _against_experts(observations: Sequence[Observation]) -> Correlation | Undefined:
    rated = [each for each in observations if each.rating is not None]
    if not rated:
        return Undefined("No trace has an expert's rating. Name a column or a file that holds them.")
    scores, ratings, groups = [], [], []
    for score, _, group, _, rating in rated:
        if rating is not None and not isinstance(score, Cause):
            scores.append(score)
            ratings.append(rating)
            groups.append(group)
    return correlation(scores, ratings, groups, no_score=len(rated) - len(scores))
