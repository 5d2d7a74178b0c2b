"""Who has read which trace, how they came to it, and what is left to read."""

from collections.abc import Iterable, Iterator

from sqlalchemy import (
    Boolean,
    Column,
    Index,
    Integer,
    Table,
    Text,
    exists,
    func,
    insert,
    literal,
    or_,
    select,
    update,
)

from workbench.core.hashing import trace_key
from workbench.core.labels import Queue
from workbench.core.notes import FoundBy, Reading, Remark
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


def known_uids(db: Db, uids: Iterable[str]) -> set[str]:
    query = select(readings.c.uid)
    return {uid for chunk in chunks(uids) for uid in db.scalars(query.where(readings.c.uid.in_(chunk)))}


def add(db: Db, reader: str, reading: Reading) -> int:
    row = {
        "uid": reading.uid,
        "trace_key": trace_key(reading.trace_id),
        "reader": reader,
        "remark": reading.remark.value,
        "found_by": reading.found_by.value,
        "time": now(),
        "stands": reading.remark is not Remark.UNDO,
    }
    return int(db.execute(insert(readings).returning(readings.c.id), row).scalar_one())


def take_back(db: Db, reader: str, trace_id: str, found_by: FoundBy) -> int | None:
    """Undo the reader's last remark on a trace that they found this way, and return its id."""
    last = select(func.max(readings.c.id)).where(
        readings.c.trace_key == trace_key(trace_id),
        readings.c.reader == reader,
        readings.c.found_by == found_by,
        readings.c.stands,
    )
    reading_id: int | None = db.scalar(last)
    db.execute(update(readings).where(readings.c.id == reading_id).values(stands=False))
    return reading_id


def last_found_by(db: Db, reader: str, trace_id: str) -> FoundBy | None:
    query = select(readings.c.found_by).where(
        readings.c.trace_key == trace_key(trace_id), readings.c.reader == reader, readings.c.stands
    )
    found_by = db.scalar(query.order_by(readings.c.id.desc()).limit(1))
    return FoundBy(found_by) if found_by else None


def unread(reader: str, batch: Batch | None) -> Iterator[Query]:
    """Go once round the key order, from a place of the reader's own, past what anyone has read at random.

    A trace that was noted some other way still comes up: leaving it out would thin the failures.
    """
    key, scope = traces.c.key, []
    if batch:
        key, scope = members.c.trace_key, [members.c.batch_id == batch.id]
    done = exists().where(
        readings.c.trace_key == key, is_random, readings.c.stands, or_(was_read, readings.c.reader == reader)
    )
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
