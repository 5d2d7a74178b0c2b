"""The weights of panels, the bands of cascades and their folds."""

import numpy as np
import pytest

from workbench.calibration.cascade_bands import Band, CascadeRow, fit_bands
from workbench.calibration.confusion import Confusion
from workbench.calibration.folds import FOLDS, folds_of
from workbench.calibration.judge_table import audit_labels
from workbench.calibration.panel_weights import fit_weights
from workbench.core.verdicts import Verdict

PASS, FAIL = Verdict.PASS, Verdict.FAIL


def total(flags, fails):
    return flags[fails].mean() + (~flags[~fails]).mean()


def panel_flags(votes, fails, dev):
    fit = fit_weights(votes[:dev].tolist(), fails[:dev].tolist(), range(dev))
    return fit.intercept + (votes[dev:] - fit.centres) / fit.spreads @ fit.weights > 0


@pytest.mark.parametrize("seed", range(3))
def test_a_panel_of_weak_correlated_judges_beats_the_best_one_and_a_majority(seed):
    rng, size, dev = np.random.default_rng(seed), 6000, 600
    fails = rng.random(size) < 0.3
    noise = rng.normal(size=(size, 30))
    noise[:, :20] = 0.44 * noise[:, :20] + 0.9 * rng.normal(size=(size, 1))
    votes = np.where(fails, 1, -1)[:, None] * rng.uniform(0.1, 0.4, 30) + noise > 0
    best = max(range(30), key=lambda judge: total(votes[:dev, judge], fails[:dev]))
    panel = total(panel_flags(votes * 1.0, fails, dev), fails[dev:])
    assert panel > total(votes[dev:, best], fails[dev:]) + 0.1
    assert panel > total(votes[dev:].mean(axis=1) > 0.5, fails[dev:]) + 0.1


def test_weak_judges_that_err_together_do_not_outvote_a_strong_one():
    rng = np.random.default_rng(0)
    fails = rng.random(3000) < 0.4
    strong, weak = fails ^ (rng.random(3000) < 0.05), fails ^ (rng.random(3000) < 0.3)
    votes = np.column_stack([strong, *[weak] * 5]) * 1.0
    assert (panel_flags(votes, fails, 200) == strong[200:]).all()


def test_a_signal_that_never_varies_or_is_never_given_gets_no_weight():
    fails = [True, False] * 15
    fit = fit_weights([[float(failed), 0.1, None] for failed in fails], fails, range(30))
    assert (fit.weights[0] > 0, fit.weights[1:], min(fit.spreads) > 0) == (True, [0, 0], True)


def test_folds_keep_groups_whole_and_share_out_rare_failures():
    groups = [row // 3 for row in range(300)]
    fails = [group % 20 == 0 for group in groups]
    folds = folds_of(fails, groups)
    assert len(set(zip(groups, folds, strict=True))) == 100
    assert np.bincount(folds[fails]).tolist() == [3] * FOLDS


def rows_of(*cells):
    """From (count, label, the cheap judge's signal), with a dear judge that is always right."""
    return [CascadeRow(label, signal, label) for count, label, signal in cells for _ in range(count)]


def test_the_dear_judge_gets_only_the_middle_and_what_has_no_signal():
    rows = rows_of((40, PASS, 0), (8, PASS, 2), (8, FAIL, 2), (40, FAIL, 4), (4, FAIL, None))
    assert fit_bands(rows, [None]) == [Band(1, 3, 0.2)]


def test_a_cheap_judge_may_be_sure_of_one_verdict_only():
    rows = rows_of((25, FAIL, 1), (25, FAIL, 0), (50, PASS, 0))
    assert fit_bands(rows, [None, 0.3]) == [Band(None, 0.5, 0.75), Band(0.5, 0.5, 0)]


def test_a_band_doubts_a_graded_verdict_but_never_turns_it_round():
    rows = rows_of((50, PASS, -1), (20, FAIL, -0.5), (30, FAIL, 2))
    assert fit_bands(rows, [None]) == [Band(-0.75, -0.75, 0)]
    assert fit_bands(rows, [None], keeps_verdicts=True) == [Band(-0.75, 0.75, 0.2)]


def test_a_useless_cheap_judge_decides_nothing_and_a_perfect_one_everything():
    assert fit_bands(rows_of((50, FAIL, 0), (50, PASS, 0)), [None]) == [Band(None, None, 1)]
    assert fit_bands(rows_of((50, FAIL, 1), (50, PASS, 0)), [None]) == [Band(0.5, 0.5, 0)]


def test_a_useless_judge_needs_the_labels_of_a_random_sample_and_a_good_one_fewer():
    useless, good = (audit_labels(Confusion(hit, 100 - hit, hit, 100 - hit), 0.5, 0.1) for hit in (50, 90))
    assert useless == pytest.approx(1.96**2 * 0.5 * 0.5 / 0.05**2, rel=0.06)
    assert good == pytest.approx(1.96**2 * 0.9 * 0.1 / 0.05**2, rel=0.15)
