"""Traces, which never change once stored."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress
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
    new_keys: list[int]


def add(db: Db, chunk: Sequence[Trace]) -> Added:
    """Store the traces that are new, out of at most one `chunks` length."""
    keys = [trace_key(trace.id) for trace in chunk]
    stored = _content_hashes(db, keys)
    new, rows = [], []
    known: list[Trace] = []
    conflicting: list[Trace] = []
    for key, trace in zip(keys, chunk, strict=True):
        content = trace.content_hash
        if key in stored:
            (known if stored[key] == content else conflicting).append(trace)
        else:
            stored[key] = content
            new.append(trace)
            rows.append((key, trace.id, content, trace.question, trace.answer, _details(trace)))
    insert_rows(db, traces, rows)
    return Added(new, known, conflicting, [row[0] for row in rows])


def by_id(db: Db, ids: Iterable[str]) -> dict[str, Trace]:
    """Unknown ids are left out."""
    found = (
        as_trace(row)
        for keys in chunks(map(trace_key, ids))
        for row in db.execute(select(*TRACE_COLUMNS).where(traces.c.key.in_(keys)))
    )
    return {trace.id: trace for trace in found}


def by_content(db: Db, wanted: Iterable[Trace]) -> dict[str, list[Trace]]:
    """The stored traces that say the same as any of these, by content hash. This reads every trace's hash."""
    hashes, found = {trace.content_hash for trace in wanted}, defaultdict(list)
    every = select(traces.c.id, traces.c.content_hash).execution_options(yield_per=5000)
    ids = [id_ for id_, content in db.execute(every) if content in hashes] if hashes else []
    for _, trace in sorted(by_id(db, ids).items()):
        found[trace.content_hash].append(trace)
    return found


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


def _content_hashes(db: Db, keys: list[int]) -> dict[int, str]:
    """Straight to the driver, as in `insert_rows`."""
    marks = ", ".join(["?" if db.dialect.paramstyle == "qmark" else "%s"] * len(keys))
    query = f'SELECT "key", content_hash FROM traces WHERE "key" IN ({marks})'
    return dict(db.exec_driver_sql(query, tuple(keys)).all()) if keys else {}


def _details(trace: Trace) -> str:
    values = trace[3:]
    return orjson.dumps(dict(compress(zip(_DETAILS, values), values)), _plain).decode()  # noqa: B905


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, Message) else dict(value)
