"""Bounded looks at a batch and at the test split, for slices and the shift check."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import ColumnElement, exists, func, select

from workbench.calibration.shift import Profile
from workbench.core.intervals import group_counts
from workbench.core.labels import Mode, Part
from workbench.core.traces import Trace
from workbench.core.verdicts import Verdict
from workbench.store.batches import Batch, members
from workbench.store.judges import Version
from workbench.store.labels import finals
from workbench.store.outcomes import VERDICTS, outcomes
from workbench.store.splits import finals_with_parts, outside_test, splits
from workbench.store.sql import Db
from workbench.store.traces import TRACE_COLUMNS, as_trace, traces
from workbench.store.validations import evidence, latest_id


class Sampled(NamedTuple):
    trace: Trace
    verdict: Verdict | None  # None where the judge gave none, or has not run
    fail_probability: float | None

    @property
    def group(self) -> str:
        return self.trace.group or self.trace.id


def with_verdicts(db: Db, mode: Mode, version: Version, batch: Batch, size: int) -> list[Sampled]:
    """A fixed random sample of the batch, without the test split."""
    return _sample(db, version, batch, size, outside_test(mode, members.c.trace_key))


def _sample(db: Db, version: Version, batch: Batch, size: int, *where: ColumnElement[bool]) -> list[Sampled]:
    keys = (
        select(members.c.trace_key)
        .where(members.c.batch_id == batch.id, *where)
        .order_by(members.c.trace_key)
        .limit(size)
        .subquery()
    )
    query = (
        select(*TRACE_COLUMNS, outcomes.c.result, outcomes.c.fail_probability)
        .join_from(keys, traces, traces.c.key == keys.c.trace_key)
        .outerjoin(
            outcomes, (outcomes.c.trace_key == keys.c.trace_key) & (outcomes.c.version_id == version.id)
        )
        .order_by(keys.c.trace_key)
    )
    return [Sampled(as_trace(row), VERDICTS.get(row[-2]), row[-1]) for row in db.execute(query)]


def count_in_test(db: Db, mode: Mode, batch: Batch) -> int:
    in_batch = exists().where(members.c.batch_id == batch.id, members.c.trace_key == splits.c.trace_key)
    query = (
        select(func.count())
        .select_from(splits)
        .where(splits.c.mode_id == mode.id, splits.c.part == Part.TEST)
    )
    return db.execute(query.where(in_batch)).scalar_one()


def profile_of_test(db: Db, mode: Mode, version: Version, label: Verdict, size: int) -> Profile:
    """Counts over the traces with this label that the version was validated on. No one trace leaves."""
    query = (
        select(*TRACE_COLUMNS, splits.c.cluster)
        .join_from(evidence, traces, traces.c.key == evidence.c.trace_key)
        .join(splits, (splits.c.mode_id == mode.id) & (splits.c.trace_key == evidence.c.trace_key))
        .where(evidence.c.validation_id == latest_id(version), evidence.c.label == label.value)
        .order_by(evidence.c.trace_key)
        .limit(size)
    )
    return Profile.of([(as_trace(row), row.cluster) for row in db.execute(query)])


def passed_by_group(db: Db, version: Version, batch: Batch, size: int) -> list[tuple[int, int]]:
    """`in_groups` of a fixed random sample. It counts test traces too, so no group's name leaves."""
    return in_groups(_sample(db, version, batch, size))


def in_groups(sample: Iterable[Sampled]) -> list[tuple[int, int]]:
    """Each group's (passes, verdicts)."""
    return group_counts(
        (each.group, each.verdict is Verdict.PASS) for each in sample if each.verdict is not None
    )


def passed_by_experts(db: Db, mode: Mode, batch: Batch) -> tuple[int, int] | None:
    """(passes, final labels) in the batch. None unless it holds all of test, whose totals are no secret."""
    in_batch = exists().where(members.c.batch_id == batch.id, members.c.trace_key == finals.c.trace_key)
    cell = (in_batch.label("inside"), splits.c.part, finals.c.verdict)
    labelled = finals_with_parts(mode, *cell).subquery()
    rows = db.execute(select(*labelled.c, func.count().label("n")).group_by(*labelled.c)).all()
    if any(row.part == Part.TEST and not row.inside for row in rows):
        return None
    inside = [row for row in rows if row.inside]
    return sum(row.n for row in inside if row.verdict == Verdict.PASS.value), sum(row.n for row in inside)
