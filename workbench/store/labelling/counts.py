"""Running counts of each failure mode's labels and split, so that no page counts the labels themselves.

Writing labels adjusts them. Any other write to a table that `count_cells` reads calls `discard`, and its
transaction ends by counting again. Until then, `of` counts from those tables.
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import JSON, Column, Integer, Table, bindparam, delete, func, select

from workbench.core.labels import Mode
from workbench.store.db.sql import Db, metadata, owned_by, replace_rows
from workbench.store.db.statistics import refresh_statistics
from workbench.store.labelling.count_cells import Cells, ModeCounts, count_all, count_labels_on, criteria

mode_counts = Table(
    "mode_counts",
    metadata,
    owned_by("mode_id", "modes.id", primary_key=True),
    Column("meaning", Integer, nullable=False),  # of the criteria, when it was counted
    Column("cells", JSON, nullable=False),  # lists that end with their count
)
_OF_MODE = mode_counts.c.mode_id == bindparam("mode_id")
_STORED = select(mode_counts.c.cells).where(_OF_MODE, mode_counts.c.meaning == bindparam("meaning"))
_DISCARD = delete(mode_counts).where(_OF_MODE)
_MISSING = (
    select(criteria.c.mode_id, func.max(criteria.c.meaning))
    .group_by(criteria.c.mode_id)
    .except_(select(mode_counts.c.mode_id, mode_counts.c.meaning))
)


def of(db: Db, mode: Mode) -> ModeCounts:
    cells = _stored(db, mode)
    if cells is None:
        cells = count_all(db, mode.id, mode.criteria.meaning)
    return ModeCounts(cells)


@contextmanager
def adjusting(db: Db, mode: Mode, keys: Sequence[int]) -> Iterator[None]:
    """Keep the counts right while the block changes these traces' final labels."""
    cells, meaning = _stored(db, mode), mode.criteria.meaning
    if cells is None:
        discard(db, mode)  # any of another meaning
        yield
        return
    before = count_labels_on(db, mode.id, meaning, keys)
    yield
    _save(db, mode.id, meaning, cells - before + count_labels_on(db, mode.id, meaning, keys))


def discard(db: Db, mode: Mode) -> None:
    db.execute(_DISCARD, {"mode_id": mode.id})


def discard_all(db: Db) -> None:
    db.execute(delete(mode_counts))


def refresh(db: Db) -> None:
    """Count each mode that is new, or whose meaning is, or whose counts were discarded."""
    for mode_id, meaning in db.execute(_MISSING).all():
        refresh_statistics(db)
        _save(db, mode_id, meaning, count_all(db, mode_id, meaning))


def _stored(db: Db, mode: Mode) -> Cells | None:
    rows = db.scalar(_STORED, {"mode_id": mode.id, "meaning": mode.criteria.meaning})
    if rows is None:
        return None
    return Counter({tuple(cell): n for *cell, n in rows})


def _save(db: Db, mode_id: int, meaning: int, cells: Cells) -> None:
    rows = [[*cell, n] for cell, n in cells.items()]
    replace_rows(db, mode_counts, [(mode_id, meaning, json.dumps(rows))])
