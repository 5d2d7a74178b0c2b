"""The traces of several batches, or of a range of days in them, each counted once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import ColumnElement, Select, and_, exists, false, func, literal, select

from workbench.core.labels import Mode
from workbench.core.period import Period
from workbench.store.data.batches import Batch, members
from workbench.store.data.trace_details import day_of_trace, detail, in_period
from workbench.store.data.traces import traces
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import Version
from workbench.store.judges.outcomes import outcome_on, outcomes
from workbench.store.labelling.splits import in_test, splits


@dataclass(frozen=True, slots=True)
class Pool:
    batches: tuple[Batch, ...]
    period: Period = field(default_factory=Period)
    without: tuple[Batch, ...] = ()  # their traces are left out

    def keys(self, db: Db) -> Select[int]:
        key = members.c.trace_key
        keys = select(key).where(members.c.batch_id.in_([batch.id for batch in self.batches]))
        if len(self.batches) > 1:
            keys = keys.distinct()
        if self.period:
            # Given EXISTS, Postgres would parse every trace of the project, even for a small sample.
            is_inside = select(and_(*in_period(db, self.period))).where(traces.c.key == key)
            keys = keys.where(is_inside.scalar_subquery())
        return keys.where(*self._not_left_out(key))

    def holds(self, db: Db, key: ColumnElement[int]) -> list[ColumnElement[bool]]:
        conditions = [in_any(self.batches, key), *self._not_left_out(key)]
        if self.period:
            conditions.append(exists().where(traces.c.key == key, *in_period(db, self.period)))
        return conditions

    def _not_left_out(self, key: ColumnElement[int]) -> list[ColumnElement[bool]]:
        return [~in_any(self.without, key)] if self.without else []


class OutcomeCount(NamedTuple):
    day: str  # empty for traces with no time
    is_in_test: bool
    result: str | None  # None where the version has not judged them
    model: str | None
    n: int


def in_any(batches: Sequence[Batch], key: ColumnElement[int]) -> ColumnElement[bool]:
    other = members.alias()
    return exists().where(other.c.batch_id.in_([batch.id for batch in batches]), other.c.trace_key == key)


def days_in(db: Db, batch: Batch) -> Counter[str]:
    """Count the batch's traces by day. Those with no time have the empty day."""
    day = _of_each_trace(batch, day_of_trace(db).label("day")).subquery().c.day
    return Counter(dict(db.execute(select(day, func.count()).group_by(day)).all()))


def sample_of_times(db: Db, batch: Batch, size: int) -> list[str]:
    """Read the times that there are in a fixed random sample of the batch."""
    query = _of_each_trace(batch, detail(db, "time")).order_by(members.c.trace_key).limit(size)
    return [time for time in db.scalars(query) if time]


def count_outcomes(db: Db, mode: Mode, version: Version, pool: Pool, *, by_day: bool) -> list[OutcomeCount]:
    """Count in one pass. Only `by_day` does it read the traces, and tell those of the test split apart."""
    keys = pool.keys(db).subquery()
    key = keys.c.trace_key
    source = keys.outerjoin(outcomes, outcome_on(version.id, key))
    day: ColumnElement[str] = literal("")
    is_in_test: ColumnElement[bool] = false()
    if by_day:
        source = source.join(traces, traces.c.key == key)
        day, is_in_test = day_of_trace(db), key.in_(select(splits.c.trace_key).where(in_test(mode)))
    columns = (day.label("day"), is_in_test.label("is_in_test"), outcomes.c.result, outcomes.c.model)
    cell = select(*columns).select_from(source).subquery().c
    return [OutcomeCount._make(row) for row in db.execute(select(*cell, func.count()).group_by(*cell))]


def overlaps(db: Db, batch: Batch, others: Sequence[Batch]) -> bool:
    shared = exists().where(members.c.batch_id == batch.id, in_any(others, members.c.trace_key))
    return bool(others and db.scalar(select(shared)))


def _of_each_trace(batch: Batch, value: ColumnElement[str]) -> Select[str]:
    query = select(value).join_from(members, traces, traces.c.key == members.c.trace_key)
    return query.where(members.c.batch_id == batch.id)
