from collections import Counter

import numpy as np
import pytest

from workbench.calibration.audited_change import LabelledPair, change_draws, known_change
from workbench.calibration.pair_strata import PairStratum, allocate_pairs
from workbench.calibration.strata import Mistakes
from workbench.core.verdicts import Verdict

PASS, FAIL = Verdict.PASS, Verdict.FAIL
WORSE, SAME, BETTER = (PASS, FAIL), (PASS, PASS), (FAIL, PASS)
BROKE, FIXED, BOTH_FLAGGED, BOTH_PASSED = list(PairStratum)[:4]
# By stratum: its pairs, and the shares of them that got worse and better.
WORLDS = {
    "a drop that the judge misses": {
        BROKE: (1000, 0.5, 0),
        FIXED: (1000, 0, 0.5),
        BOTH_PASSED: (18_000, 0.1, 0),
    },
    "two heavy strata": {BOTH_FLAGGED: (10_000, 0.12, 0), BOTH_PASSED: (10_000, 0.12, 0)},
    "a large drop in every stratum": dict.fromkeys(list(PairStratum)[:5], (4000, 0.7, 0)),
}


def single_tasks(sizes):
    return {((stratum, 1.0),): size for stratum, size in sizes.items()}


@pytest.mark.parametrize("pairs", [20, 80])
@pytest.mark.parametrize("world", WORLDS.values(), ids=WORLDS)
def test_a_true_drop_is_seldom_ruled_out(world, pairs):
    rng, sizes = np.random.default_rng(0), {stratum: size for stratum, (size, *_) in world.items()}
    truth = sum(size * (better - worse) for size, worse, better in world.values()) / sum(sizes.values())
    plan, ends = allocate_pairs(sizes, Mistakes(0.3, 0.03), pairs), []
    for _ in range(300):
        sample = Counter()
        for stratum, (_, worse, better) in world.items():
            counts = rng.multinomial(plan[stratum], [worse, 1 - worse - better, better])
            for labels, count in zip((WORSE, SAME, BETTER), counts, strict=True):
                sample[(LabelledPair(stratum, *labels),)] = count
        ends.append(change_draws(single_tasks(sizes), +sample, resamples=1000).ends())
    low, high = np.transpose(ends)
    assert np.mean(low > truth) <= 0.05
    assert np.mean((low <= truth) & (truth <= high)) >= 0.92


def test_with_every_pair_labelled_it_is_the_paired_interval():
    """60 worse and 30 better of 1,000 give -0.03 +- 1.96 sqrt((0.09 - 0.03^2) / 1000)."""
    makeups = single_tasks({BROKE: 100, PairStratum.IDENTICAL: 900})
    pairs = [LabelledPair(BROKE, *labels) for labels in [WORSE] * 60 + [BETTER] * 30 + [SAME] * 10]
    low, high = change_draws(makeups, Counter((pair,) for pair in pairs)).ends()
    assert known_change(makeups, pairs) == pytest.approx(-0.03)
    assert (low, high) == pytest.approx((-0.03 - 0.0185, -0.03 + 0.0185), abs=0.001)


def test_copies_of_each_task_add_nothing():
    def width(trials):
        tasks = {WORSE: 12, BETTER: 4, SAME: 84}
        sample = {(LabelledPair(BOTH_PASSED, *labels),) * trials: count for labels, count in tasks.items()}
        low, high = change_draws({((BOTH_PASSED, float(trials)),): 100}, sample).ends()
        return high - low

    assert width(5) == pytest.approx(width(1))


@pytest.mark.parametrize(
    ("before", "after", "ends"),
    [
        (PASS, None, (-1, 0)),
        (FAIL, None, (0, 1)),
        (None, PASS, (0, 1)),
        (None, FAIL, (-1, 0)),
        (None, None, (-1, 1)),
    ],
)
def test_a_missing_label_could_be_either(before, after, ends):
    pair = LabelledPair(BROKE, before, after)
    assert (pair.least, pair.most) == ends
