import inspect

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.correction import SETTINGS, as_lists, coverage_and_width
from benchmarks.planner import called_different
from workbench import Undefined, estimate_success_rate
from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import corrected_pass_rate, difference_draws
from workbench.calibration.draws import Share
from workbench.core.plain import with_interval

TEST, BATCH = Confusion(27, 3, 46, 4), Share(1700, 2000)


@pytest.mark.parametrize(("caught", "expected"), [(27, 0.914634), (24, 0.902778)])
def test_reference_values(caught, expected):
    rate = corrected_pass_rate(Confusion(caught, 30 - caught, 46, 4), BATCH)
    assert rate.value == pytest.approx(expected, abs=1e-6)
    assert estimate_success_rate(*as_lists(caught, 30, 46, 50, 1700, 2000)) == (
        rate.value,
        rate.low,
        rate.high,
    )


def test_coverage_and_width_in_the_36_settings():
    coverage, width = np.transpose([coverage_and_width(setting, 150, 500) for setting in SETTINGS])
    assert coverage.mean() >= 0.935
    assert coverage.min() >= 0.88  # 150 repeats are good to 2 points; the benchmark holds each to 92%
    assert width.mean() <= 0.215


def test_each_source_of_error_widens_the_interval():
    def width(test=(350, 150, 800, 200), batch=(1100, 2000), effects=(1, 1, 1)):
        return corrected_pass_rate(Confusion(*test, 0, *effects[:2]), Share(*batch, effects[2])).width

    wider = [width(test=(35, 15, 800, 200)), width(test=(350, 150, 40, 10)), width(batch=(55, 100))]
    wider += [width(effects=effects) for effects in ((5, 1, 1), (1, 5, 1), (1, 1, 5))]
    assert min(wider) > 1.2 * width()


@pytest.mark.parametrize("counts", [(15, 15, 25, 25), (3, 27, 4, 46), (17, 13, 28, 22), (2, 0, 1, 1)])
def test_a_judge_not_shown_to_beat_chance_gets_a_reason(counts):
    assert "not shown to beat chance" in corrected_pass_rate(Confusion(*counts), BATCH).reason


def test_nothing_to_count_is_undefined():
    assert isinstance(corrected_pass_rate(TEST, Share(0, 0)), Undefined)
    assert isinstance(corrected_pass_rate(Confusion(0, 0, 46, 4), BATCH), Undefined)


def test_a_clipped_rate_is_a_bound_that_is_wider_by_the_excess():
    rate = corrected_pass_rate(Confusion(90, 10, 80, 20), Share(2000, 2000))
    assert (rate.value, rate.high) == (1, 1)
    assert rate.low == pytest.approx(1 - 0.286, abs=0.005)
    assert "128.6%" in rate.note
    assert with_interval(rate) == f"at least {rate.low:.1%}"
    mirrored = corrected_pass_rate(Confusion(80, 20, 90, 10), Share(0, 2000))
    assert (mirrored.value, mirrored.high) == (0, pytest.approx(1 - rate.low))
    assert with_interval(mirrored).startswith("at most")


@given(st.integers(6, 10), st.integers(6, 10), st.integers(0, 20))
def test_the_interval_holds_the_estimate(caught, confirmed, passed):
    value, low, high = estimate_success_rate(*as_lists(caught, 10, confirmed, 10, passed, 20), 200)
    assert 0 <= low <= value <= high <= 1
    assert low < high


def test_it_takes_judgys_calls():
    names = ["test_labels", "test_preds", "unlabeled_preds", "bootstrap_iterations", "confidence_level"]
    assert list(inspect.signature(estimate_success_rate).parameters) == names
    assert estimate_success_rate([1, 1, 0, 0, 1, 0], [1, 0, 0, 1, 1, 0], [1, 1, 0, 1, 0]) == pytest.approx(
        (0.8, 0, 1)
    )
    lists = as_lists(27, 30, 46, 50, 1200, 2000)
    _, low, high = usual = estimate_success_rate(*lists)
    assert estimate_success_rate(*(each.astype(bool) for each in lists)) == usual
    _, inner_low, inner_high = estimate_success_rate(*lists, confidence_level=0.5)
    assert low < inner_low < inner_high < high


@pytest.mark.parametrize(
    "bad", [[0.5, 1], [2, 0], [-1, 1], [None, 1], [np.nan, 1], ["pass", "fail"], [[0, 1]], [], 1]
)
@pytest.mark.parametrize("place", range(3))
def test_it_refuses_what_is_not_0_or_1(bad, place):
    arguments = [[0, 1]] * 3
    arguments[place] = bad
    with pytest.raises(ValueError, match=r"only 0 and 1|empty"):
        estimate_success_rate(*arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1], [0, 1, 1], [1]), "same length"),
        (([1, 1], [0, 1], [1]), "both positive and negative"),
        (([0, 1], [1, 1], [1]), "too low"),
        (([0, 1], [0, 1], [1], 0), "bootstrap_iterations"),
        (([0, 1], [0, 1], [1], 100, 95), "confidence_level"),
    ],
)
def test_it_refuses_what_judgy_refuses(arguments, message):
    with pytest.raises(ValueError, match=message):
        estimate_success_rate(*arguments)


def test_shared_calibration_finds_a_drop_that_overlapping_intervals_hide():
    later = Share(1620, 2000)
    assert corrected_pass_rate(TEST, later).high > corrected_pass_rate(TEST, BATCH).value
    low, high = difference_draws(TEST, later, BATCH).ends()
    assert low < -0.04 / 0.82 < high < 0


@pytest.mark.parametrize("setting", [(0.85, (2000, 2000)), (0.97, (100, 100))])
def test_equal_batches_are_seldom_called_different(setting):
    assert 0.005 < called_different(*setting, 500) <= 0.06
