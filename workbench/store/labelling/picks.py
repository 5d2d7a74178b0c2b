"""Every trace that has come before the experts, and how it was picked, for a split or a merge."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import func, select, tuple_

from workbench.calibration.groups import outline
from workbench.calibration.hunts_elsewhere import BatchSize, Hunt, with_hunts_elsewhere
from workbench.calibration.other_modes import AllLabels, ModeClass
from workbench.calibration.placement import Pick, SharedSplit
from workbench.core.hashing import trace_key
from workbench.core.labels import Choice, Label, Mode, Part, Queue, Sampling
from workbench.core.verdicts import Verdict
from workbench.store.data.batches import batches, members
from workbench.store.data.traces import stream, traces
from workbench.store.db.sql import Db, chunks
from workbench.store.judges.outcomes import VERDICTS
from workbench.store.labelling.labels import (
    as_label,
    current_finals,
    finals,
    labels,
    log_of,
    offers,
    requests,
)
from workbench.store.labelling.modes import criteria
from workbench.store.labelling.parts import as_place, parts
from workbench.store.labelling.queues import has_label, is_skipped, never_labelled
from workbench.store.labelling.sightings import finds
from workbench.store.labelling.splits import splits


def listed(db: Db, mode: Mode) -> list[Pick]:
    """List the picks in key order. Those that have a part come without a label, so no test label leaves."""
    first = (
        select(labels.c.trace_key, func.min(labels.c.id).label("entry"))
        .where(labels.c.mode_id == mode.id, labels.c.choice != Choice.UNDO)
        .group_by(labels.c.trace_key)
        .subquery()
    )
    key, any_final = first.c.trace_key, finals.alias()
    found_by = select(func.min(any_final.c.found_by)).where(
        any_final.c.mode_id == mode.id,
        any_final.c.meaning.in_(range(1, mode.criteria.meaning + 1)),
        any_final.c.trace_key == key,
    )
    query = (
        select(
            key,
            first.c.entry,
            func.coalesce(found_by.scalar_subquery(), labels.c.queue).label("found_by"),
            finals.c.verdict,
            (finals.c.trace_key.is_not(None) | is_skipped(mode, key)).label("seen"),
            *splits.c["part", "cluster", "sampling"],
        )
        .join_from(first, labels, labels.c.id == first.c.entry)
        .outerjoin(finals, current_finals(mode) & (finals.c.trace_key == key))
        .outerjoin(splits, (splits.c.mode_id == mode.id) & (splits.c.trace_key == key))
        .where(splits.c.trace_key.is_not(None) | ~never_labelled(mode, key) | is_skipped(mode, key))
        .order_by(key)
    )
    rows = db.execute(query).all()
    outlines = {key: outline(trace) for key, trace in stream(db, (row.trace_key for row in rows))}
    id_of = {key: trace.id for key, trace in outlines.items()}
    hunts_elsewhere = _hunts_elsewhere(db, mode)
    any_hunt = any(Queue(row.found_by).is_hunt or row.sampling not in (None, Sampling.FAIR) for row in rows)
    following = _following(db, mode, id_of) if any_hunt or hunts_elsewhere else {}
    asked_at = _asked_at(db, mode)
    picks = []
    for row in rows:
        place = as_place(row.part, row.cluster, row.sampling) if row.sampling else None
        pick = Pick(
            outlines[row.trace_key],
            Queue(row.found_by),
            order=min(row.entry, asked_at.get((row.trace_key, row.found_by), row.entry)),
            was_requested=(row.trace_key, row.found_by) in asked_at,
            place=place,
            label=None if place else VERDICTS.get(row.verdict),
            placeable=bool(row.seen) and not place,
            following=following.get(row.trace_key, {}),
        )
        picks.append(pick)
    return with_hunts_elsewhere(picks, hunts_elsewhere, _batch_sizes(db, hunts_elsewhere))


def current_logs(db: Db, mode: Mode) -> defaultdict[str, list[Label]]:
    """List the entries on each trace that is labelled or skipped now, by id. Some are test labels."""
    key = labels.c.trace_key
    seen = has_label(mode, key) | is_skipped(mode, key)
    logs = defaultdict(list)
    for row in db.execute(log_of(mode).where(labels.c.criteria_version >= mode.criteria.meaning, seen)):
        logs[row.trace_id].append(as_label(row))
    return logs


def shared_split(db: Db, picks: Sequence[Pick]) -> SharedSplit:
    """Gather what the split of a mode with these picks must know of the other modes."""
    placed = select(traces.c.id, *parts.c["part", "cluster", "sampling", "is_surplus"])
    rows = db.execute(placed.join_from(parts, traces, traces.c.key == parts.c.trace_key))
    places = {id_: as_place(*place) for id_, *place in rows}
    unpicked = map(trace_key, places.keys() - {pick.trace.id for pick in picks})
    hunted = select(parts.c.trace_key).where(parts.c.sampling != Sampling.FAIR)
    return SharedSplit(
        places,
        unpicked=[outline(trace) for _, trace in stream(db, unpicked)],
        thinned=set(db.scalars(select(members.c.batch_id).where(members.c.trace_key.in_(hunted)).distinct())),
        labels=_all_labels(db),
    )


def _all_labels(db: Db) -> AllLabels:
    """Of the labels in test, only which classes there are leaves the store."""
    meanings = select(criteria.c.mode_id, func.max(criteria.c.meaning)).group_by(criteria.c.mode_id)
    query = (
        select(finals.c.mode_id, finals.c.verdict)
        .outerjoin_from(finals, parts, parts.c.trace_key == finals.c.trace_key)
        .where(tuple_(finals.c.mode_id, finals.c.meaning).in_(meanings), finals.c.verdict.is_not(None))
    )
    tested = query.where(parts.c.part == Part.TEST, parts.c.sampling == Sampling.FAIR).distinct()
    in_test = {ModeClass(mode_id, Verdict(verdict)) for mode_id, verdict in db.execute(tested)}
    waiting = query.add_columns(traces.c.id).join(traces, traces.c.key == finals.c.trace_key)
    unplaced = defaultdict(list)
    for row in db.execute(waiting.where(parts.c.trace_key.is_(None)).order_by(finals.c.mode_id)):
        unplaced[row.id].append(ModeClass(row.mode_id, Verdict(row.verdict)))
    return AllLabels(unplaced, in_test)


def _hunts_elsewhere(db: Db, mode: Mode) -> dict[int, Hunt]:
    """Find the traces that other modes hunted, by key. Those of a mode that was removed are in `parts`."""
    unfair = db.scalars(select(parts.c.trace_key).where(parts.c.sampling != Sampling.FAIR))
    hunts = dict.fromkeys(unfair, Hunt(Queue.SEARCH, order=0))
    same = (labels.c.mode_id == finals.c.mode_id) & (labels.c.trace_key == finals.c.trace_key)
    query = (
        select(finals.c.trace_key, func.min(finals.c.found_by), func.min(labels.c.id))
        .join_from(finals, labels, same)
        .where(
            finals.c.mode_id != mode.id, finals.c.found_by.in_([queue for queue in Queue if queue.is_hunt])
        )
        .group_by(finals.c.trace_key)
    )
    return hunts | {key: Hunt(Queue(queue), order) for key, queue, order in db.execute(query)}


def _batch_sizes(db: Db, hunted_keys: Iterable[int]) -> dict[int, BatchSize]:
    hunted: Counter[int] = Counter()
    for keys in chunks(hunted_keys):
        hunted.update(db.scalars(select(members.c.batch_id).where(members.c.trace_key.in_(keys))))
    sizes = db.execute(select(batches.c.id, batches.c.size).where(batches.c.id.in_(hunted)))
    return {batch: BatchSize(size, hunted[batch]) for batch, size in sizes}


def _asked_at(db: Db, mode: Mode) -> dict[tuple[int, str], int]:
    """Return where the label log ended when each hunt asked for a trace, by (key, queue)."""
    columns = ("trace_key", "queue", "after_label")
    asked = [select(*table.c[columns]).where(table.c.mode_id == mode.id) for table in (offers, requests)]
    return {
        (key, queue): after_label
        for query in (select(*finds.c[columns]), *asked)
        for key, queue, after_label in db.execute(query)
        if Queue(queue).is_hunt
    }


def _following(db: Db, mode: Mode, id_of: dict[int, str]) -> dict[int, dict[int, str | None]]:
    """For each picked trace and batch, find the id of the batch's next trace, if that one is picked too."""
    later = members.alias()
    next_key = select(func.min(later.c.trace_key)).where(
        later.c.batch_id == members.c.batch_id, later.c.trace_key > members.c.trace_key
    )
    picked = select(labels.c.trace_key).where(labels.c.mode_id == mode.id)
    query = select(members.c.trace_key, members.c.batch_id, next_key.scalar_subquery())
    following: dict[int, dict[int, str | None]] = defaultdict(dict)
    for key, batch, after in db.execute(query.where(members.c.trace_key.in_(picked))):
        following[key][batch] = id_of.get(after)
    return following
