"""Notes. Each belongs to a reading, which says who wrote it and how they came to the trace."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import (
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
    func,
    insert,
    select,
    update,
)

from workbench.core.hashing import trace_key
from workbench.core.notes import FoundBy, Note, Reading
from workbench.store.db.sql import Db, chunks, metadata, owned_by, trace_column
from workbench.store.notes.groups import groups
from workbench.store.notes.readings import readings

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
    Index(None, "reading_id"),
    Index(None, "trace_key"),
    Index(None, "group_id"),
    sqlite_autoincrement=True,  # people type these ids, so a deleted note's id is not given out again
)


def add(db: Db, reading_id: int, reading: Reading) -> int:
    row = {
        "reading_id": reading_id,
        "trace_key": trace_key(reading.trace_id),
        "trace_id": reading.trace_id,
        "text": reading.text,
        "step": reading.step,
    }
    return int(db.execute(insert(notes).returning(notes.c.id), row).scalar_one())


def selection() -> Select[*tuple[Any, ...]]:
    """Select notes in the order of writing, as rows for `as_note`."""
    columns = (*notes.c["id", "trace_id", "text", "step"], *readings.c["reader", "found_by", "time"])
    return select(*columns, groups.c.name).join_from(notes, readings).outerjoin(groups).order_by(notes.c.id)


def as_note(row: Row[*tuple[Any, ...]]) -> Note:
    return Note(
        row.id, row.trace_id, row.text, row.step, row.reader, FoundBy(row.found_by), row.time, row.name
    )


def by_id(db: Db, ids: Iterable[int]) -> dict[int, Note]:
    """Fetch notes by id. Unknown ids are left out."""
    rows = (row for chunk in chunks(ids) for row in db.execute(selection().where(notes.c.id.in_(chunk))))
    return {row.id: as_note(row) for row in rows}


def count(db: Db) -> int:
    return db.execute(select(func.count()).select_from(notes)).scalar_one()


def rewrite(db: Db, note_id: int, text: str, step: int | None) -> None:
    db.execute(update(notes).where(notes.c.id == note_id).values(text=text, step=step))


def remove(db: Db, note_id: int) -> None:
    db.execute(delete(notes).where(notes.c.id == note_id))
    drop_empty_groups(db)


def remove_of_reading(db: Db, reading_id: int) -> None:
    db.execute(delete(notes).where(notes.c.reading_id == reading_id))
    drop_empty_groups(db)


def drop_empty_groups(db: Db) -> None:
    db.execute(delete(groups).where(~exists().where(notes.c.group_id == groups.c.id)))
