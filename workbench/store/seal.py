"""The one door through which test labels and test verdicts leave the store. Every use is logged."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Column, ForeignKey, Integer, Table, Text, func, insert, select

from workbench.core.labels import Label, Mode, Part, Queue
from workbench.core.verdicts import Outcome, Verdict
from workbench.store.batches import Batch
from workbench.store.exports import outcomes_query
from workbench.store.judges import Version
from workbench.store.labels import as_label, finals, labels, log_of
from workbench.store.outcomes import OUTCOME_COLUMNS, as_outcome, outcomes
from workbench.store.splits import finals_with_parts, outside_test, splits
from workbench.store.sql import Db, metadata, now, owned_by

openings = Table(
    "test_openings",
    metadata,
    Column("id", Integer, primary_key=True),
    owned_by("mode_id", "modes.id"),
    Column("test_round", Integer, nullable=False),
    Column("purpose", Text, nullable=False),
    Column("version_id", ForeignKey("judge_versions.id", ondelete="SET NULL")),
    Column("judge", Text, nullable=False),  # in words, which outlive the version
    Column("actor", Text, nullable=False),
    Column("time", Text, nullable=False),
)


class Purpose(StrEnum):
    VALIDATION = "validation"
    LABEL_EXPORT = "label export"
    VERDICT_EXPORT = "verdict export"


@dataclass(frozen=True, slots=True)
class Opening:
    purpose: Purpose
    judge: str
    actor: str
    time: str


class ScoredTrace(NamedTuple):
    label: Verdict
    outcome: Outcome
    cluster: str
    found_by: Queue


def log(db: Db, mode: Mode) -> list[Opening]:
    """The openings of the present test split."""
    query = select(*openings.c["purpose", "judge", "actor", "time"]).where(
        openings.c.mode_id == mode.id, openings.c.test_round == mode.test_round
    )
    return [Opening(Purpose(purpose), *rest) for purpose, *rest in db.execute(query.order_by(openings.c.id))]


def open_for_validation(db: Db, mode: Mode, version: Version, actor: str) -> list[ScoredTrace]:
    """Each test label beside the version's outcome. Which trace it is stays inside."""
    _record(db, mode, Purpose.VALIDATION, actor, version)
    query = (
        finals_with_parts(mode, finals.c.verdict, splits.c.cluster, finals.c.found_by, *OUTCOME_COLUMNS)
        .join(outcomes, outcomes.c.trace_key == finals.c.trace_key)
        .where(splits.c.part == Part.TEST, outcomes.c.version_id == version.id)
    )
    return [
        ScoredTrace(Verdict(label), as_outcome(outcome), cluster, Queue(found_by))
        for label, cluster, found_by, *outcome in db.execute(query)
    ]


def open_for_label_export(db: Db, mode: Mode, actor: str) -> Iterator[Label]:
    """The whole label log, trace by trace, and in order within each."""
    in_test = select(splits).where(splits.c.mode_id == mode.id, splits.c.part == Part.TEST)
    if db.scalar(select(in_test.exists())):
        _record(db, mode, Purpose.LABEL_EXPORT, actor)
    query = log_of(mode).order_by(None).order_by(labels.c.trace_key, labels.c.id)
    return map(as_label, db.execute(query.execution_options(yield_per=2000)))


def open_for_verdict_export(
    db: Db, mode: Mode, version: Version, batch: Batch | None, actor: str
) -> tuple[list[tuple[str, Outcome]], int]:
    """A version's test outcomes by trace id, and how many are withheld: all, until it is validated."""
    query = outcomes_query(version, batch).where(~outside_test(mode, outcomes.c.trace_key))
    found = [(id_, as_outcome(row)) for id_, *row in db.execute(query)]
    validated = select(openings).where(
        openings.c.version_id == version.id,
        openings.c.test_round == mode.test_round,
        openings.c.purpose == Purpose.VALIDATION,
    )
    if not found or not db.scalar(select(validated.exists())):
        return [], len(found)
    _record(db, mode, Purpose.VERDICT_EXPORT, actor, version)
    return found, 0


def open_for_audit(db: Db, mode: Mode, traces: int, actor: str) -> None:
    """An audited rate counts the failures among a batch's test traces. Of the whole split, that is known."""
    in_test = select(func.count()).where(splits.c.mode_id == mode.id, splits.c.part == Part.TEST)
    if 0 < traces < db.execute(in_test).scalar_one():
        _record(db, mode, Purpose.LABEL_EXPORT, actor, about="Totals only, for an audit")


def _record(
    db: Db, mode: Mode, purpose: Purpose, actor: str, version: Version | None = None, about: str = ""
) -> None:
    db.execute(
        insert(openings).values(
            mode_id=mode.id,
            test_round=mode.test_round,
            purpose=purpose,
            version_id=version and version.id,
            judge=f"{version.judge}, version {version.number}" if version else about,
            actor=actor,
            time=now(),
        )
    )
