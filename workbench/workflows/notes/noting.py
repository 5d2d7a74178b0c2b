"""Writing, changing and taking back notes, and marking traces as fine."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from workbench.core.errors import WorkbenchError
from workbench.core.notes import FoundBy, Note, NoteRow, Reading, Remark
from workbench.core.text import checked_text
from workbench.core.traces import Trace
from workbench.core.users import Role
from workbench.store.data import traces
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.notes import notes, readings
from workbench.workflows.labelling.labelling import MAX_REASON_LENGTH, as_labeller, check_step
from workbench.workflows.notes.grouping import visible_notes

MAX_NOTE_LENGTH = MAX_REASON_LENGTH  # a note may become a label's reason


def add_note(
    store: Store,
    trace_id: str,
    text: str,
    *,
    step: int | None = None,
    found_by: str | None = None,
    author: str | None = None,
) -> Note:
    """Write what is wrong with a trace, in your own words, and optionally at which step.

    `found_by` says how you came to the trace: "random", "search", "flagged", "import" or "named". By default
    it is as you last came to it, such as "random" after `next_to_read`, and else "named".
    """
    store = as_labeller(store, author)
    with store.write() as db:
        reading = Reading(trace_id, Remark.NOTE, _found_by(db, store, trace_id, found_by), text, step)
        _remark(db, store, reading)
        return notes.on_traces(db, [trace_id])[reading.uid]


def mark_fine(store: Store, trace_id: str, *, found_by: str | None = None, author: str | None = None) -> None:
    """Record that you read a trace and found nothing to note."""
    store = as_labeller(store, author)
    with store.write() as db:
        _remark(db, store, Reading(trace_id, Remark.FINE, _found_by(db, store, trace_id, found_by)))


def undo_reading(store: Store, trace_id: str, *, author: str | None = None) -> None:
    """Take back your last note, mark or skip on a trace."""
    store = as_labeller(store, author)
    with store.write() as db:
        last = readings.last_remark(db, store.user.name, trace_id)
        if last is None or last.remark is Remark.OFFER:
            raise WorkbenchError(f"{store.user.name} has nothing to undo on the trace {trace_id!r}.")
        _remark(db, store, Reading(trace_id, Remark.UNDO, last.found_by, replaces=last.uid))


def save_readings(store: Store, sent: Sequence[Reading]) -> dict[str, str]:
    """Write readings in order and in the user's name, once per uid. Return why, by uid, for those refused."""
    refused = {}
    with store.write() as db:
        known = traces.by_id(db, (reading.trace_id for reading in sent))
        written = set(readings.ids_by_uid(db, (reading.uid for reading in sent)))
        for reading in sent:
            if reading.uid in written:
                continue
            if reading.replaces and notes.is_edited(db, reading.replaces):
                refused[reading.uid] = "The note has been edited since, and that stands. See Notes."
                continue
            try:
                _write(db, store.user.name, checked(reading, known))
                written.add(reading.uid)
            except WorkbenchError as error:
                refused[reading.uid] = str(error)
    return refused


def edit_note(store: Store, note_id: int, text: str, *, step: int | None = None) -> Note:
    """Replace a note's text. It keeps its group, and its step unless you give one; step 0 is no step."""
    with store.write() as db:
        note = _own_note(db, store, note_id)
        if step is None:
            step = note.step
        rewritten = Reading(note.trace_id, Remark.NOTE, note.found_by, text, step or None)
        rewritten = checked(rewritten, traces.by_id(db, [note.trace_id]))
        notes.rewrite(db, note_id, rewritten.text, rewritten.step)
    return replace(note, text=rewritten.text, step=rewritten.step)


def delete_note(store: Store, note_id: int) -> None:
    """Delete a note. Its trace still counts as read."""
    with store.write() as db:
        notes.remove(db, _own_note(db, store, note_id).id)


def checked(reading: Reading, known: Mapping[str, Trace]) -> Reading:
    if reading.trace_id not in known:
        raise WorkbenchError(f"There is no trace with the id {reading.trace_id!r}.")
    if reading.remark is not Remark.NOTE:
        return reading
    text = checked_text(reading.text, "A note", MAX_NOTE_LENGTH)
    if not text:
        raise WorkbenchError("The note is empty. Say in a sentence what is wrong.")
    if reading.step is not None:
        check_step(known[reading.trace_id], reading.step)
    return replace(reading, text=text)


def _write(db: Db, reader: str, reading: Reading) -> None:
    notes.add(db, [NoteRow(reading, reader)])
    if reading.replaces is None:
        return
    replaced_id = readings.take_back(db, reader, reading.replaces)
    if replaced_id is not None:
        notes.keep_group(db, reading.replaces, reading.uid)
        notes.remove_of_reading(db, replaced_id)


def _remark(db: Db, store: Store, reading: Reading) -> None:
    _write(db, store.user.name, checked(reading, traces.by_id(db, [reading.trace_id])))


def _found_by(db: Db, store: Store, trace_id: str, given: str | None) -> FoundBy:
    if given is None:
        last = readings.last_remark(db, store.user.name, trace_id)
        return last.found_by if last else FoundBy.NAMED
    if given not in set(FoundBy):
        raise WorkbenchError(f"A trace cannot be found by {given!r}. Choose from: {', '.join(FoundBy)}.")
    return FoundBy(given)


def _own_note(db: Db, store: Store, note_id: int) -> Note:
    [note] = visible_notes(db, store.user, [note_id])
    if note.author != store.user.name and store.user.role is not Role.OWNER:
        raise WorkbenchError("Only its author and the project's owner can change a note.")
    return note
