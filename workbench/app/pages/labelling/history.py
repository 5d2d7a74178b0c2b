"""My labels: look back over one's own labels, and correct them."""

import streamlit as st

from workbench.app.navigation import next_step
from workbench.app.widgets.chat import FIRST_WRONG_STEP, criteria_html, show_chat_html, show_trace
from workbench.app.widgets.drafts import draft_key, forget, kept
from workbench.app.widgets.notices import announce
from workbench.app.widgets.pickers import pick_filter, pick_mode, pick_page
from workbench.app.widgets.text import literal, show_error
from workbench.core.errors import WorkbenchError
from workbench.core.labels import Choice, FinalLabel, Label, Mode, Queue, Scope
from workbench.core.steps import steps_of
from workbench.core.traces import Trace
from workbench.core.users import Role
from workbench.store.db.database import Store
from workbench.workflows.data.listing import list_modes
from workbench.workflows.labelling.history import PAGE_SIZE, own_labels
from workbench.workflows.labelling.labelling import MAX_REASON_LENGTH, correct_label
from workbench.workflows.labelling.queues import labelling_progress

_BADGES = {Choice.PASS: ":green-badge[Pass]", Choice.FAIL: ":red-badge[Fail]"}


def show(store: Store) -> None:
    introduction = "Open a label to read its trace again, or to correct it."
    if store.user.role is not Role.LABELLER:
        introduction += " Those on traces in the sealed test split are left out."
    st.write(introduction)
    above_the_list = st.container()
    _show_list(store)
    while _refusals():  # of labels that are no longer listed
        with above_the_list:
            show_error(_refusals().popitem()[1])


def _show_list(store: Store) -> None:
    if not list_modes(store):
        st.info("You have not labelled anything yet.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        mode = pick_mode(store)
        only = pick_filter("Show only", {choice.value: choice.capitalize() for choice in _BADGES})
    listing = own_labels(store, mode.name, choice=only)
    hidden = "" if only else _sealed_note(store, mode, listing.total)
    if not listing.total:
        kind = f"{only.capitalize()} labels" if only else "labels"
        st.info(f"You have no {kind} to list for this failure mode.{hidden}")
        next_step("label", "Start labelling")
        return
    st.caption(f"{listing.total:,} listed, newest first.{hidden}")
    rows = st.container()
    start = pick_page(listing.total, PAGE_SIZE)
    if start:
        listing = own_labels(store, mode.name, choice=only, page=start // PAGE_SIZE + 1)
    with rows:
        for label, trace in listing.labels:
            _show_label(store, mode, label, trace, listing.overruled.get(label.uid))


def _sealed_note(store: Store, mode: Mode, listed: int) -> str:
    """Account for the gap between this list and the Label page's count."""
    sealed = labelling_progress(store, mode.name).own - listed
    if sealed <= 0:
        return ""
    # Labels under an earlier meaning are listed but not counted there.
    bound = "At least " if mode.criteria.meaning > 1 else ""
    return f" {bound}{sealed:,} more sealed in the test split."


def _start(text: str) -> str:
    return literal(text[:100] + "…" * (len(text) > 100))


def _subject(mode: Mode, trace: Trace) -> str:
    """A conversation is known by how it began: its last question is often only a goodbye."""
    if mode.scope is Scope.ANSWER:
        return trace.question
    return next((message.text for message in trace.messages if message.role == "user"), "")


def _heading(mode: Mode, label: Label, trace: Trace, overruled_by: FinalLabel | None) -> str:
    heading = [_BADGES[label.choice]]
    if label.step:
        heading.append(f":red-badge[Step {label.step}]")
    if label.queue is Queue.ADJUDICATION:
        heading.append(":blue-badge[Ruling]")
    if overruled_by:
        heading.append(":orange-badge[Overruled]")
    if label.criteria_version < mode.criteria.meaning:
        heading.append(":gray-badge[Earlier definition]")
    heading.append(_start(_subject(mode, trace)))
    if label.reason:
        heading.append(f"**Reason:** {_start(label.reason)}")
    return " ".join(heading)


def _show_label(
    store: Store, mode: Mode, label: Label, trace: Trace, overruled_by: FinalLabel | None
) -> None:
    key = f"open {label.uid}"
    if label.uid in _refusals():
        st.session_state[key] = True
    row = st.expander(_heading(mode, label, trace, overruled_by), key=key, on_change="rerun")
    if not row.open:
        return
    with row:
        conversation, verdict = st.columns([3, 2], gap="medium")
    with conversation:
        marks = {label.step: FIRST_WRONG_STEP} if label.step else {}
        show_trace(trace, scope=mode.scope, marks=marks, numbered=True)  # the form asks for a step's number
    with verdict:
        if overruled_by:
            st.warning(_overruling(label, overruled_by))
        _show_form(store, mode, label, trace)


def _overruling(label: Label, final: FinalLabel) -> str:
    winner = "Pass" if label.choice is Choice.FAIL else "Fail"
    sentence = f"Most labellers chose **{winner}**, so that is the final label."
    if final.adjudicated:
        sentence = f"A ruling made the final label **{winner}**."
    if final.reason:
        sentence += f" **Reason:** {literal(final.reason)}"
    return sentence


def _show_form(store: Store, mode: Mode, label: Label, trace: Trace) -> None:
    uid, choices = label.uid, list(_BADGES)
    draft = draft_key("label", uid)
    with st.form(uid):
        show_chat_html(f'<div class="chat">{criteria_html(mode.criteria, mode.scope)}</div>')
        chosen = choices.index(label.choice)
        st.radio("Your label", choices, chosen, str.capitalize, horizontal=True, **kept(draft, "choice"))
        st.text_input("Reason", label.reason, max_chars=MAX_REASON_LENGTH, **kept(draft, "reason"))
        last = len(steps_of(trace)) or 1
        st.number_input("With a Fail, the first wrong step", 1, last, label.step, **kept(draft, "step"))
        st.caption(f"Given on {label.time[:10]}.")
        if uid in _refusals():
            show_error(_refusals().pop(uid))
        # A callback has the mode as it was drawn, and runs even if this row has left the list since.
        st.form_submit_button("Save", type="primary", on_click=_save, args=(store, mode, label, draft))


def _save(store: Store, mode: Mode, label: Label, draft: str) -> None:
    choice, reason, step = (st.session_state[f"{draft} {box}"] for box in ("choice", "reason", "step"))
    try:
        correct_label(store, mode, label, Choice(choice), reason, step)
    except WorkbenchError as error:
        _refusals()[label.uid] = error
    else:
        forget(draft)
        announce("Saved. It is now at the top of the list.")


def _refusals() -> dict[str, WorkbenchError]:
    """The corrections that were refused and are yet to be shown, by their label's uid."""
    refusals: dict[str, WorkbenchError] = st.session_state.setdefault("refused corrections", {})
    return refusals
