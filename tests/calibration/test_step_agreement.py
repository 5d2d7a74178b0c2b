import pytest
from scipy.stats import binomtest

from workbench import NoVerdict, Undefined, Verdict
from workbench.calibration.step_agreement import MarkedFailure, step_agreement
from workbench.core.verdicts import Cause, Outcome

SAME, OTHER = Outcome(Verdict.FAIL, step=5), Outcome(Verdict.FAIL, step=3)
UNNAMED, MISSED = Outcome(Verdict.FAIL), Outcome(Verdict.PASS)
TOO_LONG = Outcome(NoVerdict(Cause.TOO_LONG))


def agreement(outcomes):
    return step_agreement([MarkedFailure(5, outcome, group) for group, outcome in enumerate(outcomes)])


def wilson(hits, n):
    return binomtest(hits, n).proportion_ci(method="wilson")


def test_a_missed_failure_counts_against_it_and_no_verdict_widens_it():
    result = agreement([SAME] * 20 + [OTHER] * 5 + [UNNAMED] * 3 + [MISSED] * 12 + [TOO_LONG] * 2)
    assert (result.same_step, result.other_step, result.no_step, result.missed) == (20, 5, 3, 12)
    assert (result.rate.value, result.rate.n, result.no_verdict) == (0.5, 40, 2)
    assert (result.rate.low, result.rate.high) == pytest.approx((wilson(20, 42).low, wilson(22, 42).high))


@pytest.mark.parametrize("outcomes", [[], [UNNAMED, MISSED], [SAME] + [TOO_LONG] * 30])
def test_without_steps_to_compare_there_is_no_figure(outcomes):
    assert isinstance(agreement(outcomes).rate, Undefined)
