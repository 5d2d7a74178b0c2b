"""The traces among which to look for rare failures, and those to go by."""

import re
from collections.abc import Iterator

from sqlalchemy import or_, select

from workbench.core.labels import Mode
from workbench.core.traces import Trace
from workbench.core.verdicts import Verdict
from workbench.store.data.batches import Batch
from workbench.store.data.traces import TRACE_COLUMNS, as_trace, traces
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import Version
from workbench.store.judges.outcomes import outcomes
from workbench.store.labelling.labels import current_finals, finals
from workbench.store.labelling.queues import Query, fresh, in_batch
from workbench.store.labelling.splits import outside_test


def containing(db: Db, mode: Mode, labeller: str, batch: Batch | None, text: str) -> Iterator[Trace]:
    """Yield the traces that say this text, in any case. Metadata may hold verdicts, so it is left out."""
    # LIKE narrows the search. It cannot fold other alphabets or see through JSON's escapes, so those
    # characters become wildcards, and so do LIKE's own.
    pattern = re.sub(r"[^A-Za-z0-9 ]", "_", text)
    in_json = re.sub(r"[^A-Za-z0-9 ]", "_", re.sub(r'["\\\n\r\t]', "__", text))
    likely = or_(
        traces.c.answer.ilike(f"%{pattern}%"),
        traces.c.question.ilike(f"%{pattern}%"),
        traces.c.details.ilike(f"%{in_json}%"),
    )
    for trace in _stream(db, fresh(mode, labeller, None).where(likely, in_batch(batch, traces.c.key))):
        turns = (trace.question, trace.answer or "", *(turn.text for turn in trace.history + trace.tools))
        if any(text.lower() in turn.lower() for turn in turns):
            yield trace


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
