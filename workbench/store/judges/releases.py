"""The log of which version of a judge was released, by whom and when. The latest entry stands."""

from sqlalchemy import Column, ForeignKey, Integer, Table, Text, insert, select

from workbench.core.releases import Release
from workbench.store.db.sql import Db, metadata, now, owned_by
from workbench.store.judges.judge_versions import Version, judges

releases = Table(
    "judge_releases",
    metadata,
    Column("id", Integer, primary_key=True),
    owned_by("judge_id", "judges.id"),
    Column("version_id", ForeignKey("judge_versions.id", ondelete="SET NULL")),
    Column("number", Integer, nullable=False),  # outlives the version
    Column("author", Text, nullable=False),
    Column("time", Text, nullable=False),
)


def log(db: Db, judge: str) -> list[Release]:
    """List the judge's releases, oldest first."""
    details = (releases.c.number, releases.c.author, releases.c.time, releases.c.version_id.is_(None))
    query = select(*details).join_from(releases, judges).where(judges.c.name == judge)
    return [Release(*row) for row in db.execute(query.order_by(releases.c.id))]


def latest(db: Db, judge: str) -> Release | None:
    return next(reversed(log(db, judge)), None)


def add(db: Db, version: Version, author: str) -> None:
    judge_id = select(judges.c.id).where(judges.c.name == version.judge).scalar_subquery()
    entry = {"version_id": version.id, "number": version.number, "author": author, "time": now()}
    db.execute(insert(releases).values(judge_id=judge_id, **entry))
