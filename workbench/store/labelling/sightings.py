"""What reading traces has shown people, where that would bias their labels."""

from collections.abc import Collection, Iterable

from sqlalchemy import Column, ColumnElement, Integer, Table, Text, exists, select

from workbench.core.labels import Mode, Queue
from workbench.store.db.sql import Db, chunks, insert_rows, metadata, owned_by, trace_column

# The viewer has seen a judge's verdict on the trace, or another person's label.
sightings = Table(
    "sightings",
    metadata,
    owned_by("mode_id", "modes.id", primary_key=True),
    trace_column(primary_key=True),
    Column("viewer", Text, primary_key=True),
    sqlite_with_rowid=False,
)
# A search or a filter has listed the trace. That holds for every failure mode, even a later one.
finds = Table(
    "found_traces",
    metadata,
    trace_column(primary_key=True),
    Column("queue", Text, nullable=False),  # the hunt that it amounts to
    Column("after_label", Integer, nullable=False),  # where the label log ended
    sqlite_with_rowid=False,
)


def seen_by(mode: Mode, viewer: str, key: ColumnElement[int]) -> ColumnElement[bool]:
    return exists().where(
        sightings.c.mode_id == mode.id, sightings.c.trace_key == key, sightings.c.viewer == viewer
    )


def among(db: Db, mode: Mode, keys: Iterable[int]) -> set[tuple[int, str]]:
    """Return the (trace key, viewer) of each sighting of these traces."""
    query = select(sightings.c.trace_key, sightings.c.viewer).where(sightings.c.mode_id == mode.id)
    return {
        (key, viewer)
        for chunk in chunks(keys)
        for key, viewer in db.execute(query.where(sightings.c.trace_key.in_(chunk)))
    }


def seen_keys(db: Db, mode: Mode) -> set[int]:
    return set(db.scalars(select(sightings.c.trace_key).where(sightings.c.mode_id == mode.id)))


def record(db: Db, mode: Mode, viewer: str, keys: Iterable[int]) -> None:
    insert_rows(db, sightings, [(mode.id, key, viewer) for key in keys])


def found(db: Db, keys: Iterable[int]) -> dict[int, str]:
    """Return the hunt that first listed each of these traces, if one has."""
    query = select(finds.c.trace_key, finds.c.queue)
    return {
        key: queue
        for chunk in chunks(keys)
        for key, queue in db.execute(query.where(finds.c.trace_key.in_(chunk)))
    }


def record_found(db: Db, keys: Collection[int], hunt: Queue, after_label: int) -> None:
    insert_rows(db, finds, [(key, hunt.value, after_label) for key in keys])
