import random

import pytest

from benchmarks.tuning_claims import share_claimed, simulated_dev
from workbench.calibration.dev_halves import DevTrace, count, halves
from workbench.calibration.gain import paired_gain, rates_sum
from workbench.calibration.halving import most_spent, race, rounds
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict, Outcome, Verdict

FAIL, PASS = Verdict.FAIL, Verdict.PASS


@pytest.mark.parametrize("group_size", [1, 5])
def test_equal_candidates_seldom_pass_for_a_gain(group_size):
    assert share_claimed(200, group_size, runs=150) <= 0.10


def test_a_real_gain_is_found():
    assert share_claimed(400, lead=0.4, runs=30) >= 0.8


@pytest.mark.parametrize("failure_rate", [0.1, 0.5])
def test_halves_share_no_group_and_split_each_class(failure_rate):
    dev = simulated_dev(600, 3, failure_rate, random.Random(1))
    choosing, checking = halves(dev)
    assert sorted(item.trace.id for item in choosing + checking) == sorted(item.trace.id for item in dev)
    assert {item.group for item in choosing}.isdisjoint(item.group for item in checking)
    for label in Verdict:
        assert abs(count(choosing, label) - count(checking, label)) <= 3
    assert count(choosing[:24], FAIL) == 12


def test_more_labels_move_few_traces_from_choosing_to_checking():
    dev = simulated_dev(600, 1, 0.5, random.Random(1))
    chose = {item.trace.id for item in halves(dev[:400]).choosing}
    assert len(chose.intersection(item.trace.id for item in halves(dev).checking)) <= 20


def test_rounds_halve_the_candidates_and_end_on_every_trace():
    assert rounds(16, 320) == [(16, 40), (8, 80), (4, 160), (2, 320)]
    assert rounds(2, 320) == [(2, 320)]
    assert rounds(5, 10) == [(5, 10), (3, 10), (2, 10)]


@pytest.mark.parametrize("candidates", [1, 2, 3, 9, 16])
def test_a_race_finds_the_best_at_the_quoted_price(candidates):
    judged = {}

    def score(candidate, size):
        judged[candidate] = size
        return candidate

    assert race(range(candidates), 300, score) == candidates - 1
    assert sum(size * (at + 1) for at, size in judged.items()) == most_spent(range(1, candidates + 1), 300)
    assert race(range(candidates), 300, lambda *_: 1) == 0


def test_a_leader_is_not_dropped_on_a_few_traces():
    def score(candidate, size):
        """The first is the worst on a few traces, and the best on all."""
        return -candidate if size == 300 else candidate

    assert race(range(4), 300, score) == 2
    assert race(range(4), 300, score, keep_first=True) == 0


def test_the_gain_by_hand():
    """Of 50 failures 20 are fixed, and of 50 passes 5 break. Each class adds n p q / n^2 + 1 / 51^2."""
    traces = [DevTrace(Trace(str(n), "", ""), FAIL if n < 50 else PASS, str(n)) for n in range(100)]
    old = [Outcome(PASS)] * 100
    new = [Outcome(FAIL if n < 20 or n >= 95 else PASS) for n in range(100)]
    gain = paired_gain(traces, old, new)
    margin = 2.0096 * ((0.24 + 0.09) / 49 + 2 / 51**2) ** 0.5
    assert (gain.value, gain.low, gain.high) == pytest.approx(
        (0.3, 15 / 51 - margin, 15 / 51 + margin), abs=1e-4
    )


def test_no_verdict_is_wrong_but_an_outage_is_no_gain():
    traces = simulated_dev(40, 1, 0.5, random.Random(1))
    right = [Outcome(item.label) for item in traces]
    too_long, failed = ([Outcome(NoVerdict(cause))] * 40 for cause in (Cause.TOO_LONG, Cause.ERROR))
    assert (rates_sum(traces, right), rates_sum(traces, too_long)) == (2, 0)
    assert paired_gain(traces, too_long, right).value == 2
    assert paired_gain(traces, failed, right).value == 0
