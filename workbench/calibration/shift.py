"""Signs that a batch is not what its judge was validated on.

Neither reads the answers' text, which on real data does not tell a correction that fails from one that holds.
"""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import resampled
from workbench.calibration.draws import Share
from workbench.core.unknown import SMALL_SHARE

SURE = 0.99


class Aspect(StrEnum):
    SYSTEM = "system"
    RATE = "rate"


@dataclass(frozen=True, slots=True)
class Sign:
    """A share of the batch, and the nearest share that the test split leads one to expect."""

    aspect: Aspect
    value: str  # the commonest new system, or "most" or "least"
    found: float
    expected: float


def new_systems(in_test: Counter[str], in_batch: Counter[str]) -> list[Sign]:
    """From how many traces each system wrote. Traces that name no system say nothing either way.

    Where systems are many, some are missing from test by chance: about as large a share as those that it
    holds once (Good 1953).
    """
    known = Counter({system: n for system, n in in_test.items() if system})
    new = Counter({system: n for system, n in in_batch.items() if system and system not in known})
    if not known or not new:
        return []
    found = new.total() / in_batch.total()
    expected = list(known.values()).count(1) / known.total()
    could_be_chance = (1 - found + expected) ** known.total() > 1 - SURE
    if found - expected <= SMALL_SHARE or could_be_chance:
        return []
    return [Sign(Aspect.SYSTEM, new.most_common(1)[0][0], found, expected)]


def impossible_rate(test: Confusion, observed: Share) -> list[Sign]:
    """With its TPR and TNR, a judge passes between 1 - TPR and TNR of any batch."""
    ways = [resampled(each, observed) for each in test.settlements()]
    if all(np.mean(rate > tnr) > SURE for rate, _, tnr in ways):
        return [Sign(Aspect.RATE, "most", observed.value, test.passes_confirmed / test.passes)]
    if all(np.mean(rate < 1 - tpr) > SURE for rate, tpr, _ in ways):
        return [Sign(Aspect.RATE, "least", observed.value, test.failures_missed / test.failures)]
    return []
