"""Which part each labelled trace goes to, so that the fair test labels stay a random sample.

Hunting takes the easy failures out of the pool, and the random order then passes them by. Two rules make up
for that. A hunted trace counts as fair once the random order has passed it. And its part is decided by a coin
that ignores how it was found, so that it is then in test as often as any other trace.

All failure modes share the parts. So a hunt in one mode brings in the coin for all of them.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from workbench.calibration.groups import Outline, outline_groups
from workbench.calibration.other_modes import AllLabels, balanced, shares_taken, surplus
from workbench.calibration.split import Group, Shares, place_groups
from workbench.core.labels import Part, Queue, Sampling
from workbench.core.verdicts import Verdict


class Place(NamedTuple):
    part: (
        Part | None
    )  # None where any part would leak, as for a retired trace that another mode still tests on
    cluster: str  # shared by the traces of one group
    sampling: Sampling
    is_surplus: bool = False  # in test to make up one mode's shortfall, so of no use to the others


class SplitSettings(NamedTuple):
    shares: Shares
    seed: int
    reserve: float  # the coin's chance of test


@dataclass(frozen=True, slots=True)
class Pick:
    """A trace that came before the experts."""

    trace: Outline
    found_by: Queue
    order: int  # where the label log ended when it was picked
    was_requested: bool  # a queue asked for it, so a label that came in a file is of a trace that was here
    place: Place | None
    label: Verdict | None  # None where it is tied or skipped, or has a place
    placeable: bool  # it has no place, and the experts have seen it under the present criteria
    following: Mapping[int, str | None]  # in each of its batches, the id of the next trace in random order


@dataclass(frozen=True, slots=True)
class SharedSplit:
    """The parts that traces have in the whole project."""

    places: Mapping[str, Place] = field(default_factory=dict)  # by trace id
    unpicked: Sequence[Outline] = ()  # have a part, and are no picks of this mode
    thinned: Collection[int] = ()  # the batches in which any mode has placed a hunted trace
    labels: AllLabels = field(default_factory=AllLabels)


class _Joining(NamedTuple):
    """The picks of one group that have no place yet."""

    picks: list[Pick]
    weighed: dict[str, Verdict]  # those that count towards the shares, by trace id
    allowed: tuple[Part, ...]
    cluster: str


def in_reserve(trace: Outline, share: float) -> bool:
    """The coin. It falls the same way for every trace of one question."""
    return trace.coin < share


def new_places(
    picks: Sequence[Pick],
    counts: Mapping[tuple[Part, Hashable], int],
    settings: SplitSettings,
    shared: SharedSplit,
) -> dict[str, Place]:
    """By trace id: the places of the picks that get one, and of those that have become fair.

    `picks` come in random order, which is that of their keys. `counts` are the labels in each part so far,
    without the hunted ones in test.
    """
    lost = _lost_ids(picks, shared)
    fair = _fair_ids(picks, lost)
    places = {
        pick.trace.id: pick.place._replace(sampling=Sampling.FAIR)
        for pick in picks
        if pick.place and pick.place.sampling is Sampling.HUNTED and pick.trace.id in fair
    }
    groups = _joining_groups(picks, fair, settings.reserve, shared)
    parts, extra = _parts_of(groups, counts, settings, shared.labels)
    for group, part in zip(groups, parts, strict=True):
        for pick in group.picks:
            id_ = pick.trace.id
            if id_ in fair:
                places[id_] = Place(part, group.cluster, Sampling.FAIR, is_surplus=id_ in extra)
            elif id_ in lost:
                places[id_] = Place(part, group.cluster, Sampling.LOST)
            elif not (part is Part.TEST and pick.found_by.follows_verdicts):
                places[id_] = Place(part, group.cluster, Sampling.HUNTED)
    return places


def _joining_groups(
    picks: Sequence[Pick], fair: set[str], reserve: float, shared: SharedSplit
) -> list[_Joining]:
    """Group the picks with every trace that has a part, and say where each group may go."""
    thinned = _batches(pick for pick in picks if pick.place and pick.place.sampling is not Sampling.FAIR)
    thinned.update(shared.thinned)
    candidates = {pick.trace.id: pick for pick in picks if pick.place or _can_join(pick, fair, shared)}
    passed_over = (pick.trace for pick in picks if pick.trace.id not in candidates)
    traces = [pick.trace for pick in candidates.values()]
    traces += [trace for trace in (*passed_over, *shared.unpicked) if trace.id in shared.places]
    # A mode's own places come first, since an old project's may differ from the shared ones.
    own = {pick.trace.id: pick.place for pick in picks if pick.place}
    disputed = {id_: place for id_, place in shared.places.items() if place.part is None}
    place_of = {**shared.places, **own, **disputed}
    groups = []
    for positions in outline_groups(traces):
        ids = [traces[at].id for at in positions]
        related = [candidates[id_] for id_ in ids if id_ in candidates]
        joining = [pick for pick in related if not pick.place]
        if not joining:
            continue
        taken = [place_of[id_] for id_ in ids if id_ in place_of]
        sampled = [pick for pick in joining if pick.trace.id in fair]
        is_free = bool(sampled) and not _batches(related) & thinned
        allowed = _allowed_parts(related, taken, reserve, is_free=is_free)
        if allowed:
            weighing = sampled if sampled or allowed == (Part.TEST,) else joining
            weighed = {pick.trace.id: _class_of(pick) for pick in weighing}
            cluster = taken[0].cluster if taken else joining[0].trace.id
            groups.append(_Joining(joining, weighed, allowed, cluster))
    return groups


def _can_join(pick: Pick, fair: set[str], shared: SharedSplit) -> bool:
    elsewhere = shared.places.get(pick.trace.id)
    if elsewhere and elsewhere.is_surplus:
        return False
    return pick.placeable and (pick.label is not None or pick.trace.id in fair)


def _allowed_parts(
    related: Sequence[Pick], taken: Sequence[Place], reserve: float, *, is_free: bool
) -> tuple[Part, ...]:
    """A free group is fair, and from batches that no hunt has thinned, so the shares may decide its part."""
    if taken:
        part = taken[0].part
        return (part,) if part and all(place.part is part for place in taken) else ()
    if is_free:
        return tuple(Part)
    first = min(related, key=lambda pick: pick.order)
    return (Part.TEST,) if in_reserve(first.trace, reserve) else (Part.TRAIN, Part.DEV)


def _parts_of(
    groups: Sequence[_Joining],
    counts: Mapping[tuple[Part, Hashable], int],
    settings: SplitSettings,
    labels: AllLabels,
) -> tuple[list[Part], set[str]]:
    """Return each group's part, and the ids of the surplus in test."""
    weighed = [Group(Counter(group.weighed.values()), group.allowed) for group in groups]
    parts = place_groups(weighed, counts, settings.shares, settings.seed)
    positions = [at for at, group in enumerate(groups) if group.allowed == tuple(Part)]
    free, free_parts = [groups[at].weighed for at in positions], [parts[at] for at in positions]
    may_fall_short = any(counts.values()) or len(free) < len(groups)
    modes = {label.mode_id for group in free for id_ in group for label in labels.unplaced.get(id_, ())}
    if len(modes) > 1:
        shares = shares_taken(free, free_parts) if may_fall_short else dict.fromkeys(Verdict, settings.shares)
        free_parts = balanced(free, shares, labels, settings.seed)
        for at, part in zip(positions, free_parts, strict=True):
            parts[at] = part
    return parts, surplus(free, free_parts) if may_fall_short else set()


def _class_of(pick: Pick) -> Verdict:
    """A tie or a skip goes to test as often as a failure does, since it could be one."""
    return Verdict.FAIL if pick.label is None else pick.label


def _lost_ids(picks: Sequence[Pick], shared: SharedSplit) -> set[str]:
    places = {pick.trace.id: pick.place or shared.places.get(pick.trace.id) for pick in picks}
    return {id_ for id_, place in places.items() if place and place.sampling is Sampling.LOST}


def _fair_ids(picks: Sequence[Pick], lost: set[str]) -> set[str]:
    """Labels that were imported are the user's word. Those of a batch with a lost trace are no sample."""
    reached = _passed_by(picks) | {pick.trace.id for pick in picks if pick.found_by is Queue.RANDOM}
    spoilt = _batches(pick for pick in picks if pick.trace.id in lost and pick.trace.id in reached)
    fair = set()
    for pick in picks:
        if pick.trace.id in reached:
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
