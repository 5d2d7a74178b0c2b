"""Every trace that has come before the experts, and how it was picked. Only the split reads this."""

from collections import defaultdict

from sqlalchemy import func, select

from workbench.calibration.placement import Pick, Place
from workbench.core.labels import Choice, Mode, Part, Queue, Sampling
from workbench.store.data.batches import members
from workbench.store.data.traces import TRACE_COLUMNS, as_trace, traces
from workbench.store.db.sql import Db
from workbench.store.judges.outcomes import VERDICTS
from workbench.store.labelling.labels import current_finals, finals, labels, offers, requests
from workbench.store.labelling.queues import is_skipped, never_labelled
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
            *TRACE_COLUMNS,
            key,
            first.c.entry,
            func.coalesce(found_by.scalar_subquery(), labels.c.queue).label("found_by"),
            finals.c.verdict,
            (finals.c.trace_key.is_not(None) | is_skipped(mode, key)).label("seen"),
            *splits.c["part", "cluster", "sampling"],
        )
        .join_from(first, traces, traces.c.key == key)
        .join(labels, labels.c.id == first.c.entry)
        .outerjoin(finals, current_finals(mode) & (finals.c.trace_key == key))
        .outerjoin(splits, (splits.c.mode_id == mode.id) & (splits.c.trace_key == key))
        .where(splits.c.part.is_not(None) | ~never_labelled(mode, key) | is_skipped(mode, key))
        .order_by(key)
    )
    rows = db.execute(query).all()
    id_of = {row.trace_key: row.id for row in rows}
    any_hunt = any(Queue(row.found_by).is_hunt or row.sampling not in (None, Sampling.FAIR) for row in rows)
    following = _following(db, mode, id_of) if any_hunt else {}
    asked_at = _asked_at(db, mode)
    return [
        Pick(
            as_trace(row),
            Queue(row.found_by),
            order=min(row.entry, asked_at.get((row.trace_key, row.found_by), row.entry)),
            was_requested=(row.trace_key, row.found_by) in asked_at,
            place=Place(Part(row.part), row.cluster, Sampling(row.sampling)) if row.part else None,
            label=None if row.part else VERDICTS.get(row.verdict),
            placeable=bool(row.seen) and not row.part,
            following=following.get(row.trace_key, {}),
        )
        for row in rows
    ]


def _asked_at(db: Db, mode: Mode) -> dict[tuple[int, str], int]:
    """Return where the label log ended when each hunt asked for a trace, by (key, queue)."""
    return {
        (key, queue): after_label
        for table in (offers, requests)
        for key, queue, after_label in db.execute(
            select(*table.c["trace_key", "queue", "after_label"]).where(table.c.mode_id == mode.id)
        )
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
