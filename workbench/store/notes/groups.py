"""The groups that people put notes into. A group exists while it has a note."""

from sqlalchemy import Column, ForeignKey, Integer, Table, Text

from workbench.store.db.sql import metadata

groups = Table(
    "note_groups",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("mode_id", ForeignKey("modes.id", ondelete="SET NULL")),  # once it is promoted
)
