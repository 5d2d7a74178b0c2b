"""One trace on the Traces page, with what was said of it and a box for a note."""

import streamlit as st

from workbench.app.widgets.chat import FIRST_WRONG_STEP, show_chat_html, show_trace, votes_html
from workbench.app.widgets.drafts import draft_key, forget, kept
from workbench.core.notes import FoundBy
from workbench.core.steps import steps_of
from workbench.reports.traces import label_in_words, verdict_in_words
from workbench.store.db.database import Store
from workbench.workflows.data.browsing import ListedTrace, list_traces
from workbench.workflows.data.trace_filters import TraceFilters, as_text
from workbench.workflows.notes.noting import MAX_NOTE_LENGTH, add_note

_WHY_WITHHELD = "An audit is waiting for this trace's label, or it says the same as a sealed test trace."


def show_open_trace(store: Store, trace_id: str, filters: TraceFilters) -> None:
    judge, mode = filters.get("judge"), filters.get("mode")
    page = list_traces(store, trace_id=trace_id, judge=judge, version=filters.get("version"), mode=mode)
    if not page.traces:
        st.info("This trace cannot be shown: it is in a sealed test split, or has been deleted.")
        return
    (listed,) = page.traces
    trace = listed.trace
    st.text(" · ".join(filter(None, [trace.id, trace.time[:16].replace("T", " "), trace.model])))
    if judge:
        _show_verdict(listed)
    if judge or mode:
        _show_labels(listed)
    if listed.verdict_withheld or listed.label_withheld:
        st.caption(_WHY_WITHHELD)
    show_trace(trace, marks=_marks(listed), search=filters.get("search") or "")
    if trace.metadata:
        with st.expander("Metadata"):
            st.text("\n".join(f"{name}: {as_text(value)}" for name, value in trace.metadata.items()))
    _show_notes(store, listed, FoundBy.FLAGGED if judge else FoundBy.SEARCH)


def _show_verdict(listed: ListedTrace) -> None:
    st.markdown(f"**Judge: {verdict_in_words(listed.outcome, withheld=listed.verdict_withheld)}**")
    if listed.outcome and listed.outcome.critique:
        st.text(listed.outcome.critique)


def _show_labels(listed: ListedTrace) -> None:
    st.markdown(f"**Label: {label_in_words(listed.label, withheld=listed.label_withheld)}**")
    if listed.votes:
        show_chat_html(f'<div class="chat">{votes_html(listed.votes)}</div>')


def _marks(listed: ListedTrace) -> dict[int, str]:
    said = [(note.step, "Noted") for note in listed.notes]
    if listed.outcome:
        said.append((listed.outcome.step, f"{FIRST_WRONG_STEP}, says the judge"))
    if listed.label:
        said.append((listed.label.step, f"{FIRST_WRONG_STEP}, says the label"))
    return {step: " · ".join(sorted({text for at, text in said if at == step})) for step, _ in said if step}


def _show_notes(store: Store, listed: ListedTrace, found_by: FoundBy) -> None:
    for note in listed.notes:
        group = f" ({note.group})" if note.group else ""
        where = f" at step {note.step}" if note.step else ""
        st.text(f"Note by {note.author}{where}{group}: {note.text}")
    draft = draft_key("new note", listed.id)
    with st.form(draft, border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            text = st.text_input("What is wrong here?", max_chars=MAX_NOTE_LENGTH, **kept(draft, "text"))
            steps = {
                f"{step.number}. {step.role.replace('_', ' ')}": step.number
                for step in steps_of(listed.trace)
            }
            step = st.selectbox("At step", steps, index=None, placeholder="Any", width=150)
            is_sent = st.form_submit_button("Add the note")
        st.caption("You chose this trace, so its note does not count towards how common a problem is.")
    if is_sent:
        add_note(store, listed.id, text, step=steps.get(step or ""), found_by=found_by)
        forget(draft)
        st.rerun()
