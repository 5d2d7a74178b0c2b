"""How common each group of notes is among the traces read at random, and whether new groups still appear."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum

from workbench.core.estimate import Bound, Estimate, Statistic, Undefined
from workbench.core.intervals import design_effect, wilson
from workbench.core.unknown import dominates

ENOUGH_READ = 100  # a problem in 3% of traces has then come up, 19 times in 20
ENOUGH_WITHOUT_NEWS = 30  # traces in a row
_ENOUGH_CLUSTERS = 10


@dataclass(frozen=True, slots=True)
class DrawnTrace:
    """A trace that came up in the random order. It counts once, however many people read it."""

    cluster: int  # shared by the traces of one conversation or question
    groups: frozenset[str]  # of all its notes
    has_ungrouped: bool
    was_read: bool  # False where everyone skipped it

    @property
    def is_open(self) -> bool:
        """Whether it may yet turn out to be in any group."""
        return self.has_ungrouped or not self.was_read


class Advice(StrEnum):
    READ_MORE = "read_more"  # too few traces to tell
    STILL_NEW = "still_new"
    GROUP_FIRST = "group_first"  # the latest notes may hold a new group
    ENOUGH = "enough"
    ALL_READ = "all_read"


@dataclass(frozen=True, slots=True)
class Discovery:
    """When each group first appeared, counted in traces read at random."""

    read: int
    first_seen: list[tuple[str, int]]  # earliest first
    advice: Advice

    @property
    def read_since_news(self) -> int:
        return self.read - max((at for _, at in self.first_seen), default=0)


@dataclass(frozen=True, slots=True)
class GroupShare:
    group: str
    notes: int  # however their traces were found
    traces: int  # of those read at random
    share: Statistic
    mode: str | None  # the failure mode that it was promoted to


@dataclass(frozen=True, slots=True)
class GroupShares:
    """The counts are of traces that came up in the random order."""

    groups: list[GroupShare]  # commonest first
    fine: int
    skipped: int
    ungrouped: int  # with a note that is in no group
    discovery: Discovery


def group_shares(drawn: Sequence[DrawnTrace], groups: Collection[str]) -> dict[str, Statistic]:
    """Each group's share of the drawn traces, with a Wilson interval that allows for clusters.

    An open trace counts as outside the group at the low end, and as inside it at the high end.
    """
    if not any(trace.was_read for trace in drawn):
        return dict.fromkeys(groups, Undefined("No trace has been read at random yet."))
    sizes = Counter(trace.cluster for trace in drawn)
    is_open = Counter(trace.cluster for trace in drawn if trace.is_open)
    hits: dict[str, Counter[int]] = {group: Counter() for group in groups}
    settled_hits: dict[str, Counter[int]] = {group: Counter() for group in groups}
    for trace in drawn:
        for group in trace.groups:
            hits[group][trace.cluster] += 1
            settled_hits[group][trace.cluster] += not trace.is_open
    return {group: _bounded(hits[group], settled_hits[group] + is_open, sizes) for group in groups}


def _bounded(fewest: Counter[int], most: Counter[int], sizes: Counter[int]) -> Estimate:
    lower, upper = _share(fewest, sizes), _share(most, sizes)
    kind = Bound if dominates(upper.value - lower.value, upper.high - lower.low) else Estimate
    return kind(lower.value, lower.low, max(lower.high, upper.high), lower.n, lower.method)


def _share(hits: Counter[int], sizes: Counter[int]) -> Estimate:
    # A few clusters with a hit cannot show how alike a cluster's traces are, so each counts as one trace.
    effect = sum(size**2 for size in sizes.values()) / sizes.total()
    if effect > 1 and len(hits) >= _ENOUGH_CLUSTERS:
        effect = design_effect((hits.get(cluster, 0), size) for cluster, size in sizes.items())
    share = wilson(hits.total(), sizes.total(), design_effect=effect)
    assert isinstance(share, Estimate)
    return share


def discovery(drawn: Sequence[DrawnTrace], *, is_all_read: bool = False) -> Discovery:
    """`drawn` are in the order in which they were read."""
    read = [trace for trace in drawn if trace.was_read]
    first_seen: dict[str, int] = {}
    for count, trace in enumerate(read, 1):
        for group in sorted(trace.groups):
            first_seen.setdefault(group, count)
    if is_all_read:
        advice = Advice.ALL_READ
    elif len(read) < ENOUGH_READ:
        advice = Advice.READ_MORE
    elif any(len(read) - at < ENOUGH_WITHOUT_NEWS for at in first_seen.values()):
        advice = Advice.STILL_NEW
    elif any(trace.has_ungrouped for trace in read[-ENOUGH_WITHOUT_NEWS:]):
        advice = Advice.GROUP_FIRST
    else:
        advice = Advice.ENOUGH
    return Discovery(len(read), list(first_seen.items()), advice)
