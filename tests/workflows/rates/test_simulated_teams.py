"""A few seeded runs of each world of `benchmarks.teams`, which holds many runs to the exact targets."""

from collections import Counter

import pytest

from benchmarks.teams.scoring import OWED_A_HEADLINE, play
from benchmarks.teams.worlds import WORLDS

RUNS, MOST_FAULTS = 6, 2


@pytest.mark.parametrize("world", WORLDS)
def test_the_headline_holds_its_truth_and_the_gate_stays_red(world):
    """At the targets' rates, a world would go past these counts less than once in a hundred seeds."""
    faults = Counter()
    for seed in range(RUNS):
        result = play(world, seed)
        faults["misses"] += result.misses
        faults["false gates"] += result.gate_passed or result.refuted
        faults["no headline"] += world in OWED_A_HEADLINE and not result.has_figure
        assert max(faults.values()) <= MOST_FAULTS, faults
        runs_left = RUNS - 1 - seed
        if max(faults.values()) + runs_left <= MOST_FAULTS:
            break  # whatever they gave, the test would pass
