"""Traces. What a stored one says changes only where an earlier release misread its file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import orjson
from sqlalchemy import BigInteger, Column, Row, Select, Table, Text, bindparam, select, update

from workbench.core.chunks import sized_chunks
from workbench.core.hashing import trace_key
from workbench.core.traces import Attachment, Message, Trace
from workbench.store.data import editions, search_backlog
from workbench.store.db.sql import Db, chunks, insert_rows, metadata, placeholders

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
TRACES_AT_ONCE = 100  # in a streamed query; an agent's run can take megabytes
_DETAILS = Trace._fields[3:]


# As the table holds a trace: its key, id, content hash, question, answer and details.
Encoded = tuple[int, str, str, str, str | None, str]


class Added(NamedTuple):
    new: list[Trace]
    known: list[Trace]
    conflicting: list[Trace]  # the id is taken by other content


def encode(trace: Trace) -> Encoded:
    """Turn a trace into a row of the table. One with no id gets its content hash for an id."""
    content_hash = trace.content_hash
    id_ = trace.id or content_hash
    return trace_key(id_), id_, content_hash, trace.question, trace.answer, _details(trace)


def add(db: Db, chunk: Sequence[Trace]) -> Added:
    """Store the traces that are new, out of at most one `chunks` length."""
    rows = list(map(encode, chunk))
    stored = hashes_and_details(db, rows)
    added, new_rows = Added([], [], []), []
    for trace, row in zip(chunk, rows, strict=True):
        key, _, content_hash, _, _, details = row
        if key not in stored:
            stored[key] = (content_hash, details)
            added.new.append(trace)
            new_rows.append(row)
        elif stored[key][0] == content_hash:
            added.known.append(trace)
        else:
            added.conflicting.append(trace)
    insert(db, new_rows)
    return added


def insert(db: Db, rows: Sequence[Encoded]) -> None:
    insert_rows(db, traces, rows)
    search_backlog.add(db, [row[0] for row in rows])


def hashes_and_details(db: Db, rows: Sequence[Encoded]) -> dict[int, tuple[str, str]]:
    """Fetch what is stored under these rows' keys. For speed it goes straight to the driver."""
    if not rows:
        return {}
    query = f'SELECT "key", content_hash, details FROM traces WHERE "key" IN ({placeholders(db, len(rows))})'
    stored = db.exec_driver_sql(query, tuple([row[0] for row in rows])).all()
    return {key: (content_hash, details) for key, content_hash, details in stored}


def replace_details(db: Db, changed: Sequence[Trace]) -> None:
    """Save the time, model, group or metadata that stored traces have gained."""
    if changed:
        rows = [{"trace": trace_key(trace.id), "details": _details(trace)} for trace in changed]
        db.execute(update(traces).where(traces.c.key == bindparam("trace")), rows)
        editions.renew_all(db)


def replace_text(db: Db, changed: Sequence[Trace]) -> None:
    """Save other readings of stored traces, under the same ids."""
    if changed:
        names = ("trace", "id", "content_hash", "question", "answer", "details")
        rows = [dict(zip(names, encode(trace), strict=True)) for trace in changed]
        db.execute(update(traces).where(traces.c.key == bindparam("trace")), rows)
        editions.renew_all(db)
        search_backlog.add(db, [trace_key(trace.id) for trace in changed])


def by_id(db: Db, ids: Iterable[str]) -> dict[str, Trace]:
    """Fetch traces by id. Unknown ids are left out."""
    stored = (
        as_trace(row)
        for keys in chunks(map(trace_key, ids))
        for row in db.execute(select(*TRACE_COLUMNS).where(traces.c.key.in_(keys)))
    )
    return {trace.id: trace for trace in stored}


def stream(db: Db, keys: Iterable[int]) -> Iterator[tuple[int, Trace]]:
    """Yield traces with their keys, in key order. Only a few are held at a time, and no query stays open."""
    query = select(*TRACE_COLUMNS, traces.c.key).order_by(traces.c.key)
    for chunk in chunks(sorted(keys), TRACES_AT_ONCE):
        for row in db.execute(query.where(traces.c.key.in_(chunk))).all():
            yield row.key, as_trace(row)


def ids_of(db: Db, keys: Iterable[int]) -> dict[int, str]:
    """Unknown keys are left out."""
    query = select(traces.c.key, traces.c.id)
    return {
        key: id_ for chunk in chunks(keys) for key, id_ in db.execute(query.where(traces.c.key.in_(chunk)))
    }


def by_content(db: Db, wanted: Iterable[Trace]) -> dict[str, list[Trace]]:
    """Fetch the traces that say the same as any of these, by content hash. This reads every trace's hash."""
    hashes, by_hash = {trace.content_hash for trace in wanted}, defaultdict(list)
    every = select(traces.c.id, traces.c.content_hash).execution_options(yield_per=5000)
    ids = [id_ for id_, content in db.execute(every) if content in hashes] if hashes else []
    for _, trace in sorted(by_id(db, ids).items()):
        by_hash[trace.content_hash].append(trace)
    return by_hash


def first_page(db: Db, query: Select[*tuple[Any, ...]], count: int) -> list[Trace]:
    """Fetch the first `count` traces of a query of TRACE_COLUMNS, or fewer where they are long."""
    with db.execute(query.limit(count).execution_options(yield_per=TRACES_AT_ONCE)) as rows:
        page = next(sized_chunks(rows, lambda row: len(row[1]) + len(row[2] or "") + len(row[3]), count), [])
    return list(map(as_trace, page))


def as_trace(row: Row[*tuple[Any, ...]]) -> Trace:
    """Make a trace from a row that starts with TRACE_COLUMNS."""
    details = orjson.loads(row[3])
    for name, value in details.items():
        if name in ("history", "tools", "closing"):
            details[name] = tuple(Message(*message) for message in value)
        elif name == "attachments":
            details[name] = tuple(Attachment(*attached) for attached in value)
        elif name == "metadata":
            details[name] = MappingProxyType(value)
        elif isinstance(value, list):
            details[name] = tuple(value)
    return Trace(row[0], row[1], row[2], **details)


def group_and_model(details: str) -> tuple[str, str]:
    """Read these two from a trace's stored details, which is far quicker than making the trace."""
    fields = orjson.loads(details)
    return fields.get("group", ""), fields.get("model", "")


def _details(trace: Trace) -> str:
    details = {name: value for name, value in zip(_DETAILS, trace[3:]) if value}  # noqa: B905
    return orjson.dumps(details, _plain).decode()


def _plain(value: Any) -> Any:
    if isinstance(value, Message | Attachment):
        return list(value)
    return dict(value)
