"""Background jobs: what each was asked to do, and how far it has come."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypedDict

from sqlalchemy import JSON, Column, Integer, Table, Text, func, insert, select, update

from workbench.store.db.sql import Db, metadata, now

SEPARATOR = " @@ "  # between the parts of a subject

jobs = Table(
    "jobs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("subject", Text, nullable=False, index=True),  # jobs on one subject run one at a time
    Column("actor", Text, nullable=False),
    Column("time", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("done", Integer, nullable=False),
    Column("total", Integer),
    Column("note", Text, nullable=False),  # the progress in words, or why it failed
    Column("result", JSON),
    Column("limits", JSON, nullable=False),
    Column("origin", JSON),
)


class State(StrEnum):
    STARTING = "starting"
    RUNNING = "running"
    CANCELLING = "cancelling"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"  # its process is gone
    FAILED = "failed"
    FINISHED = "finished"


_ACTIVE = (State.STARTING, State.RUNNING, State.CANCELLING)


class Origin(TypedDict):
    """What a job is called in the app, and the place that shows it."""

    title: str
    view: str
    parameters: dict[str, str]


@dataclass(frozen=True, slots=True)
class Job:
    id: int
    subject: str
    actor: str
    time: str
    state: State
    done: int
    total: int | None
    note: str
    result: Any  # what the workflow returned, as JSON
    limits: Mapping[str, Any]  # the run options that it was given, such as its spending cap
    origin: Origin | None = None

    @property
    def active(self) -> bool:
        return self.state in _ACTIVE


def add(db: Db, subject: str, actor: str, limits: Mapping[str, Any], origin: Origin | None = None) -> int:
    new = insert(jobs).values(
        subject=subject,
        actor=actor,
        time=now(),
        state=State.STARTING,
        done=0,
        note="",
        limits=limits,
        origin=origin,
    )
    return int(db.execute(new.returning(jobs.c.id)).scalar_one())


def latest(db: Db, subject: str) -> Job | None:
    query = select(jobs).where(jobs.c.subject == subject).order_by(jobs.c.id.desc()).limit(1)
    row = db.execute(query).mappings().first()
    if row is None:
        return None
    return Job(**{**row, "state": State(row["state"])})


def latest_subject(db: Db, part: str) -> str | None:
    """Name the subject of the latest job that has this part."""
    parts = SEPARATOR + jobs.c.subject + SEPARATOR
    has_it = func.replace(parts, SEPARATOR + part + SEPARATOR, "") != parts  # LIKE ignores case in SQLite
    subject: str | None = db.scalar(select(jobs.c.subject).where(has_it).order_by(jobs.c.id.desc()).limit(1))
    return subject


def active_subjects(db: Db) -> list[str]:
    """Name the subjects of the jobs that have not reported an ending."""
    return list(db.scalars(select(jobs.c.subject).where(jobs.c.state.in_(_ACTIVE)).distinct()))


def change(db: Db, job_id: int, only_if: tuple[State, ...] = tuple(State), /, **values: Any) -> bool:
    """Change the job if it is in one of these states, and return whether it was."""
    changed = db.execute(update(jobs).where(jobs.c.id == job_id, jobs.c.state.in_(only_if)).values(**values))
    return changed.rowcount > 0


def forget_results(db: Db) -> None:
    """Erase what jobs returned and the errors that they met, since both can quote traces."""
    db.execute(update(jobs).values(result=None, note=""))
    erased = "The reason was erased when a batch was deleted."
    db.execute(update(jobs).where(jobs.c.state == State.FAILED).values(note=erased))
