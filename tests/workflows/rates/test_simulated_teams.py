"""A few seeded runs of each world of `benchmarks.teams`, which holds many runs to the exact targets."""

from collections import Counter

import pytest

from benchmarks.teams.scoring import OWED_A_HEADLINE, play
from benchmarks.teams.worlds import WORLDS

FEWEST_RUNS, RUNS, MOST_FAULTS = 3, 7, 2


@pytest.mark.parametrize("world", WORLDS)
def test_the_headline_holds_its_truth_and_the_gate_stays_red(world):
    """A world with a fault in its first runs gets more.

    That fails a world at the targets' rates 1.3% of the time, and one that errs in half its runs 73%.
    """
    faults = Counter()
    for runs in range(1, RUNS + 1):
        result = play(world, seed=runs - 1)
        faults["misses"] += result.misses
        faults["false gates"] += result.gate_passed or result.refuted
        faults["no headline"] += world in OWED_A_HEADLINE and not result.has_figure
        assert max(faults.values()) <= MOST_FAULTS, faults
        is_clean = runs == FEWEST_RUNS and not faults.total()
        cannot_fail = max(faults.values()) + RUNS - runs <= MOST_FAULTS
        if is_clean or cannot_fail:
            break
