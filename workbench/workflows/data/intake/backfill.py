"""Fills in what a stored trace lacks, for slices. A labelled copy often has fewer columns than a log."""

from collections.abc import Sequence

from workbench.core.traces import Trace
from workbench.formats.tables.sources import Source
from workbench.formats.traces.reading import TraceRow
from workbench.formats.traces.row_ids import attributes_of, contradictions
from workbench.store.data import imports, traces
from workbench.store.data.batches import Batch
from workbench.store.db.sql import Db

_KEPT = "The id belongs to a stored trace with another time, model, group or metadata, which it keeps"
_GROUP_KEPT = "The stored trace is in a split already, so it gained no group"


def backfill(db: Db, batch: Batch | None, source: Source, known: Sequence[TraceRow]) -> None:
    """Give stored traces the time, model, group and metadata that only their rows have."""
    stored = traces.by_id(db, (row.id for _, _, row in known))
    fuller = []
    for number, _, row in known:
        if row == stored[row.id]:
            continue
        from_row, from_store = attributes_of(row), attributes_of(stored[row.id])
        if contradictions(from_row, from_store):
            source.note(f"{_KEPT} (--id none makes the row a trace of its own)", number)
        elif from_row.keys() - from_store.keys():
            fuller.append((number, row))
    copies = imports.copies_of_rows(db, batch, [row.id for _, row in fuller])
    in_a_split = imports.in_a_split(db, copies)
    changed = []
    for number, row in fuller:
        trace = stored[row.id]
        if row.id not in copies:
            source.note("The stored trace keeps the time, model, group and metadata that it had", number)
            continue
        if row.id in in_a_split and row.group and not trace.group:
            source.note(_GROUP_KEPT, number)
            changed.append(_filled(trace, row._replace(group="")))
        else:
            changed.append(_filled(trace, row))
    traces.replace_details(db, changed)


def _filled(trace: Trace, row: Trace) -> Trace:
    return trace._replace(
        time=trace.time or row.time,
        model=trace.model or row.model,
        group=trace.group or row.group,
        metadata={**row.metadata, **trace.metadata},
    )
