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
_AT_ONCE = 5000  # traces; the index is quicker to write and to read in large blocks


class Entries(NamedTuple):
    ids: list[int]
    keys: list[int]


def add(db: Db, keys: Iterable[int]) -> None:
    """Note traces that are new, or whose text has changed."""
    rows = [{"size": len(chunk), "trace_keys": chunk} for chunk in chunks(keys, _AT_ONCE)]
    if rows:
        db.execute(insert(backlog), rows)


def size(db: Db) -> int:
    return db.scalar(select(func.sum(backlog.c.size))) or 0


def oldest(db: Db) -> Entries:
    """Read as many entries as are worth indexing together, or none if nothing is left."""
    entries = Entries([], [])
    query = select(backlog.c.id, backlog.c.trace_keys).order_by(backlog.c.id)
    with db.execute(query.execution_options(yield_per=10)) as rows:
        for id_, keys in rows:
            entries.ids.append(id_)
            entries.keys.extend(keys)
            if len(entries.keys) >= _AT_ONCE:
                break
    return entries


def take(db: Db, entries: Entries) -> bool:
    """Remove the entries if they are all still there, and tell. Another process may have indexed some."""
    these = backlog.c.id.in_(entries.ids)
    if db.scalar(select(func.count()).where(these)) != len(entries.ids):
        return False
    db.execute(delete(backlog).where(these))
    return True
