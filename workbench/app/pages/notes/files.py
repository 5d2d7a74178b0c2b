"""Notes from and to a spreadsheet."""

import streamlit as st

from workbench.app.widgets.long_writes import write_to_the_end
from workbench.app.widgets.text import literal, user_errors
from workbench.app.widgets.uploads import as_files
from workbench.formats.writing import WRITABLE
from workbench.store.db.database import Store
from workbench.workflows.notes.note_files import import_notes, notes_as_bytes


def show(store: Store) -> None:
    incoming, outgoing = st.columns(2, gap="large")
    with incoming, user_errors():
        _show_import(store)
    with outgoing, user_errors():
        _show_export(store)


def _show_import(store: Store) -> None:
    st.subheader("Import", anchor=False)
    st.caption(
        "The sheet needs the columns `trace_id` and `note`, and may have `step` and `note_group`. "
        "Write “fine” where nothing was wrong. Importing it twice doubles nothing."
    )
    upload = st.file_uploader("A sheet of notes")
    random = st.checkbox(
        "These traces were picked at random, and all are listed",
        help="Only then do they count towards how common each group is.",
    )
    if st.button("Import the notes", type="primary", disabled=upload is None) and upload:

        def work() -> str:
            with as_files([upload]) as [file]:
                return import_notes(store, file, random=random).summary

        st.success(literal(write_to_the_end(store, f"Importing the notes in {upload.name}", work)))


def _show_export(store: Store) -> None:
    st.subheader("Export", anchor=False)
    st.caption("Every note with its step and group, and the traces marked as fine.")
    suffix = st.selectbox("File type", WRITABLE, index=WRITABLE.index(".xlsx"))
    if st.button("Make the file"):
        content, result = notes_as_bytes(store, suffix)
        name = f"notes{suffix}"
        st.download_button(f"Download {name}", content, name, on_click="ignore", type="primary")
        st.caption(result.summary)
