"""The one door through which test labels and test verdicts leave the store. Every use is logged."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Column, ForeignKey, Integer, Table, Text, insert, select

from workbench.core.labels import Label, Mode, Part, Queue
from workbench.core.verdicts import Outcome, Verdict
from workbench.store.judges import Version
from workbench.store.labels import as_label, finals, log_of
from workbench.store.outcomes import OUTCOME_COLUMNS, as_outcome, outcomes
from workbench.store.splits import finals_with_parts, splits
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
    """The whole label log, in order."""
    in_test = select(splits).where(splits.c.mode_id == mode.id, splits.c.part == Part.TEST)
    if db.scalar(select(in_test.exists())):
        _record(db, mode, Purpose.LABEL_EXPORT, actor)
    return map(as_label, db.execute(log_of(mode)))


def _record(db: Db, mode: Mode, purpose: Purpose, actor: str, version: Version | None = None) -> None:
    db.execute(
        insert(openings).values(
            mode_id=mode.id,
            test_round=mode.test_round,
            purpose=purpose,
            version_id=version and version.id,
            judge=f"{version.judge}, version {version.number}" if version else "",
            actor=actor,
            time=now(),
        )
    )
