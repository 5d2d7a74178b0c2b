"""The two halves of dev in tuning: one chooses the best candidate, and the other checks how good it is."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, zip_longest
from typing import NamedTuple

from workbench.core.hashing import digest
from workbench.core.traces import Trace
from workbench.core.verdicts import Verdict


class DevTrace(NamedTuple):
    trace: Trace
    label: Verdict
    group: str
    reason: str = ""  # the experts', kept only for train traces, as is the step
    step: int | None = None  # the first wrong one


class Halves(NamedTuple):
    """Each holds failures and passes in turn, so that its first traces are as balanced as they can be."""

    choosing: list[DevTrace]
    checking: list[DevTrace]


def halves(dev: Sequence[DevTrace]) -> Halves:
    """Give each half whole groups, and half of each class as nearly as the groups allow.

    The groups stand in a fixed random order, and each half takes one end of it. So tuning again, even with
    more labels, checks on nearly the same traces, which have never chosen anything.
    """
    by_group = defaultdict(list)
    for item in dev:
        by_group[item.group].append(item)
    groups = [by_group[name] for name in sorted(by_group, key=digest)]
    with_failures = [group for group in groups if count(group, Verdict.FAIL)]
    without = [group for group in groups if not count(group, Verdict.FAIL)]
    choosing = _first_groups(with_failures, Verdict.FAIL, count(dev, Verdict.FAIL) / 2)
    passes_wanted = count(dev, Verdict.PASS) / 2 - count(choosing, Verdict.PASS)
    choosing += _first_groups(without, Verdict.PASS, passes_wanted)
    chosen = {item.group for item in choosing}
    return Halves(in_turn(choosing), in_turn([item for item in dev if item.group not in chosen]))


def count(traces: Sequence[DevTrace], label: Verdict) -> int:
    return sum(item.label is label for item in traces)


def _first_groups(groups: Sequence[list[DevTrace]], label: Verdict, wanted: float) -> list[DevTrace]:
    totals = list(accumulate((count(group, label) for group in groups), initial=0))
    cut = min(range(len(totals)), key=lambda at: abs(totals[at] - wanted))
    return [item for group in groups[:cut] for item in group]


def in_turn(traces: Sequence[DevTrace]) -> list[DevTrace]:
    """A failure and a pass in turn, in a fixed random order."""
    shuffled = sorted(traces, key=lambda item: digest(item.trace.id))
    by_class = ([item for item in shuffled if item.label is label] for label in (Verdict.FAIL, Verdict.PASS))
    return [item for turn in zip_longest(*by_class) for item in turn if item]
