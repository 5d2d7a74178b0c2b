"""Gives the rows of a blind sheet their traces' own ids again."""

from collections.abc import Iterable, Iterator

from workbench.core.blind_ids import key_behind
from workbench.formats.traces.reading import TraceRow
from workbench.store.data import traces
from workbench.store.db.sql import Db


def with_own_ids(db: Db, rows: Iterable[TraceRow]) -> Iterator[TraceRow]:
    for number, row, trace in rows:
        key = key_behind(trace.id)
        if key is None:
            yield number, row, trace
        else:
            yield number, row, trace._replace(id=traces.ids_of(db, [key]).get(key, trace.id))
