"""The traces of two batches that are compared task by task."""

from collections.abc import Iterable, Iterator

from sqlalchemy import select

from workbench.core.traces import Trace
from workbench.core.verdicts import Verdict
from workbench.store.data.batches import Batch, members
from workbench.store.data.traces import TRACE_COLUMNS, TRACES_AT_ONCE, as_trace, traces
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import Version
from workbench.store.judges.outcomes import VERDICTS, outcome_on, outcomes


def in_key_order(db: Db, batch: Batch, limit: int | None = None) -> Iterator[Trace]:
    key = members.c.trace_key
    query = (
        select(*TRACE_COLUMNS)
        .join_from(members, traces, traces.c.key == key)
        .where(members.c.batch_id == batch.id)
        .order_by(key)
        .limit(limit)
    )
    return map(as_trace, db.execute(query.execution_options(yield_per=TRACES_AT_ONCE)))


def verdicts_on(db: Db, version: Version, sides: Iterable[Batch]) -> dict[int, Verdict]:
    """Read the verdicts by their traces' keys. Some are of test traces, so only totals may leave."""
    key = members.c.trace_key
    query = (
        select(key, outcomes.c.result)
        .join_from(members, outcomes, outcome_on(version.id, key))
        .where(members.c.batch_id.in_([batch.id for batch in sides]), outcomes.c.result.in_(VERDICTS))
    )
    return {key: VERDICTS[result] for key, result in db.execute(query)}
