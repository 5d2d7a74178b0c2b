"""Notes as one user may see them, and the groups with their sizes."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Select, func, select

from workbench.core.hashing import trace_key
from workbench.core.notes import FoundBy, Note, NoteGroup, NoteRow, Reading, Remark
from workbench.core.users import Role, User
from workbench.store.data.traces import traces
from workbench.store.db.sql import Db, chunks
from workbench.store.labelling.modes import modes
from workbench.store.labelling.queues import length
from workbench.store.labelling.splits import in_any_test
from workbench.store.notes.groups import groups
from workbench.store.notes.notes import as_note, notes, selection
from workbench.store.notes.readings import is_answered_offer, readings

_is_sealed = in_any_test(readings.c.trace_key)
_says_something = readings.c.stands & ~is_answered_offer()


@dataclass(frozen=True, slots=True)
class NoteFilter:
    group_id: int | None = None
    ungrouped: bool = False
    trace_id: str | None = None

    def applied(self) -> Select[*tuple[Any, ...]]:
        query = selection()
        if self.group_id is not None:
            query = query.where(notes.c.group_id == self.group_id)
        if self.ungrouped:
            query = query.where(notes.c.group_id.is_(None))
        if self.trace_id is not None:
            query = query.where(notes.c.trace_key == trace_key(self.trace_id))
        return query


def _visible_to(user: User) -> ColumnElement[bool]:
    """Labellers stay blind to each other. For the rest, a note on a sealed trace would give its label away.

    Its author knows what it says, and so keeps it until its group is a failure mode.
    """
    is_own = readings.c.reader == user.name
    if user.role is Role.LABELLER:
        return is_own
    return ~_is_sealed | (is_own & groups.c.mode_id.is_(None))


def page(db: Db, user: User, which: NoteFilter, start: int, size: int | None) -> list[Note]:
    query = which.applied().where(_visible_to(user))
    return list(map(as_note, db.execute(query.offset(start).limit(size))))


def count(db: Db, which: NoteFilter, user: User | None = None) -> int:
    """Count the notes that the user may see or, with no user, all of them."""
    query = which.applied()
    if user:
        query = query.where(_visible_to(user))
    return length(db, query)


def visible(db: Db, user: User, ids: list[int]) -> dict[int, Note]:
    query = selection().where(_visible_to(user))
    rows = (row for chunk in chunks(ids) for row in db.execute(query.where(notes.c.id.in_(chunk))))
    return {row.id: as_note(row) for row in rows}


def unsealed(db: Db, which: NoteFilter, limit: int | None = None) -> list[Note]:
    """List notes that a model may be shown, in a fixed random order."""
    query = which.applied().where(~_is_sealed).order_by(None).order_by(notes.c.trace_key, notes.c.id)
    return list(map(as_note, db.execute(query.limit(limit))))


def sealed(db: Db) -> list[Note]:
    """List the notes on test traces, to check texts against. Do not show them."""
    return list(map(as_note, db.execute(selection().where(_is_sealed))))


def all_groups(db: Db) -> list[NoteGroup]:
    """List the groups, largest first."""
    size = select(func.count()).where(notes.c.group_id == groups.c.id).scalar_subquery().label("size")
    query = select(groups.c.id, groups.c.name, size, modes.c.name).outerjoin_from(groups, modes)
    return [NoteGroup(*row) for row in db.execute(query.order_by(size.desc(), groups.c.id))]


def examples(db: Db, most: int, without: int | None = None) -> dict[str, list[str]]:
    """Return the texts of each group's latest notes, largest group first. They may be sealed: show none."""
    by_group = {}
    for group in all_groups(db):
        query = select(notes.c.text).where(notes.c.group_id == group.id, notes.c.id != without)
        by_group[group.name] = list(db.scalars(query.order_by(notes.c.id.desc()).limit(most)))
    return by_group


def rows(db: Db, user: User | None = None) -> list[NoteRow]:
    """List the readings that stand: those that the user may see or, with no user, all of them."""
    query = (
        select(readings, traces.c.id.label("trace_id"), notes.c.text, notes.c.step, groups.c.name)
        .join_from(readings, traces, traces.c.key == readings.c.trace_key)
        .outerjoin(notes, notes.c.reading_id == readings.c.id)
        .outerjoin(groups)
        .where(_says_something)
    )
    if user:
        query = query.where(_visible_to(user))
    return [
        NoteRow(
            Reading(row.trace_id, _remark(row), FoundBy(row.found_by), row.text or "", row.step, row.uid),
            row.reader,
            row.name,
        )
        for row in db.execute(query.order_by(readings.c.id))
    ]


def _remark(row: Any) -> Remark:
    if row.remark == Remark.NOTE and row.text is None:  # the note was deleted
        return Remark.FINE
    return Remark(row.remark)


def count_withheld(db: Db, user: User) -> int:
    """Count the readings that `rows` leaves out."""
    query = select(readings.c.id).outerjoin_from(readings, notes).outerjoin(groups)
    return length(db, query.where(_says_something, ~_visible_to(user)))
