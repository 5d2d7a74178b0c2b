"""Failure modes and the versions of their criteria."""

from dataclasses import fields
from typing import Any

from sqlalchemy import Boolean, Column, Float, Integer, Table, Text, bindparam, delete, insert, select, update

from workbench.core.errors import NotFoundError
from workbench.core.labels import Criteria, Mode, Scope
from workbench.store.db.sql import Db, metadata, now, owned_by
from workbench.store.labelling import counts

modes = Table(
    "modes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("reason_on_fail", Boolean, nullable=False, default=True),
    Column("overlap", Float, nullable=False, default=0.2),
    Column("labellers_per_overlap", Integer, nullable=False, default=2),
    Column("test_round", Integer, nullable=False, default=1),
    Column("scope", Text, nullable=False, server_default="answer"),
)
criteria = Table(
    "criteria",
    metadata,
    owned_by("mode_id", "modes.id", primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("meaning", Integer, nullable=False),
    Column("definition", Text, nullable=False),
    Column("exclusions", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("time", Text, nullable=False),
)
# Scripts, judge files and labels on their way from a browser may still use these.
former_names = Table(
    "former_mode_names",
    metadata,
    Column("name", Text, primary_key=True),
    owned_by("mode_id", "modes.id"),
)
# Nearly every workflow runs these, and building one costs more than running it.
_NAMED = select(modes).where(modes.c.name == bindparam("name"))
_ONCE_NAMED = select(modes).join(former_names).where(former_names.c.name == bindparam("name"))
_HISTORY = (
    select(*(criteria.c[field.name] for field in fields(Criteria)))
    .where(criteria.c.mode_id == bindparam("mode_id"))
    .order_by(criteria.c.version)
)


def names(db: Db) -> list[str]:
    return list(db.scalars(select(modes.c.name).order_by(modes.c.id)))


def named(db: Db, name: str) -> Mode:
    mode = find(db, name)
    if mode is None:
        raise NotFoundError("failure mode", name, names(db))
    return mode


def find(db: Db, name: str) -> Mode | None:
    """Return the mode that has this name, or had it before it was renamed."""
    row = db.execute(_NAMED, {"name": name}).first() or db.execute(_ONCE_NAMED, {"name": name}).first()
    if row is None:
        return None
    settings = row._asdict()
    settings["scope"] = Scope(row.scope)
    return Mode(criteria=history(db, row.id)[-1], **settings)


def history(db: Db, mode_id: int) -> list[Criteria]:
    return [Criteria(*row) for row in db.execute(_HISTORY, {"mode_id": mode_id})]


def add(
    db: Db, name: str, definition: str, exclusions: str, author: str, scope: Scope = Scope.ANSWER
) -> Mode:
    mode_id = db.execute(
        insert(modes).values(name=name, scope=scope.value).returning(modes.c.id)
    ).scalar_one()
    add_criteria(
        db, mode_id, version=1, meaning=1, definition=definition, exclusions=exclusions, author=author
    )
    return named(db, name)


def add_criteria(db: Db, mode_id: int, **values: int | str) -> None:
    db.execute(insert(criteria).values(mode_id=mode_id, time=now(), **values))


def configure(db: Db, mode: Mode, **settings: Any) -> None:
    db.execute(update(modes).where(modes.c.id == mode.id).values(**settings))


def rename(db: Db, mode: Mode, name: str) -> None:
    db.execute(insert(former_names).values(name=mode.name, mode_id=mode.id))
    db.execute(delete(former_names).where(former_names.c.name == name))
    configure(db, mode, name=name)
    counts.discard_all(db)  # the other modes' counts may name it


def remove(db: Db, mode: Mode) -> None:
    """Delete the mode, with every row that it owns."""
    db.execute(delete(modes).where(modes.c.id == mode.id))
    counts.discard_all(db)
