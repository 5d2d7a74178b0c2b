"""The traces of promoted groups, which wait for an expert to confirm or reject their notes."""

from sqlalchemy import ColumnElement, func, literal, select

from workbench.core.hashing import trace_key
from workbench.core.labels import Draft, Mode, Queue
from workbench.store.db.sql import Db
from workbench.store.labelling import label_requests
from workbench.store.labelling.queues import Query, built_once, never_labelled, untouched
from workbench.store.labelling.splits import outside_test
from workbench.store.notes.groups import groups
from workbench.store.notes.notes import notes


@built_once
def to_confirm(mode: Mode, labeller: str) -> Query:
    key = notes.c.trace_key
    return (
        select(key, literal(Queue.NOTED.value))
        .where(
            _about(mode), never_labelled(mode, key), untouched(mode, labeller, key), outside_test(mode, key)
        )
        .group_by(key)
        .order_by(func.min(notes.c.id))
    )


def draft(db: Db, mode: Mode, trace_id: str) -> Draft | None:
    """Return the note on the trace's earliest step, since a Fail marks the first wrong one."""
    query = select(notes.c.text, notes.c.step).where(_about(mode), notes.c.trace_key == trace_key(trace_id))
    note = db.execute(query.order_by(notes.c.step.nulls_last(), notes.c.id).limit(1)).first()
    return Draft(note.text, note.step) if note else None


def record_picks(db: Db, mode: Mode) -> None:
    """Record that notes picked these traces, so that labels which come in a file count as hunted too."""
    waiting = select(notes.c.trace_id).where(
        _about(mode),
        never_labelled(mode, notes.c.trace_key),
        ~label_requests.was_offered(mode, notes.c.trace_key),
    )
    label_requests.record_offers(db, mode, dict.fromkeys(db.scalars(waiting), Queue.NOTED))


def _about(mode: Mode) -> ColumnElement[bool]:
    return notes.c.group_id.in_(select(groups.c.id).where(groups.c.mode_id == mode.id))
