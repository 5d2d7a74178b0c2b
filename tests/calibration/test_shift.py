from collections import Counter

import numpy as np
import pytest

from benchmarks.real_audits import read_nq301, shift_checks
from workbench.calibration.confusion import Confusion
from workbench.calibration.draws import Share
from workbench.calibration.shift import impossible_rate, new_systems


@pytest.mark.parametrize(
    ("in_test", "in_batch", "found"),
    [
        ({"old": 100}, {"new": 200}, [("new", 1)]),
        ({"old": 100}, {"old": 800, "new": 150, "newer": 50}, [("new", 0.2)]),
        ({"old": 100}, {"old": 950, "new": 50}, []),
        ({"old": 90, "other": 10}, {"other": 200}, []),
        ({"old": 100}, {"": 200}, []),
        ({"": 100}, {"new": 200}, []),
        ({"old": 5}, {"old": 80, "new": 20}, []),
        ({f"shop {n}": 1 for n in range(100)}, {f"shop {n}": 1 for n in range(90, 300)}, []),
    ],
)
def test_a_new_system_is_a_sign_unless_chance_explains_it(in_test, in_batch, found):
    assert [(sign.value, sign.found) for sign in new_systems(Counter(in_test), Counter(in_batch))] == found


@pytest.mark.parametrize(("passed", "limits"), [(1990, ["most"]), (1860, []), (1700, []), (10, ["least"])])
def test_a_rate_that_the_judge_cannot_produce(passed, limits):
    assert [sign.value for sign in impossible_rate(Confusion(27, 3, 46, 4), Share(passed, 2000))] == limits


@pytest.mark.parametrize("named", [True, False])
def test_real_batches_that_are_drawn_like_test_keep_their_headline(shared, named):
    _, alike = shift_checks(read_nq301(shared / "data")[1], 3, named=named)
    assert np.mean(alike[:, 0]) <= 0.06
