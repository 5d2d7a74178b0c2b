"""The labelled traces that a failure mode's last split gave no part, since any would leak or bias test.

Finding them takes every labelled trace's text, so the split notes them for the pages that only count.
"""

from collections.abc import Iterable

from sqlalchemy import Table, delete

from workbench.core.hashing import trace_key
from workbench.core.labels import Mode
from workbench.store.db.sql import Db, insert_rows, metadata, owned_by, trace_column
from workbench.store.labelling import counts

held_out = Table(
    "held_out",
    metadata,
    owned_by("mode_id", "modes.id", primary_key=True),
    trace_column(primary_key=True),
    sqlite_with_rowid=False,
)


def save(db: Db, mode: Mode, trace_ids: Iterable[str]) -> None:
    clear(db, mode)
    insert_rows(db, held_out, [(mode.id, trace_key(id_)) for id_ in trace_ids])


def clear(db: Db, mode: Mode) -> None:
    db.execute(delete(held_out).where(held_out.c.mode_id == mode.id))
    counts.discard(db, mode)
