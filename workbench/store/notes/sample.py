"""The traces that came up in the random reading order, with the groups of their notes."""

from collections import defaultdict

from sqlalchemy import case, func, select

from workbench.calibration.groups import outline, outline_groups
from workbench.calibration.note_shares import DrawnTrace
from workbench.store.data.batches import Batch
from workbench.store.data.traces import stream
from workbench.store.db.sql import Db
from workbench.store.labelling.queues import in_batch
from workbench.store.notes.groups import groups
from workbench.store.notes.notes import notes
from workbench.store.notes.readings import is_random, readings, was_read


def drawn(db: Db, batch: Batch | None) -> list[DrawnTrace]:
    """List them in the order of their first reading. Every note on one counts, however it came about."""
    key = readings.c.trace_key
    first = (
        select(key, func.min(case((was_read, readings.c.id))).label("read_at"))
        .where(is_random, readings.c.stands, in_batch(batch, key))
        .group_by(key)
        .subquery()
    )
    rows = db.execute(select(first).order_by(first.c.read_at)).all()
    outlines = {key: outline(trace) for key, trace in stream(db, (row.trace_key for row in rows))}
    clusters = outline_groups([outlines[row.trace_key] for row in rows])
    cluster_of = {position: number for number, positions in enumerate(clusters) for position in positions}
    groups_of = _groups_by_trace(db)
    return [
        DrawnTrace(
            cluster_of[position],
            frozenset(filter(None, groups_of[row.trace_key])),
            has_ungrouped=None in groups_of[row.trace_key],
            was_read=row.read_at is not None,
        )
        for position, row in enumerate(rows)
    ]


def _groups_by_trace(db: Db) -> defaultdict[int, set[str | None]]:
    by_trace = defaultdict(set)
    for key, name in db.execute(select(notes.c.trace_key, groups.c.name).outerjoin_from(notes, groups)):
        by_trace[key].add(name)
    return by_trace
