import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.planner import STARTS, audit_error, corrected_error, sampled_audit_errors
from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import outlook
from workbench.calibration.draws import Share
from workbench.calibration.planning import Lever, cheapest, corrected_width, correction_options


@pytest.mark.parametrize("start", STARTS)
def test_predicted_widths_are_within_a_tenth_of_simulated_ones(start):
    assert abs(corrected_error(*start, (50, 300, 0), 60)) < 0.1
    assert abs(audit_error(*start, 160, 100)) < 0.1


def test_a_rate_at_its_bound_is_not_forecast_from():
    assert outlook(*STARTS[0]) == pytest.approx((0.85, 0.9, 0.92, 1 - 0.914634), abs=1e-6)
    passing, tpr, tnr, failing = outlook(Confusion(26, 7, 50, 9), Share(270, 320))  # corrected: 99.4%
    assert failing == pytest.approx(0.064, abs=0.001)
    assert passing == pytest.approx((1 - failing) * tnr + failing * (1 - tpr))
    assert sampled_audit_errors(0.9, (0.8, 0.88), 60)[1] > -0.2


@given(st.tuples(*[st.integers(0, 60)] * 4), st.integers(0, 200), st.integers(0, 200))
def test_forecast_rates_are_never_0_or_1(cells, passed, flagged):
    assert all(0 < rate < 1 for rate in outlook(Confusion(*cells), Share(passed, passed + flagged)))


def test_an_option_is_just_enough_or_says_that_it_cannot_reach():
    test, batch = STARTS[0]
    options = {option.lever: option for option in correction_options(test, batch, 0.08, 0.085, 0.01)}
    passes = options[Lever.TEST_PASSES].more
    assert (
        corrected_width(test, batch, passes=passes)
        <= 0.08
        < corrected_width(test, batch, passes=passes * 3 // 4)
    )
    assert options[Lever.TEST_FAILURES].more is options[Lever.JUDGED_TRACES].more is None


def test_judging_more_is_cheapest_where_the_batch_is_small():
    options = correction_options(Confusion(450, 50, 920, 80), Share(40, 50), 0.12, 0.15, 0.01)
    assert cheapest(options) is Lever.JUDGED_TRACES
