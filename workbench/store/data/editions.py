"""A random mark for each batch, which is renewed whenever its traces or what they say change.

What was worked out from a batch's traces holds for as long as its mark does, in any copy of the project.
"""

from uuid import uuid4

from sqlalchemy import Column, Table, Text, select, update

from workbench.store.db.sql import Db, metadata, owned_by, replace_rows

editions = Table(
    "batch_editions",
    metadata,
    owned_by("batch_id", "batches.id", primary_key=True),
    Column("edition", Text, nullable=False),
)


def of(db: Db, batch_id: int) -> str | None:
    """A batch that has never held a trace has none."""
    edition: str | None = db.scalar(select(editions.c.edition).where(editions.c.batch_id == batch_id))
    return edition


def renew(db: Db, batch_id: int) -> None:
    replace_rows(db, editions, [(batch_id, uuid4().hex)])


def renew_all(db: Db) -> None:
    db.execute(update(editions).values(edition=uuid4().hex))
