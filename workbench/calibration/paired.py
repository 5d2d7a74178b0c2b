"""Whether one judge version beats another on the same traces by more than noise."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np

SIGNIFICANT = 0.05


@dataclass(frozen=True, slots=True)
class PairedTest:
    fixed: int
    broke: int
    p_value: float

    @property
    def more_than_noise(self) -> bool:
        return self.p_value < SIGNIFICANT


def paired_test(fixed: Iterable[Hashable], broke: Iterable[Hashable]) -> PairedTest:
    """Test the change, given the group of each trace that was fixed and of each that broke.

    This is the exact two-sided sign-flip test on each group's net gain. Where every trace is its own group,
    it is McNemar's exact test.
    """
    gains, losses = Counter(fixed), Counter(broke)
    nets = [gains[group] - losses[group] for group in gains | losses]
    # chances[k]: that the groups which come out as gains weigh k, if each is a gain or a loss by a coin.
    chances = np.ones(1)
    for size in filter(None, map(abs, nets)):
        chances = (np.pad(chances, (0, size)) + np.pad(chances, (size, 0))) / 2
    smaller_side = (len(chances) - 1 - abs(sum(nets))) // 2
    return PairedTest(gains.total(), losses.total(), min(2 * float(chances[: smaller_side + 1].sum()), 1.0))
