"""Each judge version's one outcome for a trace."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import Column, ColumnElement, Float, Integer, Row, Table, Text, delete, select

from workbench.core.hashing import trace_key
from workbench.core.text import storable
from workbench.core.verdicts import Cause, NoVerdict, Outcome, Tally, Verdict
from workbench.store.data.batches import Batch, count_in_tallies, tallies
from workbench.store.db.sql import Db, chunks, insert_rows, metadata, owned_by, replace_rows, trace_column
from workbench.store.judges.judge_versions import Version

outcomes = Table(
    "outcomes",
    metadata,
    trace_column(primary_key=True),
    owned_by("version_id", "judge_versions.id", primary_key=True),
    Column("result", Text, nullable=False),  # a Verdict's or a Cause's value
    Column("critique", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("fail_probability", Float),
    Column("model", Text, nullable=False),
    Column("step", Integer),
)
OUTCOME_COLUMNS = tuple(outcomes.c["result", "critique", "detail", "fail_probability", "model", "step"])
VERDICTS = {verdict.value: verdict for verdict in Verdict}


def outcome_on(version_id: int, key: ColumnElement[int]) -> ColumnElement[bool]:
    """Make the condition that joins a trace to this version's outcome on it."""
    return (outcomes.c.trace_key == key) & (outcomes.c.version_id == version_id)


def value_columns(value: float | NoVerdict) -> tuple[float | None, str | None, str]:
    """Spread a score or a preference over three columns: the number, or else the cause and its detail."""
    if isinstance(value, NoVerdict):
        return None, value.cause.value, storable(value.detail)
    return value, None, ""


def as_outcome(row: Iterable[Any]) -> Outcome:
    """Build an outcome from the values of OUTCOME_COLUMNS."""
    result, critique, detail, fail_probability, model, step = row
    if result in VERDICTS:
        return Outcome(VERDICTS[result], critique, fail_probability, model, step)
    return Outcome(NoVerdict(Cause(result), detail), critique, fail_probability, model)


def joined_outcome(row: Row[*tuple[Any, ...]]) -> Outcome | None:
    """Read OUTCOME_COLUMNS from the row of an outer join, where they are null until the trace is judged."""
    if row.result is None:
        return None
    return as_outcome((row.result, row.critique, row.detail, row.fail_probability, row.model, row.step))


def save(db: Db, version: Version, by_trace: Mapping[str, Outcome]) -> None:
    """Store outcomes by trace id. A later one replaces the earlier, unless it is NOT_RECORDED."""
    for chunk in chunks(by_trace.items()):
        rows = sorted((trace_key(id_), version.id, *_as_row(outcome)) for id_, outcome in chunk)
        keys = [row[0] for row in rows]
        count_in_tallies(db, -1, keys, version_id=version.id)
        replace_rows(db, outcomes, [row for row in rows if row[2] != Cause.NOT_RECORDED])
        insert_rows(db, outcomes, [row for row in rows if row[2] == Cause.NOT_RECORDED])
        count_in_tallies(db, +1, keys, version_id=version.id)


def save_for_new_traces(db: Db, version: Version, by_key: Mapping[int, Outcome]) -> Counter[str]:
    """Store the outcomes of traces that have none and are in no batch yet, and count them by result."""
    rows = [(key, version.id, *_as_row(outcome)) for key, outcome in by_key.items()]
    insert_rows(db, outcomes, rows)
    return Counter([row[2] for row in rows])


def forget(db: Db, version: Version, keys: Sequence[int]) -> None:
    count_in_tallies(db, -1, keys, version_id=version.id)
    db.execute(delete(outcomes).where(outcomes.c.version_id == version.id, outcomes.c.trace_key.in_(keys)))


def tally(db: Db, version: Version, batch: Batch) -> Tally:
    query = select(tallies.c.result, tallies.c.model, tallies.c.n).where(
        tallies.c.version_id == version.id, tallies.c.batch_id == batch.id, tallies.c.n > 0
    )
    return Tally.of(db.execute(query), batch.size)


def _as_row(outcome: Outcome) -> tuple[str, str, str, float | None, str, int | None]:
    verdict = outcome.verdict
    if isinstance(verdict, Verdict):
        result, detail = verdict.value, ""
    else:
        result, detail = verdict.cause.value, verdict.detail
    critique = storable(outcome.critique)
    return result, critique, storable(detail), outcome.fail_probability, outcome.model, outcome.step
