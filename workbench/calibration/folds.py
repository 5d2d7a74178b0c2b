"""Dividing dev for cross-validation."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

FOLDS = 5


def folds_of(is_failure: Sequence[bool], groups: Sequence[Hashable]) -> NDArray[np.int_]:
    """Give each row its fold. A group stays in one fold, and the folds share out the failures.

    The rows must come in a random order, which settles ties.
    """
    labels = defaultdict(list)
    for group, failed in zip(groups, is_failure, strict=True):
        labels[group].append(failed)
    ranked = sorted(labels, key=lambda group: sum(labels[group]) / len(labels[group]))
    fold_of = {group: rank % FOLDS for rank, group in enumerate(ranked)}
    return np.array([fold_of[group] for group in groups])
