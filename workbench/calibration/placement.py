"""Which part each labelled trace goes to, so that the fair test labels stay a random sample.

Hunting takes the easy failures out of the pool, and the random order then passes them by. Two rules make up
for that. A hunted trace counts as fair once the random order has passed it. And its part is decided by a coin
that ignores how it was found, so that it is then in test as often as any other trace.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from workbench.calibration.groups import question_of, trace_groups
from workbench.calibration.split import Group, Shares, place_groups
from workbench.core.hashing import digest
from workbench.core.labels import Part, Queue, Sampling
from workbench.core.traces import Trace
from workbench.core.verdicts import Verdict


class Place(NamedTuple):
    part: Part
    cluster: str  # shared by the traces of one group
    sampling: Sampling


@dataclass(frozen=True, slots=True)
class Pick:
    """A trace that came before the experts."""

    trace: Trace
    found_by: Queue
    order: int  # where the label log ended when it was picked
    was_requested: bool  # a queue asked for it, so a label that came in a file is of a trace that was here
    place: Place | None
    label: Verdict | None  # None where it is tied or skipped, or has a place
    placeable: bool  # it has no place, and the experts have seen it under the present criteria
    following: Mapping[int, str | None]  # in each of its batches, the id of the next trace in random order


def in_reserve(trace: Trace, share: float) -> bool:
    """The coin. It falls the same way for every trace of one question."""
    return int(digest(question_of(trace), size=4), 16) < share * 2**32


def new_places(
    picks: Sequence[Pick],
    counts: Mapping[tuple[Part, Hashable], int],
    shares: Shares,
    seed: int,
    reserve: float,
) -> dict[str, Place]:
    """By trace id: the places of the picks that get one, and of those that have become fair.

    `picks` come in random order, which is that of their keys. `counts` are the labels in each part so far,
    without the hunted ones in test. `reserve` is the coin's chance of test.
    """
    fair = _fair_ids(picks)
    thinned = _batches(pick for pick in picks if pick.place and pick.place.sampling is not Sampling.FAIR)
    places = {
        pick.trace.id: pick.place._replace(sampling=Sampling.FAIR)
        for pick in picks
        if pick.place and pick.place.sampling is Sampling.HUNTED and pick.trace.id in fair
    }
    candidates = [
        pick
        for pick in picks
        if pick.place or (pick.placeable and (pick.label is not None or pick.trace.id in fair))
    ]
    groups, members = [], []
    for positions in trace_groups([pick.trace for pick in candidates]):
        related = [candidates[at] for at in positions]
        joining = [pick for pick in related if not pick.place]
        sampled = [pick for pick in joining if pick.trace.id in fair]
        is_free = bool(sampled) and not _batches(related) & thinned
        allowed = _allowed_parts(related, reserve, is_free=is_free)
        if joining and allowed:
            weighing = sampled if sampled or allowed == (Part.TEST,) else joining
            groups.append(Group(Counter(map(_class_of, weighing)), allowed))
            clusters = (pick.place.cluster for pick in related if pick.place)
            members.append((joining, next(clusters, joining[0].trace.id)))
    for (joining, cluster), part in zip(members, place_groups(groups, counts, shares, seed), strict=True):
        for pick in joining:
            if pick.trace.id in fair:
                places[pick.trace.id] = Place(part, cluster, Sampling.FAIR)
            elif not (part is Part.TEST and pick.found_by.follows_verdicts):
                places[pick.trace.id] = Place(part, cluster, Sampling.HUNTED)
    return places


def _allowed_parts(related: Sequence[Pick], reserve: float, *, is_free: bool) -> tuple[Part, ...]:
    """A free group is fair, and from batches that no hunt has thinned, so the shares may decide its part."""
    taken = {pick.place.part for pick in related if pick.place}
    if len(taken) > 1:
        return ()
    if taken:
        return tuple(taken)
    if is_free:
        return tuple(Part)
    first = min(related, key=lambda pick: pick.order)
    return (Part.TEST,) if in_reserve(first.trace, reserve) else (Part.TRAIN, Part.DEV)


def _class_of(pick: Pick) -> Verdict:
    """A tie or a skip goes to test as often as a failure does, since it could be one."""
    return Verdict.FAIL if pick.label is None else pick.label


def _fair_ids(picks: Sequence[Pick]) -> set[str]:
    """Labels that were imported are the user's word. Those of a batch with a lost trace are no sample."""
    passed_by = _passed_by(picks)
    lost = (pick for pick in picks if pick.place and pick.place.sampling is Sampling.LOST)
    spoilt = _batches(pick for pick in lost if pick.trace.id in passed_by)
    fair = set()
    for pick in picks:
        if pick.found_by is Queue.RANDOM or pick.trace.id in passed_by:
            if spoilt.isdisjoint(pick.following):
                fair.add(pick.trace.id)
        elif not pick.found_by.is_hunt:
            fair.add(pick.trace.id)
    return fair


def _passed_by(picks: Sequence[Pick]) -> set[str]:
    """The hunted traces that a fair pick skipped because they had a label already.

    That is so where the unbroken run of picked traces after one, in a batch's random order, holds a later
    fair pick. A file may bring hunted traces of its own beside fair ones, so a later import passes by only
    those that a queue had asked for.
    """
    passed = set()
    # By (batch, trace id): when the last random pick and the last fair pick from that trace on were made.
    latest: dict[tuple[int, str | None], tuple[int, int]] = {}
    for pick in reversed(picks):
        for batch, following in pick.following.items():
            random, fair = latest.get((batch, following), (-1, -1))
            if pick.found_by is Queue.RANDOM:
                random = max(random, pick.order)
            if not pick.found_by.is_hunt:
                fair = max(fair, pick.order)
            elif pick.order < (fair if pick.was_requested else random):
                passed.add(pick.trace.id)
            latest[batch, pick.trace.id] = random, fair
    return passed


def _batches(picks: Iterable[Pick]) -> set[int]:
    return {batch for pick in picks for batch in pick.following}
