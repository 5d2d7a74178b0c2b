"""The part that a trace has for life, whichever failure modes label it. `splits` copies it from here."""

from collections.abc import Iterator, Mapping

from sqlalchemy import Boolean, Column, ColumnElement, Float, Table, Text, exists, select

from workbench.calibration.placement import Place
from workbench.core.labels import Part, Sampling
from workbench.core.traces import Trace
from workbench.store.data.traces import TRACE_COLUMNS, TRACES_AT_ONCE, as_trace, traces
from workbench.store.db.sql import Db, chunks, insert_rows, metadata, trace_column

parts = Table(
    "parts",
    metadata,
    trace_column(primary_key=True),
    Column("part", Text),  # null where an old project has the trace sealed in one mode and open in another
    Column("cluster", Text, nullable=False),
    Column("sampling", Text, nullable=False),  # hunted until the random order of any mode reaches it
    Column("is_surplus", Boolean, nullable=False),
    Column("reserve", Float, nullable=False),  # the chance of test that hunted traces had when it was placed
    sqlite_with_rowid=False,
)


def as_place(part: str | None, cluster: str, sampling: str, is_surplus: bool = False) -> Place:
    return Place(Part(part) if part else None, cluster, Sampling(sampling), is_surplus)


def settle(db: Db, places: Mapping[int, Place], reserve: float) -> dict[int, str | None]:
    """Store places by trace key, and return the parts that hold. A trace that has a part keeps it."""
    rows = [(key, *place, reserve) for key, place in places.items()]
    reached = "UPDATE SET sampling = 'fair' WHERE parts.sampling = 'hunted' AND excluded.sampling = 'fair'"
    insert_rows(db, parts, rows, on_conflict=reached)
    stored = select(parts.c.trace_key, parts.c.part)
    return {
        key: part
        for keys in chunks(places)
        for key, part in db.execute(stored.where(parts.c.trace_key.in_(keys)))
    }


def outside_shared_test(key: ColumnElement[int]) -> ColumnElement[bool]:
    """Leave out what is test for any failure mode, or would be once that mode has labelled it."""
    return ~exists().where(parts.c.trace_key == key, parts.c.part.is_(None) | (parts.c.part == Part.TEST))


def sealed_traces(db: Db) -> Iterator[Trace]:
    """Stream the traces that `outside_shared_test` leaves out."""
    query = select(*TRACE_COLUMNS).where(traces.c.key.in_(select(parts.c.trace_key)))
    sealed = query.where(~outside_shared_test(traces.c.key))
    return map(as_trace, db.execute(sealed.execution_options(yield_per=TRACES_AT_ONCE)))
