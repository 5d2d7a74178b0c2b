"""What the tabs of the Notes page share."""

from collections.abc import Sequence
from typing import NoReturn

import streamlit as st

from workbench.app.address import remember
from workbench.app.widgets.chat import bubble_html, show_chat_html, show_trace
from workbench.app.widgets.drafts import draft_key, forget, kept
from workbench.app.widgets.notices import announce
from workbench.app.widgets.pickers import pick, stop_for
from workbench.app.widgets.text import user_errors
from workbench.core.labels import Scope
from workbench.core.notes import Note, NoteGroup
from workbench.core.steps import steps_of
from workbench.store.db.database import Store
from workbench.workflows.notes.grouping import trace_of
from workbench.workflows.notes.noting import MAX_NOTE_LENGTH, delete_note, edit_note

_LONGEST_STEP = 600  # characters shown above the trace


def pick_group(groups: Sequence[NoteGroup]) -> NoteGroup:
    if not groups:
        stop_for("There is no group yet. Sort some notes first.", "notes", "Sort notes")
    return pick("Group", {group.name: group for group in groups})


def changed(message: str, group: NoteGroup | None = None) -> NoReturn:
    """Draw the page again, with this message and at this group."""
    if group:
        remember("Group", group.name)
    announce(message)
    st.rerun()


def show_noted_trace(store: Store, note: Note) -> None:
    """In a long run the noted step would be out of sight, so it is also shown first."""
    trace = trace_of(store, note)
    with st.container(height=600, key=f"trace of {note.id}"):
        if note.step is None:
            show_trace(trace, scope=Scope.CONVERSATION)
            return
        step = steps_of(trace)[note.step - 1]
        said = "\n".join([step.text, *step.calls]).strip()
        if len(said) > _LONGEST_STEP:
            said = f"{said[:_LONGEST_STEP]}…"
        show_aside(f"Step {note.step}, which the note is about", said)
        show_trace(trace, scope=Scope.CONVERSATION, marks={note.step: "The note is about this step"})


def show_aside(title: str, text: str) -> None:
    show_chat_html(f'<div class="chat">{bubble_html("note", title, text, raw=True)}</div>')


def show_note_form(store: Store, note: Note) -> None:
    draft = draft_key("note", note.id, note.text)
    with st.form(draft, border=False), user_errors():
        text = st.text_area(
            "The note", note.text, max_chars=MAX_NOTE_LENGTH, height="content", **kept(draft, "text")
        )
        step = st.number_input("Its step (0 for none)", 0, value=note.step or 0)
        with st.container(horizontal=True):
            save, delete = st.form_submit_button("Save the note"), st.form_submit_button("Delete the note")
        if save:
            edit_note(store, note.id, text, step=step)
            forget(draft)
            changed("Saved the note.")
        if delete:
            delete_note(store, note.id)
            forget(draft)
            changed("Deleted the note.")
