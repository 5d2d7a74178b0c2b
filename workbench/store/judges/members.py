"""What panels and cascades read of stored outcomes."""

from collections.abc import Collection

from sqlalchemy import func, select

from workbench.core.verdicts import Cause, Outcome
from workbench.store.data.scopes import Scope
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import Version
from workbench.store.judges.outcomes import OUTCOME_COLUMNS, as_outcome, outcome_on, outcomes


def outcomes_by_key(db: Db, version: Version, keys: Collection[int]) -> dict[int, Outcome]:
    """For a run, which stores what it makes of them and shows none."""
    query = select(outcomes.c.trace_key, *OUTCOME_COLUMNS).where(
        outcomes.c.version_id == version.id, outcomes.c.trace_key.in_(keys)
    )
    return {key: as_outcome(row) for key, *row in db.execute(query)}


def no_longer_waiting(db: Db, version: Version, member: Version, detail: str) -> list[int]:
    """Find the traces that have no verdict with this detail, and on which the member has an outcome now."""
    own = outcomes.alias()
    query = (
        select(own.c.trace_key)
        .join(outcomes, outcome_on(member.id, own.c.trace_key))
        .where(own.c.version_id == version.id, own.c.result == Cause.NOT_RECORDED, own.c.detail == detail)
    )
    return list(db.scalars(query))


def count_critiques(db: Db, version: Version, scope: Scope, start: str) -> int:
    """Count the scope's traces whose critique starts with this text."""
    query = (
        select(func.count())
        .join_from(scope.table, outcomes, outcome_on(version.id, scope.table.c.trace_key))
        .where(scope.condition, outcomes.c.critique.startswith(start))
    )
    return db.execute(query).scalar_one()
