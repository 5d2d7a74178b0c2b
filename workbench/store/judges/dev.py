"""The dev split's labels beside a judge version's outcomes. Nothing here can reach the test split."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, Select, exists, select

from workbench.core.labels import Mode, Part
from workbench.core.traces import Trace
from workbench.core.verdicts import Outcome, Verdict
from workbench.store.data.traces import TRACE_COLUMNS, as_trace, traces
from workbench.store.db.sql import Db, chunks
from workbench.store.judges import cross_validated
from workbench.store.judges.judge_versions import Version
from workbench.store.judges.outcomes import OUTCOME_COLUMNS, joined_outcome, outcome_on, outcomes
from workbench.store.labelling.labels import current_finals, finals
from workbench.store.labelling.splits import finals_with_parts, splits


class DevRow(NamedTuple):
    key: int
    label: Verdict
    cluster: str
    outcome: Outcome | None  # None until judged
    marked_step: int | None  # the first wrong step, by the experts


class Case(NamedTuple):
    """A dev trace, with what the experts and the judge made of it."""

    trace: Trace
    label: Verdict
    reason: str
    outcome: Outcome | None
    marked_step: int | None


def rows(db: Db, mode: Mode, version: Version, most: int | None = None) -> list[DevRow]:
    """Return dev without its text, in a fixed random order."""
    found = db.execute(_with_outcomes(mode, version, splits.c.cluster).limit(most)).all()
    outcome_in = _outcome_reader(db, version, (row.trace_key for row in found))
    return [
        DevRow(row.trace_key, Verdict(row.verdict), row.cluster, outcome_in(row), row.marked_step)
        for row in found
    ]


def has_unjudged(db: Db, mode: Mode, version: Version) -> bool:
    key = splits.c.trace_key
    is_judged = exists().where(outcome_on(version.id, key))
    is_labelled = exists().where(
        current_finals(mode), finals.c.trace_key == key, finals.c.verdict.is_not(None)
    )
    in_dev = exists().where(splits.c.mode_id == mode.id, splits.c.part == Part.DEV)
    return bool(db.scalar(select(in_dev.where(~is_judged, is_labelled))))


def cases(db: Db, mode: Mode, version: Version, keys: list[int]) -> list[Case]:
    """Return these rows with their text, in the order given."""
    columns = (*TRACE_COLUMNS, finals.c.reason)
    query = _with_outcomes(mode, version, *columns).join(traces, traces.c.key == finals.c.trace_key)
    outcome_in = _outcome_reader(db, version, keys)
    by_key = {
        row.trace_key: Case(as_trace(row), Verdict(row.verdict), row.reason, outcome_in(row), row.marked_step)
        for chunk in chunks(keys)
        for row in db.execute(query.where(finals.c.trace_key.in_(chunk)))
    }
    return [by_key[key] for key in keys if key in by_key]


def trace_ids(db: Db, keys: list[int]) -> dict[int, str]:
    query = select(traces.c.key, traces.c.id)
    return {
        key: id_ for chunk in chunks(keys) for key, id_ in db.execute(query.where(traces.c.key.in_(chunk)))
    }


def _outcome_reader(
    db: Db, version: Version, keys: Iterable[int]
) -> Callable[[Row[*tuple[Any, ...]]], Outcome | None]:
    """On a trace that a panel or a cascade was fitted on, only its cross-validated outcome is a fair one."""
    fair = cross_validated.by_key(db, version, keys)
    return lambda row: fair.get(row.trace_key) or joined_outcome(row)


def _with_outcomes(mode: Mode, version: Version, *columns: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
    label = (finals.c.trace_key, finals.c.verdict, finals.c.step.label("marked_step"))
    return (
        finals_with_parts(mode, *columns, *label, *OUTCOME_COLUMNS)
        .outerjoin(outcomes, outcome_on(version.id, finals.c.trace_key))
        .where(splits.c.part == Part.DEV)
        .order_by(finals.c.trace_key)
    )
