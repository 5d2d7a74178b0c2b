from itertools import product
from random import Random

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from workbench import Undefined, Verdict, WorkbenchError
from workbench.calibration.threshold import (
    Costs,
    RocPoint,
    area_under,
    cheapest,
    is_lower_better,
    roc_curve,
    roc_curve_of_scores,
)
from workbench.judges.thresholds import Threshold

PROBABILITIES = st.lists(st.floats(0, 1) | st.just(0.5), min_size=1, max_size=12)


def curve_of(failing, passing):
    return roc_curve([(Verdict.FAIL, p) for p in failing] + [(Verdict.PASS, p) for p in passing])


@given(PROBABILITIES, PROBABILITIES)
def test_each_threshold_gives_its_rates_and_the_area_is_the_rank_statistic(failing, passing):
    assume(len({*failing, *passing}) > 1)
    curve = curve_of(failing, passing)
    for point in curve:
        assert point.tpr == pytest.approx(sum(p >= point.threshold for p in failing) / len(failing))
        assert point.tnr == pytest.approx(sum(p < point.threshold for p in passing) / len(passing))
    wins = [(f > p) + (f == p) / 2 for f, p in product(failing, passing)]
    assert area_under(curve) == pytest.approx(sum(wins) / len(wins))


def test_costs_and_the_failure_rate_move_the_threshold():
    curve = curve_of([0.3, 0.7, 0.9, 0.9], [0.1, 0.1, 0.5, 0.5])
    assert cheapest(curve, Costs()) == RocPoint(0.6, 0.75, 1)
    assert cheapest(curve, Costs(miss=5)) == RocPoint(0.2, 1, 0.5)
    assert cheapest(curve, Costs(miss=5, failure_rate=0.05)).threshold == 0.6


def test_what_has_no_curve():
    assert isinstance(curve_of([0.2], []), Undefined)
    assert isinstance(curve_of([0.2], [0.2]), Undefined)


@pytest.mark.parametrize("costs", [(0, 1), (1, float("nan")), (1, 1, 5)])
def test_bad_costs(costs):
    with pytest.raises(WorkbenchError):
        Costs(*costs)


SCORES = st.lists(st.floats(-1e6, 1e6) | st.sampled_from([0.3, 0.1 + 0.2, 0.0]), min_size=1, max_size=12)


@given(SCORES, SCORES, st.booleans())
def test_each_threshold_on_scores_gives_its_rates(failing, passing, lower_is_better):
    assume(len({*failing, *passing}) > 1)
    scored = [(Verdict.FAIL, score) for score in failing] + [(Verdict.PASS, score) for score in passing]
    for point in roc_curve_of_scores(scored, lower_is_better=lower_is_better):
        passes = Threshold("pass_up_to" if lower_is_better else "pass_from", point.threshold).passes
        assert point.tpr == pytest.approx(1 - sum(map(passes, failing)) / len(failing))
        assert point.tnr == pytest.approx(sum(map(passes, passing)) / len(passing))


def test_scores_are_turned_round_where_scipys_mann_whitney_test_says_so():
    from scipy.stats import mannwhitneyu

    random, turned = Random(0), 0
    for _ in range(100):
        failing, passing = [random.randint(2, 5) for _ in range(9)], [random.randint(1, 5) for _ in range(14)]
        scored = [(Verdict.FAIL, score) for score in failing] + [(Verdict.PASS, score) for score in passing]
        test = mannwhitneyu(
            failing, passing, alternative="greater", use_continuity=False, method="asymptotic"
        )
        assert is_lower_better(scored, presumed=False) == (test.pvalue < 0.05)
        turned += test.pvalue < 0.05
    assert 10 < turned < 90
