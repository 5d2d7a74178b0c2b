"""Signs that a batch is not what its judge was validated on.

None reads the answers' text, which on real data does not tell a correction that fails from one that holds.
"""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import clipped, correction_draws, resampled, unclipped
from workbench.calibration.draws import RESAMPLES, Draws, Share
from workbench.core.unknown import SMALL_SHARE

SURE = 0.99


class Aspect(StrEnum):
    SYSTEM = "system"
    RATE = "rate"
    LABELS = "labels"


@dataclass(frozen=True, slots=True)
class Sign:
    """A share of the batch, and the nearest share that the test split leads one to expect."""

    aspect: Aspect
    value: str  # the commonest new system, "most" or "least" for a rate, "all" or "random" for labels
    found: float
    expected: float


def new_systems(in_test: Counter[str], in_batch: Counter[str]) -> list[Sign]:
    """Look for systems that are new in the batch. Traces that name no system say nothing either way.

    Where systems are many, some are missing from test by chance: about as large a share as those that it
    holds once (Good 1953).
    """
    known = Counter({system: n for system, n in in_test.items() if system})
    new = Counter({system: n for system, n in in_batch.items() if system and system not in known})
    if not known or not new:
        return []
    share = new.total() / in_batch.total()
    expected = list(known.values()).count(1) / known.total()
    could_be_chance = (1 - share + expected) ** known.total() > 1 - SURE
    if share - expected <= SMALL_SHARE or could_be_chance:
        return []
    return [Sign(Aspect.SYSTEM, new.most_common(1)[0][0], share, expected)]


def impossible_rate(test: Confusion, observed: Share) -> list[Sign]:
    """With its TPR and TNR, a judge passes between 1 - TPR and TNR of any batch."""
    ways = [resampled(settled, observed, 0, RESAMPLES) for settled in test.settlements()]
    if all(np.mean(rate > tnr) > SURE for rate, _, tnr in ways):
        return [Sign(Aspect.RATE, "most", observed.value, test.passes_confirmed / test.passes)]
    if all(np.mean(rate < 1 - tpr) > SURE for rate, tpr, _ in ways):
        return [Sign(Aspect.RATE, "least", observed.value, test.failures_missed / test.failures)]
    return []


class ExpertLabels(NamedTuple):
    """The final labels on a batch's traces, outside the test split."""

    failures: int  # however they were picked
    random_failures: Share  # of the labels from the Random queue


def contrary_labels(test: Confusion, observed: Share, labels: ExpertLabels, size: int) -> list[Sign]:
    """Whether the experts have found more failures in the batch than the correction leaves room for.

    Finding fewer is no sign, since a hunt takes failures from what the Random queue can draw.
    """
    if not labels.failures:
        return []
    corrected = correction_draws(test, observed, seed=1).with_unknown(1 - observed.n / size)
    expected = clipped(1 - unclipped(test, observed))
    lowest_pass_rate, _ = corrected.ends(test.confidence)
    if labels.failures / size > 1 - lowest_pass_rate:
        return [Sign(Aspect.LABELS, "all", labels.failures / size, expected)]
    sample = labels.random_failures
    if not sample.hits:
        return []
    passing = 1 - sample.draws(np.random.default_rng(0))
    least_gap, _ = corrected.minus(Draws(passing, passing)).ends(SURE)
    if least_gap > 0:
        return [Sign(Aspect.LABELS, "random", sample.value, expected)]
    return []
