import numpy as np
import pytest

from benchmarks.real_audits import read_nq301, shift_checks
from workbench import Estimate, Trace
from workbench.calibration.confusion import Confusion
from workbench.calibration.draws import Share
from workbench.calibration.shift import Aspect, Profile, impossible_rate, signs_of_shift

GOOD, BAD = (
    "Here is our policy on that.",
    "Sure, I promise you a full refund right away, with no questions asked.",
)


def profile(*parts, question="Can I return it?", model="old", groups=None):
    """From (answer, count) pairs."""
    answers = [answer for answer, n in parts for _ in range(n)]
    traces = [Trace(str(at), question, answer, model=model) for at, answer in enumerate(answers)]
    return Profile.of([(trace, str(at % (groups or len(traces)))) for at, trace in enumerate(traces)])


def aspects(batch):
    corrected = Estimate(0.95, 0.9, 1, 1000, "")
    return [sign.aspect for sign in signs_of_shift(profile((BAD, 50)), profile((GOOD, 50)), batch, corrected)]


def test_a_test_split_rich_in_failures_is_no_shift():
    assert aspects(profile((GOOD, 950), (BAD, 50))) == []


def test_a_small_difference_is_no_shift_however_large_the_batch():
    assert aspects(profile((GOOD, 8500), ("Hola", 1000), (BAD, 500))) == []


@pytest.mark.parametrize(
    ("batch", "expected"),
    [
        (profile((GOOD, 200), model="new"), [Aspect.SYSTEM]),
        (profile((GOOD, 200), model=""), []),
        (profile(((GOOD + " ") * 9, 200)), [Aspect.LENGTH]),
        (profile((GOOD + " 1234567", 200)), []),
        (profile(("Voici donc notre politique.", 200)), [Aspect.WORDING]),
        (profile((GOOD.replace("policy", "rule"), 200), question="May I return it?"), []),
        (profile((GOOD, 100), (f"Well, {GOOD}", 100)), [Aspect.WORDING]),
        (profile((GOOD, 200), question="Where is my parcel?"), [Aspect.QUESTIONS]),
        (profile((GOOD, 200), question="Can I return it? order-77 1234"), []),
    ],
)
def test_each_aspect(batch, expected):
    assert aspects(batch) == expected


def test_two_conversations_are_too_few_to_tell():
    assert aspects(profile((GOOD, 140), ((GOOD + " ") * 9, 60))) == [Aspect.LENGTH]
    assert aspects(profile((GOOD, 140), ((GOOD + " ") * 9, 60), groups=2)) == []


@pytest.mark.parametrize(("passed", "limits"), [(1990, ["most"]), (1860, []), (1700, []), (10, ["least"])])
def test_a_rate_that_the_judge_cannot_produce(passed, limits):
    assert [sign.value for sign in impossible_rate(Confusion(27, 3, 46, 4), Share(passed, 2000))] == limits


def test_hits_and_false_alarms_on_real_systems(shared):
    shifted, alike = shift_checks(read_nq301(shared / "data")[1], 3, named=True)
    assert np.mean(shifted[:, 0]) == 1
    assert np.mean(alike[:, 0]) <= 0.06
