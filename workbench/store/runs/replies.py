"""Every reply that was paid for, by the hash of its whole request."""

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Column, Double, Select, Table, Text, delete, select

from workbench.core.hashing import trace_key
from workbench.core.traces import Trace
from workbench.store.db.sql import Db, chunks, metadata, replace_rows, trace_column
from workbench.store.runs import jobs

# A reply has a row for each trace that it is about, so that deleting any of them finds it.
replies = Table(
    "replies",
    metadata,
    Column("request", Text, primary_key=True),
    trace_column(primary_key=True),
    Column("reply", Text, nullable=False),  # JSON
    Column("time", Double, nullable=False),  # seconds since 1970
)
_NO_TRACE = 0


class Stored(NamedTuple):
    fields: dict[str, Any]
    time: float


def aliases_of(trace: Trace) -> tuple[str, ...]:
    """Name a trace by what it says: in full, and by its question and answer alone.

    A pinned judge may see a trace before it is imported, or under another id. Its replies are stored under
    these names too, so that deleting the trace finds them.
    """
    bare = Trace("", trace.question, trace.answer)
    return f"content:{trace.content_hash}", f"content:{bare.content_hash}"


def save(db: Db, by_request: Mapping[str, tuple[Any, Sequence[str]]]) -> None:
    """Store each reply, a dataclass, under the ids of the traces that it is about."""
    now = time.time()
    rows = [
        (request, key, orjson.dumps(reply).decode(), now)
        for request, (reply, about) in by_request.items()
        for key in set(map(trace_key, about)) or {_NO_TRACE}
    ]
    replace_rows(db, replies, rows)


def find(db: Db, requests: Iterable[str]) -> dict[str, Stored]:
    """Return the latest reply to each of these requests that has one."""
    query = select(replies.c.request, replies.c.reply, replies.c.time).order_by(replies.c.time)
    return {
        request: Stored(orjson.loads(reply), at)
        for chunk in chunks(requests)
        for request, reply, at in db.execute(query.where(replies.c.request.in_(chunk)))
    }


def forget(db: Db, trace_keys: Select[int] | Sequence[int]) -> None:
    """Delete every reply about any of these traces, with its rows under other traces."""
    about_them = select(replies.c.request).where(replies.c.trace_key.in_(trace_keys))
    db.execute(delete(replies).where(replies.c.request.in_(about_them)))
    jobs.forget_results(db)  # one may hold a reply, such as a suggested revision


def release_pages(db: Db) -> None:
    """Empty SQLite's page cache. A run reads no page twice, so the cache would only grow with the project."""
    if db.dialect.name == "sqlite":
        db.exec_driver_sql("PRAGMA shrink_memory")
