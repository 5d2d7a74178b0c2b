"""Each judge version's one outcome for a trace."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Boolean, Column, ColumnElement, Float, Integer, Row, Table, Text, case, delete, select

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
    Column("score", Float),
    Column("lower_is_better", Boolean),
)
OUTCOME_COLUMNS = tuple(outcomes.c)[2:]
RISK = case(  # as `Outcome.risk`
    (outcomes.c.score.is_(None), outcomes.c.fail_probability),
    (outcomes.c.lower_is_better, outcomes.c.score),
    else_=-outcomes.c.score,
)
VERDICTS = {verdict.value: verdict for verdict in Verdict}
_PAGE = 5000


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
    result, critique, detail, fail_probability, model, step, score, lower_is_better = row
    verdict = VERDICTS[result] if result in VERDICTS else NoVerdict(Cause(result), detail)
    return Outcome(verdict, critique, fail_probability, model, step, score, bool(lower_is_better))


def joined_outcome(row: Row[*tuple[Any, ...]]) -> Outcome | None:
    """Read OUTCOME_COLUMNS from the row of an outer join, where they are null until the trace is judged."""
    if row.result is None:
        return None
    return as_outcome(getattr(row, column.name) for column in OUTCOME_COLUMNS)


def save(db: Db, version: Version, by_trace: Mapping[str, Outcome]) -> None:
    """Store outcomes by trace id. A later one replaces the earlier, unless it is NOT_RECORDED."""
    save_by_key(db, version, ((trace_key(id_), outcome) for id_, outcome in by_trace.items()))


def save_by_key(db: Db, version: Version, by_key: Iterable[tuple[int, Outcome]]) -> None:
    for chunk in chunks(by_key):
        rows = sorted((key, version.id, *_as_row(outcome)) for key, outcome in chunk)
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


def not_copied(db: Db, source: Version, copy: Version) -> Iterator[tuple[int, Outcome]]:
    """Yield the outcomes of `source`, by key, where `copy` lacks the outcome or its score."""
    key, other = outcomes.c.trace_key, outcomes.alias()
    is_missing = other.c.result.is_(None) | (other.c.score.is_(None) & outcomes.c.score.is_not(None))
    query = (
        select(key, *OUTCOME_COLUMNS)
        .outerjoin(other, (other.c.trace_key == key) & (other.c.version_id == copy.id))
        .where(outcomes.c.version_id == source.id, is_missing)
        .order_by(key)
        .limit(_PAGE)
    )
    page = db.execute(query).all()
    while page:
        yield from ((row.trace_key, as_outcome(row[1:])) for row in page)
        page = db.execute(query.where(key > page[-1].trace_key)).all()


def forget(db: Db, version: Version, keys: Sequence[int]) -> None:
    count_in_tallies(db, -1, keys, version_id=version.id)
    db.execute(delete(outcomes).where(outcomes.c.version_id == version.id, outcomes.c.trace_key.in_(keys)))


def has_any(db: Db, version: Version) -> bool:
    return bool(db.scalar(select(select(outcomes).where(outcomes.c.version_id == version.id).exists())))


def tally(db: Db, version: Version, batch: Batch) -> Tally:
    query = select(tallies.c.result, tallies.c.model, tallies.c.n).where(
        tallies.c.version_id == version.id, tallies.c.batch_id == batch.id, tallies.c.n > 0
    )
    return Tally.of(db.execute(query), batch.size)


def _as_row(outcome: Outcome) -> tuple[str, *tuple[Any, ...]]:
    verdict = outcome.verdict
    if isinstance(verdict, Verdict):
        result, detail = verdict.value, ""
    else:
        result, detail = verdict.cause.value, verdict.detail
    said = (result, storable(outcome.critique), storable(detail))
    return (
        *said,
        outcome.fail_probability,
        outcome.model,
        outcome.step,
        outcome.score,
        outcome.lower_is_better,
    )
