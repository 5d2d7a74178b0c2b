import numpy as np
import pytest
from scipy import stats

from workbench.core.estimate import Undefined
from workbench.core.means import bounded_mean
from workbench.core.verdicts import Cause
from workbench.scoring.correlation import correlation
from workbench.scoring.scale import Scale
from workbench.scoring.summary import Observation, summarise


def mean(values, groups=()):
    return bounded_mean(values, 1, 5, groups, if_empty="None.")


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def test_two_valued_scores_get_the_jeffreys_interval():
    found = bounded_mean([1] * 7 + [0] * 13, 0, 1, if_empty="")
    assert [found.low, found.high] == pytest.approx(stats.beta(7.5, 13.5).ppf([0.025, 0.975]))


def test_equal_scores_leave_room_for_doubt():
    assert mean([5] * 10).low < 4.5
    assert mean([5] * 10).high == 5


@pytest.mark.parametrize("n", [8, 30, 300])
@pytest.mark.parametrize("shares", [[0.2] * 5, [0.03, 0.02, 0.05, 0.1, 0.8], [0.5, 0, 0, 0, 0.5]])
def test_the_mean_interval_covers(n, shares):
    draws = np.random.default_rng(0).choice(np.arange(1, 6), (1000, n), p=shares)
    truth = np.dot(shares, np.arange(1, 6))
    assert np.mean([covers(mean(row), truth) for row in draws]) >= 0.92


def test_the_mean_interval_covers_when_groups_score_alike():
    draws = np.random.default_rng(0).integers(1, 6, (500, 25)).repeat(8, axis=1)
    groups = [str(i // 8) for i in range(200)]
    assert np.mean([covers(mean(row, groups), 3) for row in draws]) >= 0.92


@pytest.mark.parametrize("rho", [0.1, 0.8])
def test_the_correlation_intervals_cover_on_rounded_ratings(rho):
    random = np.random.default_rng(0)

    def sample(n):
        x, y = random.multivariate_normal([3, 3], [[1, rho], [rho, 1]], n).T
        return correlation(x.round().clip(1, 5), y.round().clip(1, 5))

    truth, found = sample(100_000), [sample(60) for _ in range(400)]
    for name in ("pearson", "spearman", "kendall", "rmse"):
        coverage = np.mean([covers(getattr(each, name), getattr(truth, name).value) for each in found])
        assert 0.91 <= coverage <= 0.995, name


def test_a_correlation_that_does_not_exist_gives_its_reason():
    assert "all the same" in correlation([3] * 6, [1, 2, 3, 4, 5, 1]).pearson.reason
    assert isinstance(correlation([], []).rmse, Undefined)
    perfect = correlation(range(6), range(6))
    assert (perfect.rmse.value, perfect.spearman.value) == (0, 1)
    assert perfect.spearman.low < 0.9


def test_no_score_is_counted_beside_every_figure_and_never_averaged():
    observations = [
        Observation(4, categories=("a",), rating=4),
        Observation(2, categories=("a", "b")),
        Observation(Cause.REFUSED, categories=("b",), rating=1),
        Observation(Cause.UNPARSED, categories=("c",)),
    ]
    found = summarise("s", Scale(1, 5), observations, "topic")
    assert (found.scored, found.no_score) == (2, 2)
    assert "2 of 4 traces have no score" in found.mean.reason
    assert found.categories["a"].mean.value == 3
    assert [(each.scored, each.no_score) for each in found.categories.values()] == [(2, 0), (1, 1), (0, 1)]
    assert isinstance(found.categories["c"].mean, Undefined)
    assert (found.experts.n, found.experts.no_score) == (1, 1)


@pytest.mark.parametrize("missing", [Cause.UNPARSED, Cause.NO_ANSWER, Cause.ERROR, None])
def test_a_few_traces_without_a_score_stretch_the_interval_to_the_ends_of_the_scale(missing):
    scores, groups = [4, 5] * 460, [str(at // 4) for at in range(1000)]
    observations = [
        Observation(*each) for each in zip(scores + [missing] * 80, [""] * 1000, groups, strict=True)
    ]
    found = summarise("s", Scale(1, 5), observations).mean
    assert (found.value, found.n) == (4.5, 920)
    assert found.low == pytest.approx(mean(scores + [1] * 80, groups).low)
    assert found.high >= mean(scores + [5] * 80, groups).high


@pytest.mark.parametrize(
    ("missing", "step"), [(Cause.UNPARSED, "--retry"), (Cause.ERROR, "resumes"), (None, "resumes")]
)
def test_many_traces_without_a_score_leave_a_reason_and_spare_the_other_categories(missing, step):
    sound = [Observation(1 + at % 5, categories=("en",), rating=1 + at % 5) for at in range(100)]
    broken = [Observation(5 if at < 3 else missing, categories=("de",), rating=1) for at in range(100)]
    found = summarise("s", Scale(1, 5), sound + broken, "language")
    for figure in (found.mean, found.categories["de"].mean, found.experts.spearman, found.experts.rmse):
        assert step in figure.reason
    assert found.categories["en"].mean == summarise("s", Scale(1, 5), sound).mean


def test_the_link_with_ratings_covers_scores_that_are_missing_where_the_scorer_is_wrong():
    ratings = [1 + at % 5 for at in range(200)]
    scores = [1 if at % 25 == 4 else rating for at, rating in enumerate(ratings)]
    seen = [
        Observation(score if score == rating else Cause.TRUNCATED, rating=rating)
        for score, rating in zip(scores, ratings, strict=True)
    ]
    found, truth = summarise("s", Scale(1, 5), seen).experts, correlation(scores, ratings)
    for name in ("pearson", "spearman", "kendall", "rmse"):
        assert covers(getattr(found, name), getattr(truth, name).value), name
