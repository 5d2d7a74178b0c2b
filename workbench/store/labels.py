"""The append-only label log, and the final labels that follow from it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    Index,
    Integer,
    Select,
    Table,
    Text,
    delete,
    func,
    insert,
    select,
)

from workbench.core.hashing import trace_key
from workbench.core.labels import Choice, Label, Mode, Queue, final_label
from workbench.store.sql import Db, chunks, insert_rows, metadata, now, owned_by, trace_column

labels = Table(
    "labels",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("uid", Text, nullable=False, unique=True),
    owned_by("mode_id", "modes.id"),
    trace_column(),
    Column("trace_id", Text, nullable=False),
    Column("labeller", Text, nullable=False),
    Column("choice", Text, nullable=False),
    Column("criteria_version", Integer, nullable=False),
    Column("queue", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("time", Text, nullable=False),
    Index(None, "mode_id", "trace_key"),
    Index(None, "mode_id", "labeller", "id"),
    Index(None, "mode_id", "queue", "labeller", "trace_key"),
)
# Derived from the log by `append`, one set of rows for each meaning that the criteria have had.
finals = Table(
    "final_labels",
    metadata,
    owned_by("mode_id", "modes.id", primary_key=True),
    Column("meaning", Integer, primary_key=True),
    trace_column(primary_key=True),
    Column("verdict", Text),  # null on a tie
    Column("reason", Text, nullable=False),
    Column("passes", Integer, nullable=False),
    Column("fails", Integer, nullable=False),
    Column("adjudicated", Boolean, nullable=False),
    Column("found_by", Text, nullable=False),  # the queue of the trace's first Pass or Fail ever
    sqlite_with_rowid=False,
)


def current_finals(mode: Mode) -> ColumnElement[bool]:
    """Picks the final labels that count: those given under the criteria's present meaning."""
    return (finals.c.mode_id == mode.id) & (finals.c.meaning == mode.criteria.meaning)


def log_of(mode: Mode) -> Select[*tuple[Any, ...]]:
    """The log in order, as rows for `as_label`."""
    columns = ("trace_id", "labeller", "choice", "criteria_version", "queue", "reason", "uid", "time")
    return select(*labels.c[columns]).where(labels.c.mode_id == mode.id).order_by(labels.c.id)


def as_label(row: Iterable[Any]) -> Label:
    trace_id, labeller, choice, criteria_version, queue, *rest = row
    return Label(trace_id, labeller, Choice(choice), criteria_version, Queue(queue), *rest)


def last_id(db: Db) -> int:
    """Where the log ends now."""
    return db.scalar(select(func.max(labels.c.id))) or 0


def on_trace(db: Db, mode: Mode, trace_id: str, *, up_to: int | None = None) -> list[Label]:
    """One trace's entries under the present meaning, in order. Not for showing to tuning."""
    query = log_of(mode).where(
        labels.c.trace_key == trace_key(trace_id), labels.c.criteria_version >= mode.criteria.meaning
    )
    return list(map(as_label, db.execute(query if up_to is None else query.where(labels.c.id <= up_to))))


def append(db: Db, mode: Mode, entries: Iterable[Label]) -> int:
    """Write the entries whose uid is new, and return how many those were. Read `mode` in this transaction."""
    written = 0
    shared = {"mode_id": mode.id, "time": now()}
    for chunk in chunks(entries):
        new = {entry.uid: entry for entry in chunk}
        for uid in db.scalars(select(labels.c.uid).where(labels.c.uid.in_(new))):
            del new[uid]
        if new:
            db.execute(insert(labels), [_as_row(entry) | shared for entry in new.values()])
            _settle(db, mode, list({trace_key(entry.trace_id) for entry in new.values()}))
            written += len(new)
    return written


def _as_row(entry: Label) -> dict[str, Any]:
    row = {name: getattr(entry, name) for name in Label.__slots__}
    return row | {"trace_key": trace_key(entry.trace_id)}


def _settle(db: Db, mode: Mode, keys: list[int]) -> None:
    logs: defaultdict[str, list[Label]] = defaultdict(list)
    for entry in map(as_label, db.execute(log_of(mode).where(labels.c.trace_key.in_(keys)))):
        logs[entry.trace_id].append(entry)
    meaning = mode.criteria.meaning
    rows = []
    for trace_id, log in logs.items():
        if final := final_label(entry for entry in log if entry.criteria_version >= meaning):
            verdict = None if final.verdict is None else final.verdict.value
            found_by = next(entry.queue for entry in log if entry.choice in (Choice.PASS, Choice.FAIL))
            summary = (final.reason, final.passes, final.fails, final.adjudicated, found_by.value)
            rows.append((mode.id, meaning, trace_key(trace_id), verdict, *summary))
    db.execute(delete(finals).where(current_finals(mode), finals.c.trace_key.in_(keys)))
    insert_rows(db, finals, rows)
