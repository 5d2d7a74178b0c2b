"""The change in the pass rate between two runs of the same tasks, from the judge's verdicts.

Each draw weighs the independent tasks at random, as a Bayesian bootstrap does, together with one task more
that went the worst way for that end of the interval (Gaffke 2005). With one trial of each task and a
faultless judge, the interval leaves out 0 just where McNemar's exact test finds a change.
"""

from typing import NamedTuple

import numpy as np

from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import caught, confirmed
from workbench.calibration.draws import RESAMPLES, Draws
from workbench.calibration.task_counts import Unit, Units, sum_of
from workbench.core.estimate import Estimate
from workbench.core.means import Floats

METHOD = "Paired by task, Rogan-Gladen correction"


class _Shares(NamedTuple):
    """Draws of each field of a `Unit`, as a share of all traces."""

    unseen: Floats  # the one task more
    changed: Floats
    passes_gained: Floats
    unknown_before: Floats
    unknown_after: Floats


def paired_change(test: Confusion, units: Units, known_units: Units, growth: float = 1) -> Estimate:
    """(fixed - broke) / tasks / (TPR + TNR - 1), and never more than the share of answers that changed.

    The value is that of the tasks which can be compared, and the interval covers all. `growth` forecasts it
    for so many times the tasks.
    """
    known = sum_of(known_units)
    skill = caught(test).value + confirmed(test).value - 1
    value = float(np.clip(known.passes_gained / skill, -known.changed, known.changed) / max(known.size, 1))
    draws = paired_draws(test, units, growth)
    return Estimate(*draws.around(value, test.confidence), units.total(), METHOD)


def most_change(units: Units) -> Floats:
    """Draw the share of answers that changed. Whatever a judge says, the pass rate moved no further."""
    shares = _resampled(units, growth=1)
    return shares.changed + shares.unseen


def paired_draws(test: Confusion, units: Units, growth: float = 1) -> Draws:
    shares, lows, highs = _resampled(units, growth), [], []
    for settled in test.settlements():
        rng = np.random.default_rng(1)
        tpr, tnr = caught(settled).draws(rng), confirmed(settled).draws(rng)
        skill = np.maximum(tpr + tnr - 1, 1e-9)
        # The failures that the judge passes cancel, except where only one answer of two has a verdict.
        gap = shares.passes_gained - (1 - tpr) * (shares.unknown_before - shares.unknown_after)
        lows.append((gap - shares.unseen) / skill - shares.unknown_before)
        highs.append((gap + shares.unseen) / skill + shares.unknown_after)
    most = shares.changed + shares.unseen
    return Draws(np.min(lows, axis=0).clip(-most, most), np.max(highs, axis=0).clip(-most, most))


def _resampled(units: Units, growth: float) -> _Shares:
    """Equal units share one Gamma draw, so the cost does not grow with the batches."""
    rng = np.random.default_rng(0)
    sizes, counts = np.array([unit.size for unit in units]), np.array(list(units.values()))
    # The unseen task is as large as the one that a random trace belongs to.
    unseen = rng.exponential(counts @ sizes**2 / (counts @ sizes), RESAMPLES)
    totals = np.zeros((len(Unit._fields), RESAMPLES))
    for unit, count in sorted(units.items()):
        totals += np.outer(unit, rng.gamma(count * growth, size=RESAMPLES))
    size, *others = totals
    return _Shares(*(total / (size + unseen) for total in (unseen, *others)))
