import numpy as np
import pytest

from workbench.calibration.paired import paired_test


@pytest.mark.parametrize(("fixed", "broke", "p"), [(0, 0, 1), (3, 3, 1), (6, 0, 2 / 64), (2, 10, 158 / 4096)])
def test_it_is_mcnemars_exact_test_for_independent_traces(fixed, broke, p):
    assert paired_test(range(fixed), range(100, 100 + broke)).p_value == pytest.approx(p)


def test_one_group_counts_once():
    assert paired_test(["one"] * 20, []).p_value == 1


def test_noise_is_rarely_called_a_difference_even_in_groups():
    rng = np.random.default_rng(0)

    def chance_result():
        sizes, gains = rng.integers(1, 7, 25), rng.random(25) < 0.5
        return paired_test(*(np.repeat(np.arange(25), sizes * side) for side in (gains, ~gains)))

    assert 0.02 < np.mean([chance_result().more_than_noise for _ in range(1000)]) < 0.06
