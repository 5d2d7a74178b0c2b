"""TPR + TNR as tuning counts it, and how much one judge gains on another.

A trace with no verdict counts as judged wrongly, so that a judge cannot gain by skipping hard traces.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

from workbench.calibration.dev_halves import DevTrace, count
from workbench.core.estimate import Estimate
from workbench.core.verdicts import Cause, NoVerdict, Outcome, Verdict


def rates_sum(traces: Sequence[DevTrace], outcomes: Sequence[Outcome]) -> float:
    """TPR + TNR: 1 for guessing, and 2 for agreeing with every label."""
    right = [item for item, outcome in zip(traces, outcomes, strict=True) if outcome.verdict is item.label]
    return sum(count(right, label) / count(traces, label) for label in Verdict)


def paired_gain(traces: Sequence[DevTrace], old: Sequence[Outcome], new: Sequence[Outcome]) -> Estimate:
    """The change in TPR + TNR on the same traces, which must be of both classes and of several groups.

    A trace changes by +1 if it was fixed and -1 if it broke, and the gain is the sum of the two classes' mean
    changes. Its variance is that of the groups' summed residuals, with Student's t. Half a fixed and half a
    broken trace are added to each class (after Agresti and Min 2005), so that a few changes that all go one
    way prove nothing. A failed call of the old judge counts as right, so that an outage is no gain.
    """
    from scipy.special import stdtrit  # here, so that other commands start without SciPy

    changes = defaultdict(list)
    for item, before, after in zip(traces, old, new, strict=True):
        was_right = before.verdict is item.label or _has_failed(before)
        changes[item.label].append((item.group, (after.verdict is item.label) - was_right))
    gain = centre = variance = 0.0
    residuals: dict[str, float] = defaultdict(float)
    for of_class in changes.values():
        net, size = sum(change for _, change in of_class), len(of_class)
        gain += net / size
        centre += net / (size + 1)
        variance += 1 / (size + 1) ** 2
        for group, change in of_class:
            residuals[group] += (change - net / size) / size
    groups = min(len({group for group, _ in of_class}) for of_class in changes.values())
    variance += sum(residual**2 for residual in residuals.values()) * groups / (groups - 1)
    margin = float(stdtrit(groups - 1, 0.975)) * math.sqrt(variance)
    return Estimate(gain, max(centre - margin, -2), min(centre + margin, 2), len(traces), "paired, by group")


def _has_failed(outcome: Outcome) -> bool:
    return isinstance(outcome.verdict, NoVerdict) and outcome.verdict.cause is Cause.ERROR
