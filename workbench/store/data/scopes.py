"""The sets of traces that are judged or sampled as one: a batch, or a part of the split."""

from dataclasses import dataclass
from typing import Self

from sqlalchemy import ColumnElement, Table, select

from workbench.core.labels import Mode, Part
from workbench.core.traces import Trace
from workbench.store.data.batches import Batch, members
from workbench.store.data.traces import TRACE_COLUMNS, as_trace, traces
from workbench.store.db.sql import Db
from workbench.store.labelling.splits import splits


@dataclass(frozen=True)
class Scope:
    name: str
    table: Table
    condition: ColumnElement[bool]
    batch: Batch | None = None

    @classmethod
    def of_batch(cls, batch: Batch) -> Self:
        return cls(batch.name, members, members.c.batch_id == batch.id, batch)

    @classmethod
    def of_part(cls, mode: Mode, part: Part) -> Self:
        return cls(part.value, splits, (splits.c.mode_id == mode.id) & (splits.c.part == part))


def sample(db: Db, scope: Scope, size: int) -> list[Trace]:
    """Draw a fixed random sample, at a cost that does not grow with the scope."""
    key = scope.table.c.trace_key
    query = select(*TRACE_COLUMNS).join_from(scope.table, traces, traces.c.key == key).where(scope.condition)
    return [as_trace(row) for row in db.execute(query.order_by(key).limit(size))]
