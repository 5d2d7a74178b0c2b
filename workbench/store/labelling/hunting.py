"""The traces among which to look for rare failures, and those to go by."""

from collections.abc import Iterator

from sqlalchemy import select

from workbench.core.labels import Mode
from workbench.core.traces import Trace
from workbench.core.verdicts import Verdict
from workbench.store.data import search_index
from workbench.store.data.batches import Batch
from workbench.store.data.traces import TRACE_COLUMNS, as_trace, traces
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import Version
from workbench.store.judges.outcomes import outcomes
from workbench.store.labelling.labels import current_finals, finals
from workbench.store.labelling.queues import Query, fresh, in_batch
from workbench.store.labelling.splits import outside_test


def containing(db: Db, mode: Mode, labeller: str, batch: Batch | None, text: str) -> Iterator[str]:
    """Yield the ids of the unlabelled traces that say this text. Bring the search index up to date first."""
    unlabelled = fresh(mode, labeller, None).where(in_batch(batch, traces.c.key))
    for keys in search_index.hits_as_needed(db, text):
        among_hits = unlabelled.where(traces.c.key.in_(keys)).order_by(traces.c.key)
        yield from db.scalars(among_hits.with_only_columns(traces.c.id)).all()


def flagged_by(db: Db, mode: Mode, labeller: str, batch: Batch | None, judge: Version) -> Iterator[Trace]:
    """Yield the unlabelled traces that the judge failed."""
    key = traces.c.key
    flagged = select(outcomes.c.trace_key).where(
        outcomes.c.trace_key == key,
        outcomes.c.version_id == judge.id,
        outcomes.c.result == Verdict.FAIL.value,
    )
    wanted = (flagged.exists(), in_batch(batch, key), outside_test(mode, key))
    return _stream(db, fresh(mode, labeller, None).where(*wanted).order_by(key))


def _stream(db: Db, queue: Query) -> Iterator[Trace]:
    with db.execute(queue.with_only_columns(*TRACE_COLUMNS).execution_options(yield_per=100)) as rows:
        yield from map(as_trace, rows)


def seeds(db: Db, mode: Mode, verdict: Verdict, count: int) -> list[Trace]:
    """List traces outside test that have this final label."""
    query = (
        select(*TRACE_COLUMNS)
        .join_from(finals, traces, traces.c.key == finals.c.trace_key)
        .where(
            current_finals(mode), finals.c.verdict == verdict.value, outside_test(mode, finals.c.trace_key)
        )
    )
    return [as_trace(row) for row in db.execute(query.order_by(finals.c.trace_key).limit(count))]
