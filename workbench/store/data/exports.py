"""Whole tables, streamed, for export. Test labels and test verdicts are in `seal`."""

from collections.abc import Generator, Iterator
from typing import Any

from sqlalchemy import Select, select

from workbench.core.labels import Mode, Part
from workbench.core.traces import Trace
from workbench.core.verdicts import Outcome
from workbench.store.data.batches import Batch, members
from workbench.store.data.traces import TRACE_COLUMNS, TRACES_AT_ONCE, as_trace, traces
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import Version
from workbench.store.judges.outcomes import OUTCOME_COLUMNS, as_outcome, outcomes
from workbench.store.labelling import label_requests
from workbench.store.labelling.queues import has_label
from workbench.store.labelling.splits import outside_test, splits

Query = Select[*tuple[Any, ...]]

_GOLDEN_STEP = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio


def _streamed(batch: Batch | None, *columns: Any) -> Query:
    query = select(*columns).select_from(traces).execution_options(yield_per=TRACES_AT_ONCE)
    if batch is None:
        return query.order_by(traces.c.key)
    inside = query.join(members, members.c.trace_key == traces.c.key).where(members.c.batch_id == batch.id)
    return inside.order_by(members.c.trace_key)


def all_traces(db: Db, batch: Batch | None) -> Iterator[Trace]:
    return map(as_trace, db.execute(_streamed(batch, *TRACE_COLUMNS)))


def unlabelled_traces(db: Db, mode: Mode, batch: Batch | None) -> Generator[tuple[Trace, bool], None, None]:
    """Go round the random order, through the traces that have something to judge and no label.

    Each comes with whether an earlier sheet holds it. Those come last, the longest out first.
    """
    key = members.c.trace_key if batch else traces.c.key
    position = label_requests.position_on_sheets(mode, key)
    unlabelled = _streamed(batch, *TRACE_COLUMNS).where(~has_label(mode, key))
    start = _start_of_sheets(mode)
    fresh = unlabelled.where(position.is_(None))
    again = unlabelled.where(position.is_not(None)).order_by(None).order_by(position)
    for query in (fresh.where(key >= start), fresh.where(key < start), again):
        with db.execute(query.execution_options(yield_per=100)) as rows:
            yield from ((trace, query is again) for trace in map(as_trace, rows) if mode.scope.covers(trace))


def _start_of_sheets(mode: Mode) -> int:
    """Start each mode at a key of its own. Steps of the golden ratio keep any number of starts well apart."""
    return (mode.id - 1) * _GOLDEN_STEP % 2**64 - 2**63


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
