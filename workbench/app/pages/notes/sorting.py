"""One ungrouped note at a time, beside its trace, with the likeliest groups as buttons."""

from typing import Literal

import streamlit as st

from workbench.app.navigation import next_step
from workbench.app.pages.notes import model_help
from workbench.app.pages.notes.widgets import show_aside, show_note_form, show_noted_trace
from workbench.app.widgets.text import literal, user_errors
from workbench.core.names import MAX_NAME_LENGTH
from workbench.core.notes import Note
from workbench.core.plain import counted
from workbench.core.users import Role
from workbench.store.db.database import Store
from workbench.workflows.notes.grouping import group_notes, list_notes, suggest_groups, ungroup_notes

_BUTTONS = 4
_PUT_OFF = "notes put off"  # how many of the first ungrouped notes to pass over
_LAST = "last sorted note"


def show(store: Store) -> None:
    put_off = st.session_state.get(_PUT_OFF, 0)
    waiting = list_notes(store, ungrouped=True, start=put_off, size=1)
    if put_off and not waiting.notes:
        st.session_state[_PUT_OFF] = 0
        st.rerun()
    if not waiting.notes:
        _show_nothing_to_sort(store, waiting.withheld)
        _show_undo(store)
        return
    [note] = waiting.notes
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{counted(waiting.total, 'note')} to sort. Put notes about the same problem together.")
        _show_undo(store)
        with st.popover("Edit the note", key=f"editing {note.id} {note.text}"):
            show_note_form(store, note)
        is_last = waiting.total == 1
        st.button(
            "Decide later",
            on_click=st.session_state.update,
            args=({_PUT_OFF: put_off + 1},),
            disabled=is_last,
        )
    choices, trace = st.columns([2, 3], gap="medium")
    with choices, user_errors():
        show_aside(f"Note by {note.author}", note.text)
        _ask_for_group(store, note)
    with trace:
        show_noted_trace(store, note)
    if store.user.role is not Role.LABELLER:
        model_help.show_proposal(store)


def _ask_for_group(store: Store, note: Note) -> None:
    """Each key holds the note's id and the group's name, so that a late press cannot land on another."""
    chosen, likeliest = None, suggest_groups(store, note.id)
    for rank, name in enumerate(likeliest[:_BUTTONS], 1):
        kind: Literal["primary", "secondary"] = "primary" if rank == 1 else "secondary"
        if st.button(literal(name), f"sort {note.id} {name}", type=kind, shortcut=str(rank), width="stretch"):
            chosen = name
    if likeliest[_BUTTONS:]:
        chosen = st.selectbox("Another group", likeliest[_BUTTONS:], None, key=f"other {note.id}") or chosen
    with (
        st.form(f"new group {note.id}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        typed = st.text_input("New group", max_chars=MAX_NAME_LENGTH, placeholder="Name the problem")
        if st.form_submit_button("Add"):
            chosen = typed
    if chosen is not None:
        st.session_state[_LAST] = (note.id, group_notes(store, chosen, [note.id]).name)
        st.rerun()


def _show_undo(store: Store) -> None:
    if _LAST not in st.session_state:
        return
    note_id, group = st.session_state[_LAST]
    if st.button(f"Undo “{literal(group)}”", f"undo {note_id}", icon=":material/undo:", type="tertiary"):
        del st.session_state[_LAST]
        ungroup_notes(store, [note_id])
        st.rerun()


def _show_nothing_to_sort(store: Store, withheld: int) -> None:
    is_labeller = store.user.role is Role.LABELLER
    if not list_notes(store, size=0).total:
        lack = "You have written no notes yet" if is_labeller else "There are no notes yet"
        st.info(f"{lack}. Read some traces, and write down what goes wrong in them.")
    elif is_labeller:
        st.success("All your notes are in groups.")
    else:
        st.success("Every note that you can see is in a group." if withheld else "Every note is in a group.")
        next_step("note_shares", "See which problems are common")
    if withheld and not is_labeller:
        st.caption(f"Only their authors can sort the {counted(withheld, 'note')} on sealed test traces.")
    next_step("read", "Read traces")
