"""Named sets of traces. A trace can be in several."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import repeat

from sqlalchemy import Column, Index, Integer, Table, Text, insert, select, update

from workbench.core.errors import NotFoundError
from workbench.core.hashing import trace_key
from workbench.store.sql import Db, chunks, insert_rows, metadata, now, owned_by, trace_column

batches = Table(
    "batches",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("size", Integer, nullable=False),  # kept as traces join, so that no page counts them
    Column("time", Text, nullable=False),
)
members = Table(
    "members",
    metadata,
    owned_by("batch_id", "batches.id", primary_key=True),
    trace_column(primary_key=True),
    Index(None, "trace_key"),
    sqlite_with_rowid=False,
)


@dataclass(frozen=True, slots=True)
class Batch:
    id: int
    name: str
    size: int
    time: str


def listed(db: Db) -> list[Batch]:
    return [Batch(*row) for row in db.execute(select(batches).order_by(batches.c.id))]


def named(db: Db, name: str) -> Batch:
    row = db.execute(select(batches).where(batches.c.name == name)).first()
    if row is None:
        raise NotFoundError("batch", name, (batch.name for batch in listed(db)))
    return Batch(*row)


def ensure(db: Db, name: str) -> Batch:
    if db.scalar(select(batches.c.id).where(batches.c.name == name)) is None:
        db.execute(insert(batches).values(name=name, size=0, time=now()))
    return named(db, name)


def join(db: Db, batch: Batch, new_ids: Iterable[str], known_ids: Iterable[str] = ()) -> None:
    """Put traces in a batch: those just stored, and those stored before, which may have outcomes."""
    from workbench.store.outcomes import count_in_tallies

    enrol(db, batch, list(map(trace_key, new_ids)))
    here = members.c.batch_id == batch.id
    for keys in chunks(set(map(trace_key, known_ids))):
        inside = db.scalars(select(members.c.trace_key).where(here, members.c.trace_key.in_(keys)))
        if outside := sorted(set(keys).difference(inside)):
            enrol(db, batch, outside)
            count_in_tallies(db, +1, here, members.c.trace_key.in_(outside))


def enrol(db: Db, batch: Batch, keys: list[int]) -> None:
    """Add the keys of traces that are not in the batch, and count no outcomes. Many at once is fastest."""
    for chunk in chunks(sorted(keys)):
        insert_rows(db, members, list(zip(repeat(batch.id), chunk)))
    db.execute(update(batches).where(batches.c.id == batch.id).values(size=batches.c.size + len(keys)))
