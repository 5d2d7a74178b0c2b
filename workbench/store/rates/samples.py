"""Bounded looks at a batch and at the test split, for slices and the shift check."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import ColumnElement, exists, func, select, true

from workbench.calibration.confusion import Confusion, confusion
from workbench.calibration.draws import Share
from workbench.calibration.observed import SAMPLE, Judged, Sampled, passed_share
from workbench.calibration.shift import ExpertLabels
from workbench.core.labels import Mode, Part, Queue, Sampling
from workbench.core.traces import Trace
from workbench.core.verdicts import NOT_RECORDED, Tally, Verdict
from workbench.store.data.batches import Batch, members
from workbench.store.data.traces import TRACE_COLUMNS, as_trace, group_and_model, traces
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import Version
from workbench.store.judges.outcomes import RISK, VERDICTS, outcome_on, outcomes
from workbench.store.judges.validations import evidence, latest_id
from workbench.store.labelling import counts
from workbench.store.labelling.labels import blind_finals, current_finals, finals
from workbench.store.labelling.queues import Query, has_label, in_batch, is_skipped
from workbench.store.labelling.splits import finals_with_parts, outside_test, splits
from workbench.store.rates.pools import Pool


class BatchProfile(NamedTuple):
    passed: Share
    systems: Counter[str]  # in a sample of the batch, if it has verdicts


def profile(db: Db, version: Version, pool: Pool, tally: Tally) -> BatchProfile:
    """Sum up the traces from a sample. That reads the verdicts of test traces too, so only totals leave."""
    columns = (traces.c.id, traces.c.content_hash, traces.c.details, outcomes.c.result)
    size = SAMPLE if tally.passed or tally.flagged else 0
    rows = db.execute(_sample(db, version, pool, size, shown=true()).add_columns(*columns))
    sample, systems = [], Counter[str]()
    for id_, content_hash, details, result in rows:
        group, system = group_and_model(details)
        sample.append(Judged(group or id_, content_hash, VERDICTS.get(result)))
        systems[system] += 1
    return BatchProfile(passed_share(tally, sample), systems)


def with_verdicts(db: Db, mode: Mode, version: Version, batch: Batch, size: int) -> list[Sampled]:
    """Take a fixed random sample of the batch. Its test traces come without their verdicts."""
    sample = _sample(db, version, Pool((batch,)), size, shown=outside_test(mode, outcomes.c.trace_key))
    rows = db.execute(sample.add_columns(*TRACE_COLUMNS, outcomes.c.result, RISK.label("risk")))
    return [Sampled(as_trace(row), VERDICTS.get(row.result), row.risk) for row in rows]


def _sample(db: Db, version: Version, pool: Pool, size: int, shown: ColumnElement[bool]) -> Query:
    """Join the first traces to their outcomes. The caller adds the columns."""
    keys = pool.keys(db).order_by(members.c.trace_key).limit(size).subquery()
    key = keys.c.trace_key
    return (
        select()
        .join_from(keys, traces, traces.c.key == key)
        .outerjoin(outcomes, outcome_on(version.id, key) & shown)
        .order_by(key)
    )


def count_in_test(db: Db, mode: Mode, batch: Batch) -> int:
    return counts.of(db, mode).tested_in(batch.id)


def systems_in_test(db: Db, version: Version) -> Counter[str]:
    """Count the traces that the version was validated on, by the system that wrote them."""
    query = (
        select(traces.c.details)
        .join_from(evidence, traces, traces.c.key == evidence.c.trace_key)
        .where(evidence.c.validation_id == latest_id(version))
        .order_by(evidence.c.trace_key)
        .limit(SAMPLE)
    )
    return Counter(model for _, model in map(group_and_model, db.scalars(query)))


def validation_by_slice(
    db: Db, mode: Mode, version: Version, slice_of: Callable[[Trace], str]
) -> dict[str, Confusion]:
    """Count the traces that the version was validated on in each slice. Use this only to correct rates."""
    key = splits.c.trace_key
    validated = exists().where(evidence.c.validation_id == latest_id(version), evidence.c.trace_key == key)
    tied = has_label(mode, key) & finals.c.verdict.is_(None)
    unsettled = (splits.c.part == Part.TEST) & (tied | is_skipped(mode, key))
    query = (
        select(*TRACE_COLUMNS, finals.c.verdict, outcomes.c.result, splits.c.cluster)
        .join_from(splits, traces, traces.c.key == key)
        .outerjoin(finals, blind_finals(mode) & (finals.c.trace_key == key))
        .outerjoin(outcomes, outcome_on(version.id, key))
        .where(splits.c.mode_id == mode.id, splits.c.sampling == Sampling.FAIR, validated | unsettled)
    )
    rows = defaultdict(list)
    for row in db.execute(query):
        verdict = VERDICTS.get(row.result, NOT_RECORDED.verdict)
        rows[slice_of(as_trace(row))].append((VERDICTS.get(row.verdict), verdict, row.cluster))
    return {name: confusion(in_slice) for name, in_slice in rows.items()}


def expert_labels(db: Db, mode: Mode, pool: Pool) -> ExpertLabels:
    key = finals.c.trace_key
    cell = (finals.c.verdict, finals.c.found_by)
    in_pool = pool.holds(db, key)
    if sum(batch.size for batch in pool.batches) < counts.of(db, mode).labelled:
        in_pool = [key.in_(pool.keys(db))]  # SQLite then walks the pool, which is the shorter
    query = select(*cell, func.count()).where(
        current_finals(mode), finals.c.verdict.is_not(None), *in_pool, outside_test(mode, key)
    )
    labelled = Counter({(verdict, queue): n for verdict, queue, n in db.execute(query.group_by(*cell))})
    failures = sum(n for (verdict, _), n in labelled.items() if verdict == Verdict.FAIL.value)
    passed, failed = (labelled[verdict.value, Queue.RANDOM] for verdict in (Verdict.PASS, Verdict.FAIL))
    return ExpertLabels(failures, Share(failed, passed + failed))


def passed_by_experts(db: Db, mode: Mode, batch: Batch) -> tuple[int, int] | None:
    """Count the batch's passes and final labels, if it holds all of test, whose totals are no secret."""
    cell = (in_batch(batch, finals.c.trace_key).label("inside"), splits.c.part, finals.c.verdict)
    labelled = finals_with_parts(mode, *cell).subquery()
    rows = db.execute(select(*labelled.c, func.count().label("n")).group_by(*labelled.c)).all()
    if any(row.part == Part.TEST and not row.inside for row in rows):
        return None
    inside = [row for row in rows if row.inside]
    return sum(row.n for row in inside if row.verdict == Verdict.PASS.value), sum(row.n for row in inside)
