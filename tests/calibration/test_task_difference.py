from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.stats import binomtest

from workbench.calibration.confusion import Confusion
from workbench.calibration.task_counts import Unit
from workbench.calibration.task_difference import paired_change

FAULTLESS = Confusion(10**6, 0, 10**6, 0)


def change(test, broke, fixed, same, trials=1):
    counts = {
        Unit(trials, trials, -trials): broke,
        Unit(trials, trials, trials): fixed,
        Unit(trials, trials): same,
    }
    units = +Counter(counts)
    return paired_change(test, units, units)


@pytest.mark.parametrize(("broke", "fixed"), list(product((4, 7, 12, 20), (0, 2, 8))))
def test_with_a_faultless_judge_it_finds_a_drop_where_mcnemars_exact_test_does(broke, fixed):
    p_value = binomtest(broke, broke + fixed, alternative="greater").pvalue
    assert (change(FAULTLESS, broke, fixed, 70).high < 0) == (p_value < 0.025)


@pytest.mark.parametrize(("broke", "tasks"), [(0, 4), (0, 100), (12, 100)])
def test_with_none_fixed_the_low_end_is_clopper_and_pearsons(broke, tasks):
    exact = binomtest(broke, tasks).proportion_ci().high
    assert change(FAULTLESS, broke, 0, tasks - broke).low == pytest.approx(-exact, rel=0.03)


def test_trials_that_always_agree_add_nothing():
    once, often = (change(FAULTLESS, 6, 2, 40, trials) for trials in (1, 50))
    assert (often.value, often.low, often.high) == pytest.approx((once.value, once.low, once.high))


def test_identical_answers_are_sure_however_weak_the_judge():
    units = Counter({Unit(1): 100})
    weak = Confusion(20, 10, 35, 15)
    assert paired_change(weak, units, units).low == pytest.approx(-0.036, abs=0.002)
    assert change(weak, 0, 0, 100).low < -0.1


@pytest.mark.parametrize(("tasks", "tpr", "tnr"), [(40, 0.97, 0.98), (2000, 0.75, 0.85)])
def test_the_interval_holds_the_true_drop(tasks, tpr, tnr):
    rng, misses = np.random.default_rng(0), 0
    for _ in range(150):
        caught, confirmed = rng.binomial(60, tpr), rng.binomial(80, tnr)
        kinds = rng.choice(4, tasks, p=[0.12, 0.02, 0.68, 0.18])  # broke, fixed, good in both, bad in both
        goods = np.isin(kinds, [0, 2]), np.isin(kinds, [1, 2])
        before, after = (rng.random(tasks) < np.where(good, tnr, 1 - tpr) for good in goods)
        counts = (before & ~after).sum(), (after & ~before).sum(), (before == after).sum()
        result = change(Confusion(caught, 60 - caught, confirmed, 80 - confirmed), *counts)
        misses += not result.low <= -0.1 <= result.high
    assert misses <= 9
