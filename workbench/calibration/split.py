"""The stratified, grouped and seeded split into train, dev and test."""

import math
import random
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Part

WANTED_IN_TEST = 30  # of each class


@dataclass(frozen=True, slots=True)
class Shares:
    train: float = 0.15
    dev: float = 0.425
    test: float = 0.425

    def __post_init__(self) -> None:
        shares = (self.train, self.dev, self.test)
        if min(shares) < 0 or not math.isclose(sum(shares), 1, abs_tol=1e-3):
            raise WorkbenchError("The shares of train, dev and test must add up to 100%, with none below 0.")

    @property
    def labels_wanted(self) -> int:
        """Of each class, for test to get enough."""
        return math.ceil(WANTED_IN_TEST / max(self.test, 0.1))

    def of(self, part: Part) -> float:
        return float(getattr(self, part))


@dataclass(frozen=True, slots=True)
class Group:
    """Items that must share a part."""

    classes: Counter[Hashable]
    allowed: tuple[Part, ...] = tuple(Part)


def place_groups(
    groups: Sequence[Group], placed: Mapping[tuple[Part, Hashable], int], shares: Shares, seed: int
) -> list[Part]:
    """A part for each group, so that every class stays as near the shares as it can."""
    return place_by_class(groups, placed, lambda _: shares, seed)


def place_by_class(
    groups: Sequence[Group],
    placed: Mapping[tuple[Part, Any], int],
    shares_of: Callable[[Any], Shares],
    seed: int,
) -> list[Part]:
    """Like `place_groups`, where each class has shares of its own.

    `placed` counts the items of each part and class that were placed before. Groups with the least choice go
    first, then the largest, so that the small and free ones can even things out; equals go in seeded order.
    """
    counts = Counter(placed)
    order = list(range(len(groups)))
    random.Random(seed).shuffle(order)
    order.sort(key=lambda index: (len(groups[index].allowed), -groups[index].classes.total()))

    def excess(group: Group, part: Part) -> float:
        """How far above its share the part would be, weighted by the group's classes."""
        if not any(shares_of(label).of(part) for label in group.classes):
            return math.inf
        total = 0.0
        for label, n in group.classes.items():
            so_far = n + sum(counts[any_part, label] for any_part in Part)
            total += n * (counts[part, label] - shares_of(label).of(part) * so_far) / so_far
        return total

    parts = {}
    for index in order:
        group = groups[index]
        # Reversed, so that test wins a tie: it is the part that most needs the labels.
        part = parts[index] = min(reversed(group.allowed), key=lambda part: excess(group, part))
        counts.update({(part, label): n for label, n in group.classes.items()})
    return [parts[index] for index in range(len(groups))]
