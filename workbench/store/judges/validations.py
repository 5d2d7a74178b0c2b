"""The results of opening the test split, as they stood at the time."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    Integer,
    Table,
    Text,
    func,
    insert,
    literal,
    select,
    update,
)

from workbench.core.labels import Mode, Part, Sampling
from workbench.store.db.sql import Db, insert_rows, metadata, owned_by, trace_column
from workbench.store.judges.judge_versions import Version
from workbench.store.judges.outcomes import outcomes
from workbench.store.labelling import counts
from workbench.store.labelling.labels import finals
from workbench.store.labelling.splits import finals_with_parts, splits

validations = Table(
    "validations",
    metadata,
    Column("id", Integer, primary_key=True),
    owned_by("version_id", "judge_versions.id"),
    Column("result", JSON, nullable=False),
)
# The test labels that each validation rests on. Only counts over them leave the store.
evidence = Table(
    "validated_traces",
    metadata,
    owned_by("validation_id", "validations.id", primary_key=True),
    trace_column(primary_key=True),
    Column("label", Text, nullable=False),
    sqlite_with_rowid=False,
)
# Test splits that an audit had refuted when it went with its batch or its failure mode.
refuted_splits = Table(
    "refuted_splits",
    metadata,
    owned_by("mode_id", "modes.id", primary_key=True),
    Column("test_round", Integer, primary_key=True, autoincrement=False),
)
_CELLS = {  # (label, verdict)
    "failures_caught": ("fail", "fail"),
    "failures_missed": ("fail", "pass"),
    "passes_confirmed": ("pass", "pass"),
    "false_alarms": ("pass", "fail"),
}


def refute_for_good(db: Db, mode: Mode, test_round: int) -> None:
    insert_rows(db, refuted_splits, [(mode.id, test_round)])


def is_refuted_for_good(db: Db, mode: Mode, test_round: int) -> bool:
    this = (refuted_splits.c.mode_id == mode.id, refuted_splits.c.test_round == test_round)
    return bool(db.scalar(select(select(refuted_splits).where(*this).exists())))


def save(db: Db, mode: Mode, version: Version, result: Mapping[str, Any]) -> None:
    saved = insert(validations).values(version_id=version.id, result=result).returning(validations.c.id)
    labels = finals_with_parts(mode, literal(db.scalar(saved)), finals.c.trace_key, finals.c.verdict)
    fair = labels.where(splits.c.part == Part.TEST, splits.c.sampling == Sampling.FAIR, finals.c.blind)
    db.execute(insert(evidence).from_select(list(evidence.c), fair))
    counts.discard(db, mode)


def of_version(db: Db, version: Version) -> list[Mapping[str, Any]]:
    """List the version's validations, newest first, each with its `id`."""
    query = select(validations.c.id, validations.c.result).where(validations.c.version_id == version.id)
    return [{**result, "id": id_} for id_, result in db.execute(query.order_by(validations.c.id.desc()))]


def latest_id(version: Version) -> ColumnElement[int]:
    other = validations.alias()
    return select(func.max(other.c.id)).where(other.c.version_id == version.id).scalar_subquery()


def mark_if_verdicts_changed(db: Db, version: Version) -> None:
    """Note on each validation if the version's outcomes on its traces no longer give its counts."""
    cell = (evidence.c.label, outcomes.c.result)
    for result in of_version(db, version):
        query = (
            select(*cell, func.count())
            .join_from(evidence, outcomes, outcomes.c.trace_key == evidence.c.trace_key)
            .where(evidence.c.validation_id == result["id"], outcomes.c.version_id == version.id)
        )
        now = {(label, verdict): n for label, verdict, n in db.execute(query.group_by(*cell))}
        if any(now.get(pair, 0) != result["test"][name] for name, pair in _CELLS.items()):
            _amend(db, result, is_reread=True)


def mark_if_among_its_traces(db: Db, version: Version, keys: Sequence[int]) -> None:
    """Note on each validation if it rests on any of these traces, whose text has changed."""
    for result in of_version(db, version):
        rows = select(evidence).where(
            evidence.c.validation_id == result["id"], evidence.c.trace_key.in_(keys)
        )
        if db.scalar(select(rows.exists())):
            _amend(db, result, traces_changed=True)


def note_pinned_models(db: Db, version: Version, models: Collection[str]) -> None:
    """Note on the latest validation that these models have answered a pinned judge."""
    for result in of_version(db, version)[:1]:
        _amend(db, result, pinned_models=sorted({*models, *result.get("pinned_models", ())}))


def _amend(db: Db, result: Mapping[str, Any], **marks: Any) -> None:
    db.execute(update(validations).where(validations.c.id == result["id"]).values(result={**result, **marks}))


def validated_ids(db: Db) -> set[int]:
    return set(db.scalars(select(validations.c.version_id)))


def last_validated(db: Db, among: Sequence[Version]) -> Version | None:
    by_id = {version.id: version for version in among}
    query = select(validations.c.version_id).where(validations.c.version_id.in_(by_id))
    return by_id.get(db.scalar(query.order_by(validations.c.id.desc()).limit(1)) or 0)
