"""Turn a group into a failure mode."""

import streamlit as st

from workbench.app.pages.notes import model_help
from workbench.app.pages.notes.widgets import pick_group
from workbench.app.widgets.drafts import draft_key, forget, kept
from workbench.app.widgets.pickers import ask_scope
from workbench.app.widgets.steps import step_button
from workbench.app.widgets.text import literal, user_errors
from workbench.core.names import MAX_NAME_LENGTH
from workbench.core.notes import NoteGroup
from workbench.reports.notes import promotion_sentence
from workbench.store.db.database import Store
from workbench.workflows.data.listing import list_modes
from workbench.workflows.labelling.queues import labelling_progress
from workbench.workflows.notes.grouping import list_groups, list_notes
from workbench.workflows.notes.promoting import likely_scope, promote_group
from workbench.workflows.status import Step

_NOTES_SHOWN = 8


def show(store: Store) -> None:
    group = pick_group(list_groups(store))
    if group.mode:
        st.success(literal(promotion_sentence(group.mode, labelling_progress(store, group.mode).to_confirm)))
        step_button(Step("label", "Label traces", ""), "label noted", {"Failure mode": group.mode})
        return
    key = draft_key("promote", group.id, group.name)
    model_help.show_draft(store, group, key)
    form, notes = st.columns([3, 2], gap="medium")
    with notes:
        st.caption("Some of its notes")
        for note in list_notes(store, group=group.name, size=_NOTES_SHOWN).notes:
            st.text(note.text)
    with form, user_errors():
        _ask_for_mode(store, group, key)


def _ask_for_mode(store: Store, group: NoteGroup, key: str) -> None:
    name = st.text_input("Name", group.name, max_chars=MAX_NAME_LENGTH, **kept(key, "name"))
    if name.strip() in (mode.name for mode in list_modes(store)):
        st.info("That failure mode exists. The group's traces can go to the head of its queue.")
        if st.button("Add the group to it", type="primary"):
            promote_group(store, group.name, name=name)
            forget(key)
            st.rerun()
        return
    definition = st.text_area(
        "What does a failing answer do?",
        placeholder="Say it in general words, as an instruction for experts and judges.",
        **kept(key, "definition"),
    )
    exclusions = st.text_area("What does not count? (optional)", height=68, **kept(key, "exclusions"))
    scope = ask_scope(likely_scope(store, group.name))
    if st.button("Make the failure mode", type="primary"):
        promote_group(store, group.name, definition, name=name, exclusions=exclusions, scope=scope)
        forget(key)
        st.rerun()
    st.caption(
        "Its traces are labelled first, with the notes as draft reasons. No note becomes a label by itself."
    )
