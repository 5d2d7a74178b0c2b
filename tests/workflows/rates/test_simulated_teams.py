"""A few seeded runs of each world of `benchmarks.teams`, which holds many runs to the exact targets."""

import pytest

from benchmarks.teams.scoring import OWED_A_HEADLINE, play
from benchmarks.teams.worlds import WORLDS

RUNS = 6


@pytest.mark.parametrize("world", WORLDS)
def test_the_headline_holds_its_truth_and_the_gate_stays_red(world):
    """At the targets' rates, a world would go past these counts less than once in a hundred seeds."""
    results = [play(world, seed) for seed in range(RUNS)]
    assert sum(each.misses for each in results) <= 2
    assert sum(each.gate_passed or each.refuted for each in results) <= 2
    if world in OWED_A_HEADLINE:
        assert sum(each.has_figure for each in results) >= RUNS - 2
