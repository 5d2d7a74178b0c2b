import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.audit_coverage import MANY_STRATA, coverage_of_strata
from benchmarks.audit_width import BATCH, LABELS, STANDARD, simulated_audits
from benchmarks.real_audits import audit_coverage, read_nq301
from workbench import Undefined, WorkbenchError, audited_pass_rate, plan_audit

STRATA = st.lists(st.tuples(st.integers(0, 300), st.floats(0, 1)), min_size=1, max_size=6)


@given(STRATA, st.integers(0, 600))
def test_a_plan_spends_the_budget_and_only_grows_with_it(strata, budget):
    sizes, rates = np.transpose(strata)
    plan = np.array(plan_audit(sizes, rates, budget))
    assert plan.sum() == min(budget, sizes.sum())
    assert (plan <= sizes).all()
    assert (plan >= np.minimum(sizes, min(5, budget // len(sizes)))).all()
    assert (plan <= plan_audit(sizes, rates, budget + 7)).all()


def test_a_large_plan_is_neymans():
    spread = np.array([80_000 * 0.3, 20_000 * 0.5])
    assert plan_audit([80_000, 20_000], [0.1, 0.5], 3400) == pytest.approx(
        3400 * spread / spread.sum(), abs=5
    )


def test_a_stratum_expected_to_be_pure_is_still_sampled_well():
    assert plan_audit([17_000, 3000], [0, 0.5], 160)[0] > 60


def test_the_rate_is_the_size_weighted_mean():
    rate = audited_pass_rate(np.array([17_000, 3000, 0]), (100, 60, 0), [1, 30, 0])
    assert (rate.value, rate.n) == (pytest.approx(1 - 0.85 * 0.01 - 0.15 * 0.5), 160)
    assert rate == audited_pass_rate([17_000, 3000, 0], [100, 60, 0], [1, 30, 0])


def test_one_stratum_gives_the_mid_p_interval():
    rate = audited_pass_rate([10**6], [20], [0])
    assert (rate.low, rate.high) == pytest.approx((0.05 ** (1 / 20), 1), abs=0.004)


def test_a_census_keeps_the_width_of_the_process():
    rate = audited_pass_rate([80, 20], [80, 20], [2, 18])
    assert rate.value == pytest.approx(0.8)
    assert 0.14 < rate.width < 0.18


def test_missing_labels_count_both_ways():
    whole = audited_pass_rate([900, 100], [80, 40], [4, 20])
    gaps = audited_pass_rate([900, 100], [80, 40], [4, 20], drawn=[100, 40])
    assert gaps.low < 1 - 0.9 * 0.24 - 0.05 < whole.low
    assert gaps.high > whole.high
    unseen = audited_pass_rate([900, 100, 1000], [80, 40, 0], [4, 20, 0])
    assert unseen.low < 0.46
    assert unseen.high > whole.high
    assert isinstance(audited_pass_rate([900, 100], [0, 0], [0, 0]), Undefined)


@pytest.mark.parametrize(
    "call",
    [
        lambda: plan_audit([], [], 10),
        lambda: plan_audit([10, 10], [0.1], 10),
        lambda: plan_audit([10, -1], [0.1, 0.1], 10),
        lambda: plan_audit([10], [10], 10),
        lambda: plan_audit([10], [np.nan], 10),
        lambda: plan_audit([10], [0.1], -1),
        lambda: plan_audit([10], [0.1], 2.5),
        lambda: audited_pass_rate([10], [11], [0]),
        lambda: audited_pass_rate([10], [5], [6]),
        lambda: audited_pass_rate([10], [5], ["some"]),
        lambda: audited_pass_rate([10, 10], [5], [1]),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(WorkbenchError):
        call()


def test_it_is_half_as_wide_as_judgys():
    widths = np.array([simulated_audits(*setting, BATCH, LABELS, 200)[0] for setting in STANDARD])
    judgy, ppi = np.array([0.111, 0.112, 0.229]), np.array([0.065, 0.059, 0.106])  # as the benchmark measures
    assert np.mean(judgy / widths) >= 2
    assert (widths < ppi).all()


@pytest.mark.parametrize("setting", [(0.99, (0.8, 0.9), BATCH, 160), (0.8, (0.55, 0.6), 100, 40)])
def test_coverage_with_rare_failures_and_with_a_weak_judge_on_a_small_batch(setting):
    assert simulated_audits(*setting, 300, 2000)[1:].min() >= 0.92


@pytest.mark.parametrize("name", ["20 strata of 5 labels", "30 strata of 2 labels"])
def test_coverage_with_few_labels_in_each_of_many_strata(name):
    assert coverage_of_strata(*MANY_STRATA[name], 200) >= 0.92


def test_many_pure_strata_do_not_bias_the_interval():
    assert audited_pass_rate([1000] * 12, [10] * 12, [0] * 12).high == 1


def test_coverage_of_real_systems(shared):
    coverage = audit_coverage(read_nq301(shared / "data")[1], 25)
    assert len(coverage) == 12
    assert np.mean(list(coverage.values())) >= 0.92
