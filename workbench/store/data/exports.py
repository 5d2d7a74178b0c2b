"""Whole tables, streamed, for export. Test labels and test verdicts are in `seal`."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from sqlalchemy import Select, exists, select

from workbench.core.labels import Mode, Part
from workbench.core.traces import Trace
from workbench.core.verdicts import Outcome
from workbench.store.data.batches import Batch, members
from workbench.store.data.traces import TRACE_COLUMNS, TRACES_AT_ONCE, as_trace, traces
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import Version
from workbench.store.judges.outcomes import OUTCOME_COLUMNS, as_outcome, outcomes
from workbench.store.labelling.labels import current_finals, finals
from workbench.store.labelling.splits import outside_test, splits

Query = Select[*tuple[Any, ...]]


def _streamed(batch: Batch | None, *columns: Any) -> Query:
    query = select(*columns).select_from(traces).execution_options(yield_per=TRACES_AT_ONCE)
    if batch is None:
        return query.order_by(traces.c.key)
    inside = query.join(members, members.c.trace_key == traces.c.key).where(members.c.batch_id == batch.id)
    return inside.order_by(members.c.trace_key)


def all_traces(db: Db, batch: Batch | None) -> Iterator[Trace]:
    return map(as_trace, db.execute(_streamed(batch, *TRACE_COLUMNS)))


def unlabelled_traces(db: Db, mode: Mode, batch: Batch | None, size: int) -> Iterator[Trace]:
    """Draw a random sample of the traces that have something to judge and no label."""
    labelled = exists().where(current_finals(mode), finals.c.trace_key == traces.c.key)
    query = _streamed(batch, *TRACE_COLUMNS).where(~labelled).execution_options(yield_per=100)
    with db.execute(query) as rows:
        yield from islice(filter(mode.scope.covers, map(as_trace, rows)), size)


def parts(db: Db, mode: Mode) -> Iterator[tuple[str, Part]]:
    query = _streamed(None, traces.c.id, splits.c.part).join(splits, splits.c.trace_key == traces.c.key)
    placed = (splits.c.mode_id == mode.id, splits.c.part.is_not(None))
    return ((id_, Part(part)) for id_, part in db.execute(query.where(*placed)))


def outcomes_query(version: Version, batch: Batch | None) -> Query:
    query = _streamed(batch, traces.c.id, *OUTCOME_COLUMNS)
    return query.join(outcomes, outcomes.c.trace_key == traces.c.key).where(
        outcomes.c.version_id == version.id
    )


def unsealed_outcomes(
    db: Db, mode: Mode, version: Version, batch: Batch | None
) -> Iterator[tuple[str, Outcome]]:
    query = outcomes_query(version, batch).where(outside_test(mode, traces.c.key))
    return ((id_, as_outcome(row)) for id_, *row in db.execute(query))
