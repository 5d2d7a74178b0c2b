"""Making a failure mode of a group of notes."""

from dataclasses import dataclass

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Mode, Scope
from workbench.core.names import checked_name
from workbench.core.notes import Note
from workbench.core.steps import steps_of
from workbench.core.traces import Trace
from workbench.store.data import traces
from workbench.store.db.database import Store
from workbench.store.labelling import modes, queues
from workbench.store.notes import confirming, groups, listing
from workbench.store.notes.listing import NoteFilter
from workbench.workflows.labelling.failure_modes import add_mode
from workbench.workflows.notes.grouping import group_named, require_organiser

_NOTES_FOR_SCOPE = 100


@dataclass(frozen=True, slots=True)
class Promotion:
    group: str
    mode: Mode
    to_confirm: int  # traces at the head of the labelling queue


def promote_group(
    store: Store,
    group: str,
    definition: str | None = None,
    *,
    name: str | None = None,
    exclusions: str = "",
    scope: str | None = None,
) -> Promotion:
    """Make a failure mode of a group, and send its traces to the head of the labelling queue.

    No note becomes a label: each is a draft reason for an expert to confirm. The mode's `name` and
    `definition` default to the group's name. With only the name of a mode that exists, the group joins it.
    The `scope` defaults to the conversation if a note is about more than its trace's last answer.
    """
    require_organiser(store.user, "promote a group")
    with store.read() as db:
        promoted = group_named(db, group)
        if promoted.mode:
            raise WorkbenchError(
                f"The group {promoted.name!r} is already the failure mode {promoted.mode!r}."
            )
        name = checked_name(promoted.name if name is None else name, "failure mode")
        joins = name in modes.names(db) and not (definition or exclusions or scope)
    if not joins:
        definition = promoted.name if definition is None else definition
        add_mode(store, name, definition, exclusions=exclusions, scope=scope or likely_scope(store, group))
    with store.write() as db:
        mode = modes.named(db, name)
        groups.link(db, promoted.id, mode.id)
        confirming.record_picks(db, mode)
        return Promotion(promoted.name, mode, queues.length(db, confirming.to_confirm(mode, store.user.name)))


def likely_scope(store: Store, group: str) -> Scope:
    """A judge of last answers would never see what a note on an earlier step is about."""
    with store.read() as db:
        notes = listing.unsealed(db, NoteFilter(group_named(db, group).id), _NOTES_FOR_SCOPE)
        noted = traces.by_id(db, {note.trace_id for note in notes})
    if all(_is_about_answer(note, noted[note.trace_id]) for note in notes):
        return Scope.ANSWER
    return Scope.CONVERSATION


def _is_about_answer(note: Note, trace: Trace) -> bool:
    answer_step = len(steps_of(trace._replace(closing=())))
    return trace.answer is not None and note.step in (None, answer_step)
