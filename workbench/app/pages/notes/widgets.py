"""What the tabs of the Notes page share."""

from collections.abc import Sequence
from typing import NoReturn

import streamlit as st

from workbench.app.widgets.chat import show_trace
from workbench.app.widgets.pickers import pick, remember
from workbench.app.widgets.text import literal
from workbench.core.labels import Scope
from workbench.core.notes import Note, NoteGroup
from workbench.store.db.database import Store
from workbench.workflows.notes.grouping import trace_of


def pick_group(groups: Sequence[NoteGroup]) -> NoteGroup:
    if not groups:
        with st.container():
            st.info("There is no group yet. Sort some notes first.")
            go_to_tab("Sort into groups", "Sort notes")
        st.stop()
    return pick("Group", {group.name: group for group in groups})


def changed(message: str, group: NoteGroup | None = None) -> NoReturn:
    """Draw the page again, with this message and at this group."""
    if group:
        remember("Group", group.name)
    st.session_state["notes changed"] = message
    st.rerun()


def show_last_change() -> None:
    message = st.session_state.pop("notes changed", None)
    if message:
        st.toast(literal(message), icon=":material/check:")


def go_to_tab(title: str, label: str) -> None:
    st.button(
        label, icon=":material/arrow_forward:", on_click=st.session_state.update, kwargs={"step": title}
    )


def show_noted_trace(store: Store, note: Note) -> None:
    marks = {note.step: "The note is about this step"} if note.step else {}
    with st.container(height=560, key=f"trace of {note.id}"):
        show_trace(trace_of(store, note), scope=Scope.CONVERSATION, marks=marks)
