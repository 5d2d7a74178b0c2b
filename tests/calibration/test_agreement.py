from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.calibration.agreement import (
    PairCounts,
    cohen_kappa,
    fleiss_kappa,
    grouping_effect,
    krippendorff_alpha,
)
from workbench.core.estimate import Estimate, Undefined

panels = st.lists(st.lists(st.booleans(), min_size=1, max_size=5), max_size=12)


def tallied(units):
    return Counter((len(unit) - sum(unit), sum(unit)) for unit in units)


def test_cohens_kappa_by_hand():
    # Observed 0.7; chance 0.5 * 0.6 + 0.5 * 0.4.
    assert cohen_kappa(PairCounts(20, 10, 5, 15)).value == pytest.approx(0.4)


@given(panels)
def test_alpha_follows_its_definition_over_pairs_of_votes(units):
    shared = [unit for unit in units if len(unit) > 1]
    votes = [vote for unit in shared for vote in unit]
    alpha = krippendorff_alpha(tallied(units))
    if len(set(votes)) < 2:
        assert isinstance(alpha, Undefined)
        return
    observed = sum(a != b and 1 / (len(unit) - 1) for unit in shared for a, b in permutations(unit, 2))
    expected = np.mean([a != b for a, b in permutations(votes, 2)])
    assert alpha.value == pytest.approx(1 - observed / len(votes) / expected)
    assert alpha.low <= alpha.value <= alpha.high <= 1
    assert alpha.n == len(shared)


def test_fleiss_kappa_counts_only_complete_panels():
    # Mean agreement 5/6, chance 74/144.
    kappa = fleiss_kappa({(3, 0): 2, (0, 3): 1, (1, 2): 1, (1, 1): 50}, 3)
    assert (kappa.value, kappa.n) == (pytest.approx((5 / 6 - 74 / 144) / (70 / 144)), 4)


def test_fleiss_kappa_is_not_made_perfect_by_tie_breakers():
    assert isinstance(fleiss_kappa({(2, 0): 40, (0, 2): 40, (2, 1): 20}, 2), Undefined)


@pytest.mark.parametrize("counts", [(0, 0, 0, 0), (9, 0, 0, 0), (0, 0, 0, 9)])
def test_kappa_is_undefined_without_both_classes(counts):
    assert isinstance(cohen_kappa(PairCounts(*counts)), Undefined)


def test_perfect_agreement_on_few_traces_is_not_certain_and_reproduces():
    kappa = cohen_kappa(PairCounts(8, 0, 0, 2))
    assert (kappa.value, kappa.high) == (1, 1)
    assert kappa.low < 0.5
    assert kappa == cohen_kappa(PairCounts(8, 0, 0, 2))


def test_intervals_cover_the_true_agreement():
    chance = np.random.default_rng(0)
    for failure_rate, slip, n in [(0.05, 0.02, 60), (0.2, 0.1, 30), (0.5, 0.25, 200)]:
        marked = failure_rate * (1 - slip) + (1 - failure_rate) * slip
        truth = 1 - slip * (1 - slip) / (marked * (1 - marked))
        covered = {"cohen": [], "alpha": [], "fleiss": []}
        for _ in range(400):
            fails = (chance.random((n, 1)) < failure_rate) ^ (chance.random((n, 3)) < slip)
            ragged = [unit[: 2 + i % 2] for i, unit in enumerate(fails.tolist())]
            found = {
                "cohen": cohen_kappa(PairCounts(*np.bincount(fails[:, 0] + 2 * fails[:, 1], minlength=4))),
                "alpha": krippendorff_alpha(tallied(ragged)),
                "fleiss": fleiss_kappa(tallied(fails.tolist()), 3),
            }
            for name, estimate in found.items():
                if isinstance(estimate, Estimate):
                    covered[name].append(estimate.low <= truth <= estimate.high)
        for name, hits in covered.items():
            assert 0.92 <= np.mean(hits) <= 0.99, (name, failure_rate, slip, n)


def test_intervals_allow_for_conversations_that_are_judged_alike():
    chance = np.random.default_rng(0)
    truth = 1 - 0.1 * 0.9 / (0.34 * 0.66)
    covered = []
    for _ in range(200):
        fails = (chance.random((40, 1, 1)) < 0.3) ^ (chance.random((40, 1, 2)) < 0.1)
        fresh = (chance.random((40, 6, 1)) < 0.3) ^ (chance.random((40, 6, 2)) < 0.1)
        counts = np.where(chance.random((40, 6, 1)) < 0.7, fails, fresh).sum(axis=2)
        groups = [[(2 - n, n) for n in group] for group in counts.tolist()]
        votes = Counter(cell for group in groups for cell in group)
        both = (krippendorff_alpha(votes, effect) for effect in (1, grouping_effect(groups)))
        covered.append([alpha.low <= truth <= alpha.high for alpha in both])
    as_independent, as_grouped = np.mean(covered, axis=0)
    assert as_independent < 0.85
    assert 0.92 <= as_grouped <= 0.99
