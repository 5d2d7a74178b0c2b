import pytest

from benchmarks.planner import STARTS, audit_error, corrected_error
from workbench.calibration.confusion import Confusion
from workbench.calibration.draws import Share
from workbench.calibration.planning import Lever, cheapest, corrected_width, correction_options


@pytest.mark.parametrize("start", STARTS)
def test_predicted_widths_are_within_a_tenth_of_simulated_ones(start):
    assert abs(corrected_error(*start, (50, 300, 0), 60)) < 0.1
    assert abs(audit_error(*start, 160, 100)) < 0.1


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
