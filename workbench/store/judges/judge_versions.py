"""Judges and their versions, which never change once stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    Integer,
    Select,
    Table,
    Text,
    UniqueConstraint,
    bindparam,
    insert,
    select,
    update,
)

from workbench.core.errors import NotFoundError, WorkbenchError
from workbench.core.labels import Mode
from workbench.store.db.sql import Db, metadata, now, owned_by
from workbench.store.labelling.modes import modes

judges = Table(
    "judges",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    owned_by("mode_id", "modes.id"),
    Column("current_number", Integer, nullable=False),
)
versions = Table(
    "judge_versions",
    metadata,
    Column("id", Integer, primary_key=True),
    owned_by("judge_id", "judges.id"),
    Column("number", Integer, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("spec", JSON, nullable=False),
    Column("author", Text, nullable=False),
    Column("time", Text, nullable=False),
    UniqueConstraint("judge_id", "number"),
    UniqueConstraint("judge_id", "fingerprint"),
)
_FINGERPRINT = select(versions.c.fingerprint).where(versions.c.id == bindparam("id"))
_EVERY = (
    select(versions.c.id, judges.c.name, modes.c.name)
    .add_columns(*versions.c["number", "fingerprint", "spec", "author", "time"])
    .select_from(versions.join(judges).join(modes))
    .order_by(judges.c.id, versions.c.number)
)
_CURRENT = _EVERY.where(versions.c.number == judges.c.current_number)
_CURRENT_OF_MODE = _CURRENT.where(judges.c.mode_id == bindparam("mode_id"))
_CURRENT_OF_JUDGE = _CURRENT.where(judges.c.name == bindparam("judge"))
_OF_JUDGE = _EVERY.where(judges.c.name == bindparam("judge"))
_NUMBERED = _OF_JUDGE.where(versions.c.number == bindparam("number"))


@dataclass(frozen=True, slots=True)
class Version:
    id: int
    judge: str
    mode: str
    number: int
    fingerprint: str
    spec: Mapping[str, Any]  # a judges.spec.JudgeSpec, as JSON
    author: str
    time: str


def _versions(db: Db, query: Select[*tuple[Any, ...]], **values: str | int) -> list[Version]:
    return [Version(*row) for row in db.execute(query, values)]


def listed(db: Db, mode: Mode | None = None) -> list[Version]:
    """List each judge's current version."""
    if mode:
        return _versions(db, _CURRENT_OF_MODE, mode_id=mode.id)
    return _versions(db, _CURRENT)


def history(db: Db, name: str) -> list[Version]:
    return _versions(db, _OF_JUDGE, judge=name)


def exists(db: Db, version: Version) -> bool:
    return bool(db.scalar(_FINGERPRINT, {"id": version.id}) == version.fingerprint)


def every_version(db: Db) -> list[Version]:
    return _versions(db, _EVERY)


def named(db: Db, name: str, number: int | None = None) -> Version:
    """Return a judge's current version, or the one with this number."""
    if number is None:
        matching = _versions(db, _CURRENT_OF_JUDGE, judge=name)
    else:
        matching = _versions(db, _NUMBERED, judge=name, number=number)
    if matching:
        return matching[0]
    known = history(db, name)
    if known:
        raise WorkbenchError(f"{name!r} has no version {number}. Its latest is {known[-1].number}.")
    raise NotFoundError("judge", name, (version.judge for version in listed(db)))


def save(db: Db, name: str, mode: Mode, fingerprint: str, spec: Mapping[str, Any], author: str) -> Version:
    """Make this the judge's current version: a new one, unless the fingerprint is known."""
    judge = db.execute(select(judges).where(judges.c.name == name)).first()
    if judge is None:
        judge = db.execute(
            insert(judges).values(name=name, mode_id=mode.id, current_number=1).returning(judges)
        ).one()
    if judge.mode_id != mode.id:
        raise WorkbenchError(f"The judge {name!r} looks for another failure mode. Choose another name.")
    numbers = {version.fingerprint: version.number for version in history(db, name)}
    number = numbers.get(fingerprint, max(numbers.values(), default=0) + 1)
    if fingerprint not in numbers:
        values = {"number": number, "fingerprint": fingerprint, "spec": spec, "author": author}
        db.execute(insert(versions).values(judge_id=judge.id, time=now(), **values))
    db.execute(update(judges).where(judges.c.id == judge.id).values(current_number=number))
    return named(db, name)
