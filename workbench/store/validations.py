"""The results of opening the test split, as they stood at the time."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import JSON, Column, Integer, Table, insert, select

from workbench.store.judges import Version
from workbench.store.sql import Db, metadata, owned_by

validations = Table(
    "validations",
    metadata,
    Column("id", Integer, primary_key=True),
    owned_by("version_id", "judge_versions.id"),
    Column("result", JSON, nullable=False),
)


def save(db: Db, version: Version, result: Mapping[str, Any]) -> None:
    db.execute(insert(validations).values(version_id=version.id, result=result))


def latest(db: Db, version: Version) -> Mapping[str, Any] | None:
    query = select(validations.c.result).where(validations.c.version_id == version.id)
    result: Mapping[str, Any] | None = db.scalar(query.order_by(validations.c.id.desc()).limit(1))
    return result
