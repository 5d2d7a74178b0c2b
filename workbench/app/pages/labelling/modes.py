"""Failure modes: what can go wrong, and how the criteria have changed."""

from typing import Any

import streamlit as st

from workbench.app.address import remember
from workbench.app.navigation import next_step
from workbench.app.pages.labelling.mode_changes import show_changes
from workbench.app.widgets.drafts import draft_key, forget, kept
from workbench.app.widgets.edits import Edit
from workbench.app.widgets.notices import announce
from workbench.app.widgets.pickers import ask_scope, pick_mode
from workbench.app.widgets.text import literal, show_diff, user_errors
from workbench.core.labels import Criteria, Mode
from workbench.core.plain import counted
from workbench.store.db.database import Store
from workbench.workflows.data.listing import list_modes
from workbench.workflows.labelling.failure_modes import (
    MAX_LABELLERS_PER_OVERLAP,
    ModeHistory,
    add_mode,
    edit_mode,
    kind_of_change,
    mode_history,
    restore_mode,
)

_DEFINITION = "What does a failing answer do?"
_EXCLUSIONS = "What does not count? (optional)"
_NEW_MEANING = "The meaning has changed: label again"
_WORDING_ONLY = "Only the wording has changed: keep the labels"


def show(store: Store) -> None:
    st.write(
        "A failure mode is one way in which an answer can go wrong. Experts and judges read these words."
    )
    if not list_modes(store):
        _show_new(store)
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        mode = pick_mode(store)
        if st.button("Add another", icon=":material/add:"):
            st.dialog("Add a failure mode", width="medium")(_show_new)(store)
    history = mode_history(store, mode.name)
    with st.container():  # always there, or the folds would close whenever its notice comes or goes
        _show_drift(history)
    with st.container(), user_errors():
        _show_editor(store, history)
    next_step("label", "Relabel traces" if history.drift.awaiting else "Label traces")
    with st.expander("Versions"), user_errors():
        _show_versions(store, history)
    with st.expander("Labelling settings"), user_errors():
        _show_settings(store, mode)
    with st.expander("Rename, merge or remove"), user_errors():
        show_changes(store, mode, _saved)


def _show_new(store: Store) -> None:
    draft = draft_key("new mode")
    with st.form(draft, border=False), user_errors():
        name = st.text_input("Name", placeholder="Refund against policy", **kept(draft, "name"))
        definition = st.text_area(
            _DEFINITION,
            placeholder="It promises a refund that the policy does not allow.",
            **kept(draft, "definition"),
        )
        exclusions = st.text_area(
            _EXCLUSIONS,
            placeholder="Offering to ask a manager is not a promise.",
            **kept(draft, "exclusions"),
        )
        scope = ask_scope()
        if st.form_submit_button("Add failure mode", type="primary"):
            added = add_mode(store, name, definition, exclusions=exclusions, scope=scope)
            remember("Failure mode", added.name)
            forget(draft)
            _saved("Added the failure mode.")


def _show_drift(history: ModeHistory) -> None:
    drift = history.drift
    if not drift.awaiting + drift.relabelled:
        return
    with st.container(border=True):
        summary = f"**The meaning changed in version {history.mode.criteria.meaning}.**"
        if drift.awaiting:
            summary += " Earlier labels do not count, so their traces are labelled again."
        st.markdown(summary)
        with st.container(horizontal=True):
            st.metric("Awaiting relabelling", f"{drift.awaiting:,}")
            st.metric("Relabelled", f"{drift.relabelled:,}")
            st.metric("Flipped", f"{drift.flipped:,}")
        if drift.flipped:
            st.caption(f"{drift.to_fail:,} went from Pass to Fail, and {drift.to_pass:,} from Fail to Pass.")


def _show_editor(store: Store, history: ModeHistory) -> None:
    mode, now = history.mode, history.mode.criteria
    st.caption(f"Experts and judges apply this to {mode.scope.in_words}.")
    edit = Edit(f"criteria {mode.id}", now, _criteria_in_words)
    definition = _ask_text(edit, _DEFINITION, "definition")
    exclusions = _ask_text(edit, _EXCLUSIONS, "exclusions")
    may_save = edit.may_save({"definition": definition, "exclusions": exclusions})
    # A box that was not edited leaves another's change to it alone.
    if definition == edit.base.definition:
        definition = now.definition
    if exclusions == edit.base.exclusions:
        exclusions = now.exclusions
    changed = (definition, exclusions) != (now.definition, now.exclusions)
    kind: str | None = _NEW_MEANING
    if changed:
        with st.container(border=True):
            _show_change(now, definition, exclusions)
            if history.labelled:
                kind = _ask_kind(history)
    with st.container(horizontal=True):
        wants_to_save = st.button("Save as a new version", type="primary")
        st.button("Discard changes", on_click=edit.close)
    if not (wants_to_save and may_save):
        return
    if not changed:
        st.info("Nothing has changed yet. Edit the text above first.")
    elif kind is None:
        st.info("Say above what kind of change this is, then save.")
    else:
        saved = edit_mode(
            store,
            mode.name,
            definition=definition,
            exclusions=exclusions,
            wording_only=kind == _WORDING_ONLY,
            based_on=now.version,
        )
        edit.close()
        _saved(f"Saved version {saved.criteria.version}.")


def _ask_text(edit: Edit[Criteria], label: str, box: str) -> str:
    typed: str = st.text_area(label, getattr(edit.base, box), height="content", **kept(edit.key, box))
    return typed.strip()


def _criteria_in_words(criteria: Criteria) -> str:
    return (
        f"Version {criteria.version}, by {criteria.author}\n{criteria.definition}\n"
        f"What does not count: {criteria.exclusions}"
    )


def _ask_kind(history: ModeHistory) -> str | None:
    labels = counted(history.labelled, "labelled trace")
    return st.radio(
        "What kind of change is this?",
        (_NEW_MEANING, _WORDING_ONLY),
        index=None,
        captions=(
            f"{labels} will wait to be relabelled, and validations will go stale. Versions has a way back.",
            "No label would come out differently. This is logged under your name.",
        ),
        key=f"kind {history.mode.id} {history.mode.criteria.version}",
    )


def _show_settings(store: Store, stored: Mode) -> None:
    edit = Edit(f"settings {stored.id}", stored, _settings_in_words)
    mode = edit.base
    with st.form(edit.key, border=False):
        reason_on_fail = st.toggle("A Fail needs a reason", mode.reason_on_fail)
        percent = st.number_input(
            "Percentage of traces that go to several labellers",
            0.0,
            100.0,
            mode.overlap * 100,
            step=5.0,
            format="%g",
            help="This overlap is what shows whether the experts agree.",
            width=360,
        )
        labellers = st.number_input(
            "Labellers for each of those", 2, MAX_LABELLERS_PER_OVERLAP, mode.labellers_per_overlap, width=360
        )
        settings: dict[str, Any] = {
            "reason_on_fail": reason_on_fail,
            "overlap": percent / 100,
            "labellers_per_overlap": labellers,
        }
        may_save = edit.may_save(settings)
        if st.form_submit_button("Save settings") and may_save:
            edit_mode(store, stored.name, **settings)
            edit.close()
            _saved("Saved the settings.")


def _settings_in_words(mode: Mode) -> str:
    return (
        f"A Fail needs a reason: {mode.reason_on_fail}\n"
        f"Traces that go to several labellers: {mode.overlap * 100:g}%\n"
        f"Labellers for each of those: {mode.labellers_per_overlap}"
    )


def _show_versions(store: Store, history: ModeHistory) -> None:
    for before, version in history.steps:
        with st.container(border=True):
            when = version.time[:16].replace("T", " ")
            st.markdown(f"**Version {version.version}**, {kind_of_change(version)}")
            st.caption(f"{literal(version.author)}, {when} UTC")
            _show_change(before, version.definition, version.exclusions)
            if version != history.mode.criteria and st.button(
                "Go back to this version and its labels", key=f"restore {history.mode.id} {version.version}"
            ):
                restore_mode(store, history.mode.name, version.version)
                _saved(f"Went back to version {version.version}.")


def _show_change(old: Criteria, definition: str, exclusions: str) -> None:
    show_diff(old.definition, definition)
    if old.exclusions or exclusions:
        st.caption("What does not count")
        show_diff(old.exclusions, exclusions)


def _saved(message: str) -> None:
    announce(message)
    st.rerun()
