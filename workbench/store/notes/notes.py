"""Notes. Each belongs to a reading, which says who wrote it and how they came to the trace."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    Row,
    Select,
    Table,
    Text,
    delete,
    exists,
    false,
    func,
    insert,
    select,
    update,
)

from workbench.core.hashing import trace_key
from workbench.core.notes import FoundBy, Note, NoteRow, Remark
from workbench.store.db.sql import Db, chunks, metadata, owned_by, trace_column
from workbench.store.notes.groups import groups
from workbench.store.notes.readings import add_readings, readings

notes = Table(
    "notes",
    metadata,
    Column("id", Integer, primary_key=True),
    owned_by("reading_id", "readings.id"),
    trace_column(),
    Column("trace_id", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("step", Integer),
    Column("group_id", ForeignKey("note_groups.id", ondelete="SET NULL")),
    Column("is_edited", Boolean, nullable=False, server_default=false()),
    Index(None, "reading_id"),
    Index(None, "trace_key"),
    Index(None, "group_id"),
    sqlite_autoincrement=True,  # people type these ids, so a deleted note's id is not given out again
)


def could_be_id(value: object) -> bool:
    return isinstance(value, Integral) and 0 < int(value) < 2**31


def add(db: Db, rows: Sequence[NoteRow]) -> None:
    """Store readings whose uids are new, and the notes among them, in no group."""
    reading_ids = add_readings(db, rows)
    values = [
        {
            "reading_id": reading_ids[row.reading.uid],
            "trace_key": trace_key(row.reading.trace_id),
            "trace_id": row.reading.trace_id,
            "text": row.reading.text,
            "step": row.reading.step,
        }
        for row in rows
        if row.reading.remark is Remark.NOTE
    ]
    if values:
        db.execute(insert(notes), values)


def selection() -> Select[*tuple[Any, ...]]:
    """Select notes in the order of writing, as rows for `as_note`."""
    columns = (*notes.c["id", "trace_id", "text", "step"], *readings.c["reader", "found_by", "time"])
    return select(*columns, groups.c.name).join_from(notes, readings).outerjoin(groups).order_by(notes.c.id)


def as_note(row: Row[*tuple[Any, ...]]) -> Note:
    return Note(
        row.id, row.trace_id, row.text, row.step, row.reader, FoundBy(row.found_by), row.time, row.name
    )


def on_traces(db: Db, trace_ids: Iterable[str]) -> dict[str, Note]:
    """Fetch the notes on these traces, by their readings' uids."""
    query = selection().add_columns(readings.c.uid)
    keys = chunks(set(map(trace_key, trace_ids)))
    rows = (row for chunk in keys for row in db.execute(query.where(notes.c.trace_key.in_(chunk))))
    return {row.uid: as_note(row) for row in rows}


def ids_in_group(db: Db, group_id: int) -> list[int]:
    return list(db.scalars(select(notes.c.id).where(notes.c.group_id == group_id)))


def count(db: Db) -> int:
    return db.execute(select(func.count()).select_from(notes)).scalar_one()


def rewrite(db: Db, note_id: int, text: str, step: int | None) -> None:
    db.execute(update(notes).where(notes.c.id == note_id).values(text=text, step=step, is_edited=True))


def is_edited(db: Db, reading_uid: str) -> bool:
    return bool(db.scalar(select(notes.c.is_edited).join(readings).where(readings.c.uid == reading_uid)))


def keep_group(db: Db, old_uid: str, new_uid: str) -> None:
    """Put the new reading's note into the group of the old one's."""
    group_id = db.scalar(select(notes.c.group_id).join(readings).where(readings.c.uid == old_uid))
    of_new = notes.c.reading_id.in_(select(readings.c.id).where(readings.c.uid == new_uid))
    db.execute(update(notes).where(of_new).values(group_id=group_id))


def move(db: Db, note_ids: Iterable[int], group_id: int | None) -> None:
    for chunk in chunks(note_ids):
        db.execute(update(notes).where(notes.c.id.in_(chunk)).values(group_id=group_id))
    drop_empty_groups(db)


def remove(db: Db, note_id: int) -> None:
    db.execute(delete(notes).where(notes.c.id == note_id))
    drop_empty_groups(db)


def remove_of_reading(db: Db, reading_id: int) -> None:
    db.execute(delete(notes).where(notes.c.reading_id == reading_id))
    drop_empty_groups(db)


def drop_empty_groups(db: Db) -> None:
    db.execute(delete(groups).where(~exists().where(notes.c.group_id == groups.c.id)))
