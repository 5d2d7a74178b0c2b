"""The groups that people put notes into. A group exists while it has a note."""

from sqlalchemy import Column, ForeignKey, Integer, Table, Text, insert, update

from workbench.store.db.sql import Db, metadata

groups = Table(
    "note_groups",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("mode_id", ForeignKey("modes.id", ondelete="SET NULL")),  # once it is promoted
)


def add(db: Db, name: str) -> int:
    return int(db.execute(insert(groups).values(name=name).returning(groups.c.id)).scalar_one())


def rename(db: Db, group_id: int, name: str) -> None:
    db.execute(update(groups).where(groups.c.id == group_id).values(name=name))


def link(db: Db, group_id: int, mode_id: int) -> None:
    db.execute(update(groups).where(groups.c.id == group_id).values(mode_id=mode_id))
