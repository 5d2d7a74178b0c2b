"""Who has read which trace, how they came to it, and what is left to read."""

from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    Index,
    Integer,
    Table,
    Text,
    delete,
    exists,
    func,
    insert,
    literal,
    select,
    update,
)

from workbench.core.hashing import trace_key
from workbench.core.labels import Queue
from workbench.core.notes import FoundBy, NoteRow, Reading, Remark
from workbench.store.data.batches import Batch, members
from workbench.store.data.traces import traces
from workbench.store.db.sql import Db, chunks, metadata, now, trace_column
from workbench.store.labelling.queues import Query

readings = Table(
    "readings",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("uid", Text, nullable=False, unique=True),
    trace_column(),
    Column("reader", Text, nullable=False),
    Column("remark", Text, nullable=False),
    Column("found_by", Text, nullable=False),
    Column("time", Text, nullable=False),
    Column("stands", Boolean, nullable=False),  # an undone one is kept, so that sending it again does nothing
    Index(None, "trace_key"),
)
was_read = readings.c.stands & readings.c.remark.in_([Remark.NOTE, Remark.FINE])
is_random = readings.c.found_by == FoundBy.RANDOM


def ids_by_uid(db: Db, uids: Iterable[str]) -> dict[str, int]:
    """Unknown uids are left out."""
    query = select(readings.c.uid, readings.c.id)
    rows = (row for chunk in chunks(uids) for row in db.execute(query.where(readings.c.uid.in_(chunk))))
    return {row.uid: row.id for row in rows}


def add_readings(db: Db, rows: Sequence[NoteRow]) -> dict[str, int]:
    """Store readings whose uids are new, and return their ids by uid."""
    time = now()
    values = [
        {
            "uid": row.reading.uid,
            "trace_key": trace_key(row.reading.trace_id),
            "reader": row.author,
            "remark": row.reading.remark.value,
            "found_by": row.reading.found_by.value,
            "time": time,
            "stands": row.reading.remark is not Remark.UNDO,
        }
        for row in rows
    ]
    if values:
        db.execute(insert(readings), values)
    return ids_by_uid(db, (row.reading.uid for row in rows))


def drop_offers(db: Db, reader: str, trace_ids: Iterable[str]) -> None:
    these = readings.c.trace_key.in_(map(trace_key, trace_ids))
    db.execute(delete(readings).where(these, readings.c.reader == reader, readings.c.remark == Remark.OFFER))


def is_answered_offer() -> ColumnElement[bool]:
    answer = readings.alias()
    return (readings.c.remark == Remark.OFFER) & exists().where(
        answer.c.trace_key == readings.c.trace_key,
        answer.c.found_by == FoundBy.RANDOM,
        answer.c.remark != Remark.OFFER,
        answer.c.stands,
    )


def count_as_random(db: Db, uids: Iterable[str]) -> None:
    for chunk in chunks(uids):
        db.execute(update(readings).where(readings.c.uid.in_(chunk)).values(found_by=FoundBy.RANDOM.value))


def take_back(db: Db, reader: str, uid: str) -> int | None:
    """Undo one of the reader's own readings, and return its id."""
    own = update(readings).where(readings.c.uid == uid, readings.c.reader == reader)
    reading_id: int | None = db.scalar(own.values(stands=False).returning(readings.c.id))
    return reading_id


def last_remark(db: Db, reader: str, trace_id: str) -> Reading | None:
    query = select(readings).where(
        readings.c.trace_key == trace_key(trace_id), readings.c.reader == reader, readings.c.stands
    )
    last = db.execute(query.order_by(readings.c.id.desc()).limit(1)).first()
    if last is None:
        return None
    return Reading(trace_id, Remark(last.remark), FoundBy(last.found_by), uid=last.uid)


def unread(reader: str, batch: Batch | None) -> Iterator[Query]:
    """Go once round the key order, from a place of the reader's own, past what anyone has read at random.

    A trace that was noted some other way still comes up: leaving it out would thin the failures.
    """
    key, scope = traces.c.key, []
    if batch:
        key, scope = members.c.trace_key, [members.c.batch_id == batch.id]
    skipped = readings.c.stands & (readings.c.remark == Remark.SKIP) & (readings.c.reader == reader)
    done = exists().where(readings.c.trace_key == key, is_random, was_read | skipped)
    queue = select(key, literal(Queue.RANDOM.value)).where(*scope, ~done).order_by(key)
    start = trace_key(f"reading {reader}")
    yield queue.where(key >= start)
    yield queue.where(key < start)


def count_read(db: Db, reader: str | None = None) -> int:
    """Count the traces that have a note or are marked as fine."""
    query = select(func.count(readings.c.trace_key.distinct())).where(was_read)
    if reader:
        query = query.where(readings.c.reader == reader)
    return db.execute(query).scalar_one()
