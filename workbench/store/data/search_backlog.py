"""The traces that the search index is yet to read. They are noted in bulk, which costs imports little."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import JSON, Column, Integer, Table, delete, func, insert, select

from workbench.store.db.sql import Db, chunks, metadata

backlog = Table(
    "search_backlog",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("size", Integer, nullable=False),
    Column("trace_keys", JSON, nullable=False),
    sqlite_autoincrement=True,  # so that `take` cannot take a later entry for one that is gone
)
_ENTRY_SIZE = 1000  # traces; other writers wait while one entry is indexed


class Entry(NamedTuple):
    id: int
    keys: list[int]


def add(db: Db, keys: Iterable[int]) -> None:
    """Note traces that are new, or whose text has changed."""
    rows = [{"size": len(chunk), "trace_keys": chunk} for chunk in chunks(keys, _ENTRY_SIZE)]
    if rows:
        db.execute(insert(backlog), rows)


def size(db: Db) -> int:
    return db.scalar(select(func.sum(backlog.c.size))) or 0


def oldest(db: Db) -> Entry | None:
    row = db.execute(select(backlog.c.id, backlog.c.trace_keys).order_by(backlog.c.id).limit(1)).first()
    if row is None:
        return None
    return Entry(*row)


def take(db: Db, entry: Entry) -> bool:
    """Remove the entry, and tell whether it was still there. Another process may have indexed it."""
    return bool(db.execute(delete(backlog).where(backlog.c.id == entry.id)).rowcount)
