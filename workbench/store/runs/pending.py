"""The traces of a batch or of a split's part that a judge version has yet to judge."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Select, func, or_, select

from workbench.core.hashing import ids_by_key
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict, Tally
from workbench.store.data.batches import tallies
from workbench.store.data.scopes import Scope
from workbench.store.data.traces import TRACE_COLUMNS, first_page, traces
from workbench.store.db.sql import Db, chunks, placeholders
from workbench.store.judges import outcomes as outcome_store
from workbench.store.judges.judge_versions import Version
from workbench.store.judges.outcomes import VERDICTS, outcomes

ALL_KEYS = range(-(2**63), 2**63)


def tally(db: Db, version: Version, scope: Scope) -> Tally:
    if scope.batch:
        return outcome_store.tally(db, version, scope.batch)
    cell = (outcomes.c.result, outcomes.c.model)
    rows = db.execute(_with_outcomes(version, scope, *cell, func.count()).group_by(*cell)).all()
    return Tally.of((row for row in rows if row.result), sum(row[2] for row in rows))


def no_verdicts(db: Db, version: Version, scope: Scope) -> list[NoVerdict]:
    """Say why each outcome that is no verdict is none, without saying which trace it is of."""
    query = _with_outcomes(version, scope, outcomes.c.result, outcomes.c.detail)
    rows = db.execute(query.where(outcomes.c.result.not_in(VERDICTS)))
    return [NoVerdict(Cause(cause), detail) for cause, detail in rows]


def models_by_trace(db: Db, version: Version, scope: Scope) -> dict[str, str]:
    """Name the model that gave each verdict, by trace id."""
    query = _with_outcomes(version, scope, traces.c.id, outcomes.c.model)
    query = query.join(traces, traces.c.key == outcomes.c.trace_key).where(outcomes.c.result.in_(VERDICTS))
    return {row.id: row.model for row in db.execute(query)}


def models_of(db: Db, version: Version) -> set[str]:
    """Name the models that gave the version's verdicts, in any batch."""
    query = select(tallies.c.model).where(
        tallies.c.version_id == version.id, tallies.c.n > 0, tallies.c.result.in_(VERDICTS)
    )
    return set(db.scalars(query.distinct())) - {""}


def page(
    db: Db, version: Version, scope: Scope, again: Collection[Cause], size: int, keys: range = ALL_KEYS
) -> list[Trace]:
    """In key order: traces with no outcome, or with no verdict for a cause in `again`."""
    key = scope.table.c.trace_key
    query = (
        _with_outcomes(version, scope, *TRACE_COLUMNS)
        .join(traces, traces.c.key == key)
        .where(or_(outcomes.c.result.is_(None), outcomes.c.result.in_([cause.value for cause in again])))
        .where(key.between(keys.start, keys.stop - 1))
        .order_by(key)
    )
    return first_page(db, query, size)


def judged_page(db: Db, version: Version, size: int, keys: range) -> list[Trace]:
    """In key order: traces that have an outcome, in any batch."""
    key = outcomes.c.trace_key
    query = (
        select(*TRACE_COLUMNS)
        .join_from(outcomes, traces, traces.c.key == key)
        .where(outcomes.c.version_id == version.id, key.between(keys.start, keys.stop - 1))
    )
    return first_page(db, query.order_by(key), size)


def missing_traces(db: Db, trace_ids: Collection[str]) -> list[str]:
    missing = ids_by_key(trace_ids)
    for keys in chunks(sorted(missing)):
        # Straight to the driver, as every commit of a run asks this.
        query = f'SELECT "key" FROM traces WHERE "key" IN ({placeholders(db, len(keys))})'
        for key in db.exec_driver_sql(query, tuple(keys)).scalars().all():
            del missing[key]
    return list(missing.values())


def _with_outcomes(version: Version, scope: Scope, *columns: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
    on = (outcomes.c.trace_key == scope.table.c.trace_key) & (outcomes.c.version_id == version.id)
    return select(*columns).select_from(scope.table.outerjoin(outcomes, on)).where(scope.condition)
