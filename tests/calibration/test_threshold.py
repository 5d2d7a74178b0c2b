from itertools import product

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from workbench import Undefined, Verdict, WorkbenchError
from workbench.calibration.threshold import Costs, RocPoint, area_under, cheapest, roc_curve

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
