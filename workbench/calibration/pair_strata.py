"""How an audit of a difference divides the pairs of answers, and which of them it draws."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from workbench.calibration.audit import neyman
from workbench.calibration.strata import Mistakes
from workbench.calibration.task_counts import independent_units
from workbench.core.tasks import JoinedBatches, TaskPair, draw_order
from workbench.core.verdicts import Verdict

_FLOOR = 3  # pairs that every stratum gets before any gets more


class PairStratum(StrEnum):
    BROKE = "broke"
    FIXED = "fixed"
    BOTH_FLAGGED = "flagged in both"
    BOTH_PASSED = "passed in both"
    NO_VERDICT = "no verdict"
    TEST = "test split"  # never divided by verdict, which would give away test results
    IDENTICAL = "identical"  # differs by exactly 0, so it is never drawn
    UNMATCHED = "unmatched"  # has nothing to differ from, so it is bounded

    @property
    def reversed(self) -> "PairStratum":
        """The stratum of the same pair, if the batch and the baseline change places."""
        return {self.BROKE: PairStratum.FIXED, self.FIXED: PairStratum.BROKE}.get(self, self)


_BY_VERDICTS: dict[tuple[Verdict | None, Verdict | None], PairStratum] = {
    (Verdict.PASS, Verdict.FAIL): PairStratum.BROKE,
    (Verdict.FAIL, Verdict.PASS): PairStratum.FIXED,
    (Verdict.FAIL, Verdict.FAIL): PairStratum.BOTH_FLAGGED,
    (Verdict.PASS, Verdict.PASS): PairStratum.BOTH_PASSED,
}
JUDGED = (*_BY_VERDICTS.values(), PairStratum.IDENTICAL)  # the strata that tell the change in the verdicts
MATCHED = (*JUDGED, PairStratum.NO_VERDICT, PairStratum.TEST)

# One independent task, as the number of traces that it has in each stratum.
Makeup = tuple[tuple[PairStratum, float], ...]


class ChangedPair(NamedTuple):
    stratum: PairStratum
    before: int  # trace keys
    after: int
    unit: int  # shared by pairs that stand or fall together, such as the trials of one task
    weight: float  # the traces that it stands for: over 1 where one batch has more trials than the other


@dataclass(frozen=True, slots=True)
class Frame:
    """All that can be drawn from two batches."""

    pairs: Mapping[PairStratum, list[ChangedPair]]
    makeups: Counter[Makeup]

    @property
    def sizes(self) -> dict[PairStratum, int]:
        return {stratum: len(pairs) for stratum, pairs in self.pairs.items()}


def frame_of(joined: JoinedBatches, test_keys: Collection[int]) -> Frame:
    pairs: dict[PairStratum, list[ChangedPair]] = defaultdict(list)
    makeups = Counter[Makeup]()
    for unit, positions in enumerate(independent_units(joined.tasks)):
        traces: dict[PairStratum, float] = defaultdict(float)
        for task in (joined.tasks[at] for at in positions):
            trials = len(task.before) + len(task.after)
            if not task.is_matched:
                traces[PairStratum.UNMATCHED] += trials
                continue
            weight = trials / 2 / min(len(task.before), len(task.after))
            for pair in task.pairs():
                stratum = _stratum_of(pair, test_keys)
                traces[stratum] += weight
                if stratum is not PairStratum.IDENTICAL:
                    pairs[stratum].append(ChangedPair(stratum, pair.before.key, pair.after.key, unit, weight))
        makeups[tuple(sorted(traces.items()))] += 1
    return Frame({stratum: pairs[stratum] for stratum in PairStratum if stratum in pairs}, makeups)


def draw_pairs(
    frame: Frame, mistakes: Mistakes, count: int, seed: int, read: Container[int] = ()
) -> list[ChangedPair]:
    """Draw each stratum's first pairs in an order that the seed sets, so a larger count only adds to them.

    The order has nothing to do with that of the random queue, or of either batch's own audit. `read` has the
    keys of traces whose verdicts someone has seen, and who could therefore not label them blind.
    """
    orders = {}
    for stratum, pairs in frame.pairs.items():
        in_order = sorted(pairs, key=lambda pair: draw_order(pair.before, pair.after, seed))
        orders[stratum] = _before_those_read(in_order, read)
    count = asked = min(count, sum(map(len, orders.values())))
    while True:
        wanted = allocate_pairs(frame.sizes, mistakes, asked)
        drawn = [pair for stratum, pairs in orders.items() for pair in pairs[: wanted[stratum]]]
        if len(drawn) >= count:
            return drawn
        asked += count - len(drawn)


def _before_those_read(pairs: list[ChangedPair], read: Container[int]) -> list[ChangedPair]:
    """Cut off the last pairs if they have been read, but never all. The rest is still a random sample."""
    unread = [at for at, pair in enumerate(pairs) if pair.before not in read and pair.after not in read]
    return pairs[: unread[-1] + 1] if unread else pairs


def allocate_pairs(
    sizes: Mapping[PairStratum, int], mistakes: Mistakes, count: int
) -> dict[PairStratum, int]:
    variances = [
        sum(rate * (1 - rate) for rate in expected_pass_rates(stratum, mistakes)) for stratum in sizes
    ]
    counts = neyman(np.array(list(sizes.values())), np.array(variances), count, _FLOOR)
    return dict(zip(sizes, counts, strict=True))


def expected_pass_rates(stratum: PairStratum, mistakes: Mistakes) -> tuple[float, float]:
    """Guess how often the experts pass the baseline's answer, and the batch's."""
    if_judged = {Verdict.PASS: 1 - mistakes.of_passes, Verdict.FAIL: mistakes.of_flags, None: 0.5}
    before, after = next((pair for pair, its in _BY_VERDICTS.items() if its is stratum), (None, None))
    return if_judged[before], if_judged[after]


def _stratum_of(pair: TaskPair, test_keys: Collection[int]) -> PairStratum:
    if pair.is_identical:
        return PairStratum.IDENTICAL
    if pair.before.key in test_keys or pair.after.key in test_keys:
        return PairStratum.TEST
    return _BY_VERDICTS.get((pair.before.verdict, pair.after.verdict), PairStratum.NO_VERDICT)
