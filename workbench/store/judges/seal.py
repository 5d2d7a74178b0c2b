"""The one door through which test labels and test verdicts leave the store. Every use is logged."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Column, ForeignKey, Integer, Table, Text, exists, func, insert, select

from workbench.core.hashing import trace_key
from workbench.core.labels import Label, Mode, Queue, Sampling
from workbench.core.verdicts import NOT_RECORDED, Outcome, Verdict
from workbench.store.data.batches import Batch
from workbench.store.data.exports import outcomes_query
from workbench.store.db.sql import Db, metadata, now, owned_by
from workbench.store.judges.judge_versions import Version
from workbench.store.judges.outcomes import (
    OUTCOME_COLUMNS,
    VERDICTS,
    as_outcome,
    joined_outcome,
    outcome_on,
    outcomes,
)
from workbench.store.labelling.labels import as_label, blind_finals, finals, labels, log_of
from workbench.store.labelling.queues import has_label, is_skipped
from workbench.store.labelling.splits import in_test, outside_test, splits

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
REMOVED = " (for a failure mode that was removed)"  # ends the `judge` of an opening that was handed down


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
    label: Verdict | None  # None where it is tied, skipped or not blind
    outcome: Outcome
    cluster: str
    found_by: Queue | None
    is_fair: bool


def log(db: Db, mode: Mode) -> list[Opening]:
    """List the openings of the present test split."""
    query = select(*openings.c["purpose", "judge", "actor", "time"]).where(
        openings.c.mode_id == mode.id, openings.c.test_round == mode.test_round
    )
    return [Opening(Purpose(purpose), *rest) for purpose, *rest in db.execute(query.order_by(openings.c.id))]


def rows_of(db: Db, mode: Mode) -> list[dict[str, Any]]:
    """List the openings of all the mode's test splits, as rows without their ids."""
    columns = (column for column in openings.c if not column.primary_key)
    query = select(*columns).where(openings.c.mode_id == mode.id).order_by(openings.c.id)
    return [row._asdict() for row in db.execute(query)]


def identity(row: Mapping[str, Any]) -> Opening:
    """Give what an opening is known by in any log that it has been copied to."""
    return Opening(Purpose(row["purpose"]), row["judge"].removesuffix(REMOVED), row["actor"], row["time"])


def versions_scored(db: Db, mode: Mode, test_round: int) -> int:
    """Count the judge versions that a test split has scored. Each opening by one that was removed counts."""
    scored = func.count(func.coalesce(openings.c.version_id, -openings.c.id).distinct())
    query = select(scored).where(
        openings.c.mode_id == mode.id,
        openings.c.test_round == test_round,
        openings.c.purpose == Purpose.VALIDATION,
    )
    return db.execute(query).scalar_one()


def has_validated(db: Db, mode: Mode, version: Version) -> bool:
    """Tell whether the present test split has been opened to validate this version."""
    validated = select(openings).where(
        openings.c.version_id == version.id,
        openings.c.test_round == mode.test_round,
        openings.c.purpose == Purpose.VALIDATION,
    )
    return bool(db.scalar(select(validated.exists())))


def open_for_validation(
    db: Db, mode: Mode, version: Version, actor: str, fresh: Mapping[str, Outcome]
) -> list[ScoredTrace]:
    """Return each test label beside the version's outcome, without saying which trace it is of.

    The `fresh` outcomes, by trace id, stand in for the stored ones.
    """
    fresh_by_key = {trace_key(trace_id): outcome for trace_id, outcome in fresh.items()}
    record(db, mode, Purpose.VALIDATION, actor, version)
    key = splits.c.trace_key
    query = (
        select(key, *finals.c["verdict", "found_by"], *splits.c["cluster", "sampling"], *OUTCOME_COLUMNS)
        .select_from(splits)
        .outerjoin(finals, blind_finals(mode) & (finals.c.trace_key == key))
        .outerjoin(outcomes, outcome_on(version.id, key))
        .where(in_test(mode), has_label(mode, key) | is_skipped(mode, key))
    )
    return [
        ScoredTrace(
            label=VERDICTS.get(row.verdict),
            outcome=fresh_by_key.get(row.trace_key) or joined_outcome(row) or NOT_RECORDED,
            cluster=row.cluster,
            found_by=row.found_by and Queue(row.found_by),
            is_fair=row.sampling == Sampling.FAIR,
        )
        for row in db.execute(query)
    ]


def open_for_label_export(db: Db, mode: Mode, actor: str) -> Iterator[Label]:
    """Return the whole label log, trace by trace, and in order within each."""
    if db.scalar(select(exists().where(in_test(mode)))):
        record(db, mode, Purpose.LABEL_EXPORT, actor)
    query = log_of(mode).order_by(None).order_by(labels.c.trace_key, labels.c.id)
    return map(as_label, db.execute(query.execution_options(yield_per=2000)))


def open_for_verdict_export(
    db: Db, mode: Mode, version: Version, batch: Batch | None, actor: str
) -> tuple[list[tuple[str, Outcome]], int]:
    """Return a version's test outcomes by trace id, and how many are withheld: all, until it is validated."""
    query = outcomes_query(version, batch).where(~outside_test(mode, outcomes.c.trace_key))
    of_test = [(id_, as_outcome(row)) for id_, *row in db.execute(query)]
    if not of_test or not has_validated(db, mode, version):
        return [], len(of_test)
    record(db, mode, Purpose.VERDICT_EXPORT, actor, version)
    return of_test, 0


def open_for_audit(db: Db, mode: Mode, traces: int, actor: str) -> None:
    """Log an opening if the batch holds only part of the test split.

    An audit shows how many of the batch's test traces failed. The whole split's total is public; a part's is
    not.
    """
    if 0 < traces < db.execute(select(func.count()).where(in_test(mode))).scalar_one():
        record(db, mode, Purpose.LABEL_EXPORT, actor, about="Totals only, for an audit")


def record(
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
