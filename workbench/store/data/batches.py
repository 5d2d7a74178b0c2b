"""Named sets of traces, with running counts of their outcomes. A trace can be in several."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import repeat
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    Index,
    Integer,
    Table,
    Text,
    bindparam,
    column,
    delete,
    func,
    insert,
    select,
    table,
    update,
)

from workbench.core.errors import NotFoundError
from workbench.core.hashing import trace_key
from workbench.store.data import editions
from workbench.store.db.sql import Db, chunks, insert_rows, metadata, owned_by, trace_column
from workbench.store.labelling import counts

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
tallies = Table(
    "tallies",
    metadata,
    owned_by("version_id", "judge_versions.id", primary_key=True),
    owned_by("batch_id", "batches.id", primary_key=True),
    Column("result", Text, primary_key=True),
    Column("model", Text, primary_key=True),
    Column("n", Integer, nullable=False),
)
# The columns that the tallies count. Their table is in `store.judges.outcomes`, which builds on batches.
_outcomes = table(
    "outcomes", column("trace_key", BigInteger), *map(column, ("version_id", "result", "model"))
)
_NAMED = select(batches).where(batches.c.name == bindparam("name"))


@dataclass(frozen=True, slots=True)
class Batch:
    id: int
    name: str
    size: int
    time: str

    @property
    def may_hold_stand_ins(self) -> bool:
        """Whether an earlier release made it, which took a row with no id for any trace with that content.

        Those releases recorded a batch's time in whole seconds.
        """
        return "." not in self.time


def listed(db: Db) -> list[Batch]:
    return [Batch(*row) for row in db.execute(select(batches).order_by(batches.c.id))]


def find(db: Db, name: str) -> Batch | None:
    row = db.execute(_NAMED, {"name": name}).first()
    if row is None:
        return None
    return Batch(*row)


def named(db: Db, name: str) -> Batch:
    batch = find(db, name)
    if batch is None:
        raise NotFoundError("batch", name, (known.name for known in listed(db)))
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
    here = members.c.batch_id == batch.id
    for chunk in chunks(keys):
        inside = db.scalars(select(members.c.trace_key).where(here, members.c.trace_key.in_(chunk)))
        outside = sorted(set(chunk).difference(inside))
        if outside:
            enrol(db, batch, outside)
            count_in_tallies(db, +1, outside, batch_id=batch.id)
            counts.discard_all(db)


def fill(db: Db, batch: Batch, keys: Iterable[int]) -> None:
    """Put traces in an empty batch, and count their outcomes in one pass."""
    enrol(db, batch, keys)
    _count_chosen(db, +1, members.c.batch_id == batch.id)
    counts.discard_all(db)


def enrol(db: Db, batch: Batch, keys: Iterable[int]) -> None:
    """Add the keys and count nothing, which is enough only for new traces. Rising keys are fastest."""
    for chunk in chunks(keys):
        insert_rows(db, members, list(zip(repeat(batch.id), chunk)))
        _resize(db, batch, len(chunk))


def leave(db: Db, batch: Batch, keys: Iterable[int]) -> None:
    """Take out traces that are in the batch, and their outcomes from its counts."""
    for chunk in chunks(keys):
        count_in_tallies(db, -1, chunk, batch_id=batch.id)
        db.execute(delete(members).where(members.c.batch_id == batch.id, members.c.trace_key.in_(chunk)))
        _resize(db, batch, -len(chunk))
        counts.discard_all(db)


def count_in_tallies(
    db: Db, sign: int, keys: Sequence[int], *, batch_id: int | None = None, version_id: int | None = None
) -> None:
    """Add these traces' outcomes to the counts of one batch or of one judge version, or take them away."""
    if batch_id is not None:
        _count_chosen(db, sign, (members.c.batch_id == batch_id) & members.c.trace_key.in_(keys))
    else:
        _count_chosen(db, sign, (_outcomes.c.version_id == version_id) & _outcomes.c.trace_key.in_(keys))


def add_to_tallies(db: Db, batch: Batch, version_id: int, by_result: Mapping[str, int]) -> None:
    """Add recorded verdicts that are already counted. They name no model."""
    _change_tallies(db, [(version_id, batch.id, result, "", n) for result, n in by_result.items()])


def _count_chosen(db: Db, sign: int, chosen: ColumnElement[bool]) -> None:
    cell = (_outcomes.c.version_id, members.c.batch_id, _outcomes.c.result, _outcomes.c.model)
    query = select(*cell, func.count()).join_from(
        _outcomes, members, members.c.trace_key == _outcomes.c.trace_key
    )
    changes = [(*key, sign * count) for *key, count in db.execute(query.where(chosen).group_by(*cell))]
    _change_tallies(db, changes)


def _change_tallies(db: Db, changes: Sequence[tuple[Any, ...]]) -> None:
    insert_rows(db, tallies, changes, on_conflict="UPDATE SET n = tallies.n + excluded.n")


def _resize(db: Db, batch: Batch, change: int) -> None:
    db.execute(update(batches).where(batches.c.id == batch.id).values(size=batches.c.size + change))
    editions.renew(db, batch.id)
