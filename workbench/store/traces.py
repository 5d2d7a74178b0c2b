"""Traces, which never change once stored."""

from collections.abc import Iterable, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import orjson
from sqlalchemy import BigInteger, Column, Row, Table, Text, select

from workbench.core.hashing import trace_key
from workbench.core.traces import Message, Trace
from workbench.store.sql import Db, chunks, insert_rows, metadata

traces = Table(
    "traces",
    metadata,
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False),
    Column("content_hash", Text, nullable=False),
    Column("question", Text, nullable=False),
    Column("answer", Text),
    Column("details", Text, nullable=False),  # JSON: the Trace's other fields, where not empty
)
TRACE_COLUMNS = (traces.c.id, traces.c.question, traces.c.answer, traces.c.details)
_DETAILS = Trace._fields[3:]


class Added(NamedTuple):
    new: list[Trace]
    known: list[Trace]
    conflicting: list[Trace]  # the id is taken by other content


def add(db: Db, chunk: Sequence[Trace]) -> Added:
    """Store the traces that are new, out of at most one `chunks` length."""
    keys = [trace_key(trace.id) for trace in chunk]
    query = select(traces.c.key, traces.c.content_hash).where(traces.c.key.in_(keys))
    stored: dict[int, str] = dict(db.execute(query).all())
    added = Added([], [], [])
    rows = []
    for key, trace in zip(keys, chunk, strict=True):
        content = trace.content_hash
        if key in stored:
            (added.known if stored[key] == content else added.conflicting).append(trace)
        else:
            stored[key] = content
            added.new.append(trace)
            rows.append((key, trace.id, content, trace.question, trace.answer, _details(trace)))
    insert_rows(db, traces, rows)
    return added


def by_id(db: Db, ids: Iterable[str]) -> dict[str, Trace]:
    """Unknown ids are left out."""
    found = (
        as_trace(row)
        for keys in chunks(map(trace_key, ids))
        for row in db.execute(select(*TRACE_COLUMNS).where(traces.c.key.in_(keys)))
    )
    return {trace.id: trace for trace in found}


def as_trace(row: Row[*tuple[Any, ...]]) -> Trace:
    """From a row that starts with TRACE_COLUMNS."""
    details = orjson.loads(row[3])
    for name, value in details.items():
        if name in ("history", "tools"):
            details[name] = tuple(Message(*message) for message in value)
        elif name == "metadata":
            details[name] = MappingProxyType(value)
        elif isinstance(value, list):
            details[name] = tuple(value)
    return Trace(row[0], row[1], row[2], **details)


def _details(trace: Trace) -> str:
    details = {name: value for name, value in zip(_DETAILS, trace[3:], strict=True) if value}
    return orjson.dumps(details, default=_plain).decode()


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, Message) else dict(value)
