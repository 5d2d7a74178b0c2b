"""The traces that an earlier release read from their files. An import may give each today's reading, once."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import BigInteger, Column, Index, Table, Text, select, union, update

from workbench.core.hashing import text_key, trace_key
from workbench.core.traces import Trace
from workbench.store.data.traces import TRACE_COLUMNS, as_trace, traces
from workbench.store.db.sql import Db, chunks, metadata, trace_column
from workbench.store.labelling.labels import labels
from workbench.store.notes.notes import notes
from workbench.store.pairs.comparisons import outputs

# Where the id was made from the content, a row finds its trace by the keys of two texts: see `_text_keys`.
earlier_traces = Table(
    "earlier_traces",
    metadata,
    trace_column(primary_key=True),
    Column("first_text", BigInteger),
    Column("second_text", BigInteger),
    Column("hash_before", Text),  # null until the trace is read again
    Index(None, "first_text"),
)


class Earlier(NamedTuple):
    trace: Trace
    hash_before: str | None


def exist(db: Db) -> bool:
    return bool(db.scalar(select(select(earlier_traces).exists())))


def by_key(db: Db, keys: Iterable[int]) -> dict[int, Earlier]:
    key = earlier_traces.c.trace_key
    query = select(*TRACE_COLUMNS, key, earlier_traces.c.hash_before).join_from(
        earlier_traces, traces, traces.c.key == key
    )
    return {
        row.trace_key: Earlier(as_trace(row), row.hash_before)
        for chunk in chunks(keys)
        for row in db.execute(query.where(key.in_(chunk)))
    }


def with_first_text(db: Db, text_keys: Iterable[int]) -> Iterator[tuple[int, int, int]]:
    """Yield the keys of the first text, the second text and the trace."""
    query = select(*earlier_traces.c["first_text", "second_text", "trace_key"])
    for chunk in chunks(text_keys):
        yield from db.execute(query.where(earlier_traces.c.first_text.in_(chunk)))


def stored(db: Db, keys: Collection[int]) -> set[int]:
    """Pick the keys that any trace has, whichever release stored it."""
    return set(db.scalars(select(traces.c.key).where(traces.c.key.in_(keys))))


def must_keep_their_text(db: Db, keys: Collection[int]) -> set[int]:
    """Pick the traces with a marked step, whose number could shift, and those that a comparison holds."""
    marked = (
        select(table.c.trace_key).where(table.c.trace_key.in_(keys), table.c.step.is_not(None))
        for table in (labels, notes)
    )
    compared = select(outputs.c.trace_key).where(outputs.c.trace_key.in_(keys))
    return set(db.scalars(union(*marked, compared)))


def mark_as_reread(db: Db, readings: Sequence[tuple[Trace, Trace]]) -> None:
    """Record each trace's earlier reading by its hash, and today's by its texts."""
    for before, now in readings:
        values: dict[str, object] = {"hash_before": before.content_hash}
        if before.id.startswith(before.content_hash):
            values["first_text"], values["second_text"] = _text_keys(now)
        db.execute(
            update(earlier_traces).where(earlier_traces.c.trace_key == trace_key(now.id)).values(values)
        )


def _text_keys(trace: Trace) -> tuple[int, int]:
    """Choose two texts that few other traces share, even where many end alike or begin alike."""
    shorter, longer = sorted((trace.question, trace.answer or ""), key=len)
    asked_before = (text for role, text in trace.history if role == "user")
    return text_key(longer), text_key(max([shorter, *asked_before], key=len))
