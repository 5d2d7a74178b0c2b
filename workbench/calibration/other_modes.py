"""What a failure mode's split owes the other modes, since they all share its parts.

The mode that is split decides how many traces of each class go to each part. Two things are done for the
others. Their labels decide which traces those are. And where one class gets more of test than the other, to
make up for a shortfall, the surplus is marked: it would make that class too common in another mode's test.
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from workbench.calibration.split import Group, Shares, place_by_class
from workbench.core.labels import Part
from workbench.core.verdicts import Verdict

_ROUNDING = 2  # traces by which a class may miss its share with no shortfall behind it

# A group that may go to any part: the class of each of its traces in the mode that is split, by trace id.
FreeGroup = Mapping[str, Verdict]


class ModeClass(NamedTuple):
    mode_id: int
    verdict: Verdict


@dataclass(frozen=True, slots=True)
class AllLabels:
    """Every mode's labels, as far as the split needs them."""

    unplaced: Mapping[str, Sequence[ModeClass]] = field(default_factory=dict)  # by trace id
    in_test: Collection[ModeClass] = ()


class _Cell(NamedTuple):
    own: Verdict
    other: ModeClass | None


def balanced(
    groups: Sequence[FreeGroup], shares: Mapping[Verdict, Shares], labels: AllLabels, seed: int
) -> list[Part]:
    """Place the groups so that, within each class, every mode's passes and failures get that class's shares.

    The first group to bring a class that some mode's test lacks goes to test.
    """
    in_test, weighed = set(labels.in_test), []
    for group in groups:
        cells = [
            _Cell(own, other) for id_, own in group.items() for other in labels.unplaced.get(id_, [None])
        ]
        brings = {cell.other for cell in cells if cell.other and shares[cell.own].test} - in_test
        in_test |= brings
        weighed.append(Group(Counter(cells), (Part.TEST,) if brings else tuple(Part)))
    return place_by_class(weighed, {}, lambda cell: shares[cell.own], seed)


def shares_taken(groups: Sequence[FreeGroup], parts: Sequence[Part]) -> dict[Verdict, Shares]:
    """Say how each class was shared out."""
    return {
        label: Shares(*(counts[part] / counts.total() for part in Part))
        for label, counts in _counts(groups, parts).items()
    }


def surplus(groups: Sequence[FreeGroup], parts: Sequence[Part]) -> set[str]:
    """Pick test traces, so that without them each class has the same share in test. Takes a random order."""
    counts = _counts(groups, parts)
    share = min(((n[Part.TEST] + _ROUNDING) / n.total() for n in counts.values()), default=1)
    in_test = [
        item for group, part in zip(groups, parts, strict=True) if part is Part.TEST for item in group.items()
    ]
    extra = set()
    for label, n in counts.items():
        ids = [id_ for id_, own in in_test if own is label]
        extra.update(ids[math.ceil(share * n.total()) :])
    return extra


def _counts(groups: Sequence[FreeGroup], parts: Sequence[Part]) -> dict[Verdict, Counter[Part]]:
    counts: dict[Verdict, Counter[Part]] = {}
    for group, part in zip(groups, parts, strict=True):
        for label in group.values():
            counts.setdefault(label, Counter())[part] += 1
    return counts
