import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.core.estimate import Estimate, Undefined
from workbench.core.intervals import design_effect, wilson


@pytest.mark.parametrize(
    ("hits", "n", "low", "high"),
    # Newcombe (1998), "Two-sided confidence intervals for the single proportion", table II.
    [(81, 263, 0.2553, 0.3662), (15, 148, 0.0624, 0.1605), (0, 20, 0, 0.1611), (1, 29, 0.0061, 0.1718)],
)
def test_wilson_matches_published_values(hits, n, low, high):
    estimate = wilson(hits, n)
    assert (estimate.low, estimate.high) == pytest.approx((low, high), abs=5e-5)


@given(st.integers(1, 10**7).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n))), st.floats(1, 50))
def test_wilson_holds_its_value_inside_the_unit_interval(counts, effect):
    estimate = wilson(*counts, design_effect=effect)
    assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1


def test_nothing_to_count_is_undefined_and_nan_is_never_an_estimate():
    assert wilson(0, 0, if_empty="Label some.") == Undefined("Label some.")
    with pytest.raises(ArithmeticError):
        Estimate(float("nan"), 0, 1, 1, "any")


def test_single_traces_have_no_design_effect_and_copies_count_once():
    assert design_effect([(1, 1), (0, 1), (1, 1)]) == 1
    assert design_effect([(5, 5), (0, 5)] * 20) == pytest.approx(5)


def test_allowing_for_groups_restores_coverage():
    rng = np.random.default_rng(0)
    plain = grouped = 0
    for _ in range(1000):
        hits = rng.binomial(8, rng.beta(1.6, 0.4, size=30)).tolist()
        naive = wilson(sum(hits), 240)
        wider = wilson(sum(hits), 240, design_effect=design_effect((k, 8) for k in hits))
        plain += naive.low <= 0.8 <= naive.high
        grouped += wider.low <= 0.8 <= wider.high
    assert plain < 800
    assert grouped >= 925


@pytest.mark.parametrize("groups", [4, 8, 20, 100])
def test_few_groups_widen_the_interval_as_students_t_does(groups):
    from scipy.stats import norm, t

    plain = (groups * 20 - 1) / (groups - 1) * 0.16
    expected = plain * (t.ppf(0.975, groups - 1) / norm.ppf(0.975)) ** 2
    assert design_effect([(6, 20), (14, 20)] * (groups // 2)) == pytest.approx(expected, rel=1e-9)


def test_two_groups_widen_it_by_students_t_with_one_degree_of_freedom():
    plain = 1999 * 0.02**2 / 0.5**2
    assert 1.959964 * (design_effect([(480, 1000), (520, 1000)]) / plain) ** 0.5 == pytest.approx(
        12.706, abs=1e-3
    )


def test_eight_conversations_still_give_an_interval_that_holds():
    rng = np.random.default_rng(0)
    held = 0
    for _ in range(2000):
        hits = rng.binomial(9, rng.beta(2.8, 1.2, size=8)).tolist()
        found = wilson(sum(hits), 72, design_effect=design_effect((k, 9) for k in hits))
        held += found.low <= 0.7 <= found.high
    assert held >= 0.94 * 2000
