"""The traces of two batches that are compared task by task."""

from collections.abc import Iterator

from sqlalchemy import select

from workbench.core.traces import Trace
from workbench.core.verdicts import Verdict
from workbench.store.data.batches import Batch, members
from workbench.store.data.traces import TRACE_COLUMNS, TRACES_AT_ONCE, as_trace, traces
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import Version
from workbench.store.judges.outcomes import VERDICTS, outcome_on, outcomes


def with_verdicts(
    db: Db, version: Version, batch: Batch, limit: int | None = None
) -> Iterator[tuple[Trace, Verdict | None]]:
    """Stream a batch in key order. That reads the verdicts of test traces too, so only totals may leave."""
    key = members.c.trace_key
    query = (
        select(*TRACE_COLUMNS, outcomes.c.result)
        .join_from(members, traces, traces.c.key == key)
        .outerjoin(outcomes, outcome_on(version.id, key))
        .where(members.c.batch_id == batch.id)
        .order_by(key)
        .limit(limit)
    )
    for row in db.execute(query.execution_options(yield_per=TRACES_AT_ONCE)):
        yield as_trace(row), VERDICTS.get(row.result)
