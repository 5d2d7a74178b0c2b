"""Named sets of traces. A trace can be in several."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import repeat

from sqlalchemy import Column, Index, Integer, Table, Text, delete, insert, select, update

from workbench.core.errors import NotFoundError
from workbench.core.hashing import trace_key
from workbench.store.db.sql import Db, chunks, insert_rows, metadata, owned_by, trace_column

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

    @property
    def may_hold_stand_ins(self) -> bool:
        """Whether it was made when a row with no id was any stored trace with its content, of whatever time.

        The times of those batches are in whole seconds.
        """
        return "." not in self.time


def listed(db: Db) -> list[Batch]:
    return [Batch(*row) for row in db.execute(select(batches).order_by(batches.c.id))]


def find(db: Db, name: str) -> Batch | None:
    row = db.execute(select(batches).where(batches.c.name == name)).first()
    return Batch(*row) if row else None


def named(db: Db, name: str) -> Batch:
    batch = find(db, name)
    if batch is None:
        raise NotFoundError("batch", name, (each.name for each in listed(db)))
    return batch


def ensure(db: Db, name: str) -> Batch:
    if find(db, name) is None:
        time = datetime.now(UTC).isoformat(timespec="milliseconds")  # see `may_hold_stand_ins`
        db.execute(insert(batches).values(name=name, size=0, time=time))
    return named(db, name)


def join(db: Db, batch: Batch, new_ids: Iterable[str], known_ids: Iterable[str] = ()) -> None:
    """Put traces in a batch: those just stored, and those stored before, which may have outcomes."""
    enrol(db, batch, sorted(map(trace_key, new_ids)))
    join_keys(db, batch, set(map(trace_key, known_ids)))


def join_keys(db: Db, batch: Batch, keys: Iterable[int]) -> None:
    """Add those that are not in the batch, and count their outcomes."""
    from workbench.store.judges.outcomes import count_in_tallies

    here = members.c.batch_id == batch.id
    for chunk in chunks(keys):
        inside = db.scalars(select(members.c.trace_key).where(here, members.c.trace_key.in_(chunk)))
        if outside := sorted(set(chunk).difference(inside)):
            enrol(db, batch, outside)
            count_in_tallies(db, +1, here, members.c.trace_key.in_(outside))


def enrol(db: Db, batch: Batch, keys: Iterable[int]) -> None:
    """Add the keys of traces that are not in the batch, and count no outcomes. Rising keys are fastest."""
    for chunk in chunks(keys):
        insert_rows(db, members, list(zip(repeat(batch.id), chunk)))
        _resize(db, batch, len(chunk))


def leave(db: Db, batch: Batch, keys: Iterable[int]) -> None:
    """Take out traces that are in the batch, and their outcomes from its counts."""
    from workbench.store.judges.outcomes import count_in_tallies

    for chunk in chunks(keys):
        these = (members.c.batch_id == batch.id, members.c.trace_key.in_(chunk))
        count_in_tallies(db, -1, *these)
        db.execute(delete(members).where(*these))
        _resize(db, batch, -len(chunk))


def _resize(db: Db, batch: Batch, change: int) -> None:
    db.execute(update(batches).where(batches.c.id == batch.id).values(size=batches.c.size + change))
