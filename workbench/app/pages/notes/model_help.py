"""A model's proposed groups and draft definition, to accept or reject."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import streamlit as st

from workbench.app.pages.judges.fields import model_fields
from workbench.app.pages.notes.widgets import changed
from workbench.app.widgets.run_panel import Run, run_panel, show_job_under_way
from workbench.app.widgets.text import literal, user_errors
from workbench.core.notes import NoteGroup
from workbench.core.plain import counted
from workbench.judges.spec import JudgeSpec
from workbench.store.db.database import Store
from workbench.store.runs.jobs import Job, State
from workbench.workflows.notes import proposing
from workbench.workflows.notes.grouping import notes_by_id
from workbench.workflows.notes.proposing import DraftDefinition, DraftKeywords, ProposedGroup
from workbench.workflows.runs.background import forget_result, job_status
from workbench.workflows.runs.plain_requests import Relay
from workbench.workflows.runs.run import RunPlan

_PROPOSAL = "propose groups"


def show_proposal(store: Store) -> None:
    job = job_status(store, _PROPOSAL)
    if job and job.result:
        with st.container(border=True):
            _review_proposal(store, job)
    else:
        _offer(store, _PROPOSAL, job, "Propose groups", proposing.propose_groups, proposing.quote_groups)


def show_draft(store: Store, group: NoteGroup, key: str) -> None:
    """`key` is that of the form whose boxes can take the draft."""
    subject = f"define group {group.id}"
    job = job_status(store, subject)
    if job and job.result:
        with st.container(border=True):
            _review_draft(store, job, key)
    else:
        draft = partial(proposing.draft_definition, group=group.name)
        quote = partial(proposing.quote_definition, group=group.name)
        _offer(store, subject, job, "Draft a definition", draft, quote)


def _offer(
    store: Store,
    subject: str,
    job: Job | None,
    label: str,
    ask: Callable[..., Any],
    quote: Callable[..., RunPlan],
) -> None:
    if show_job_under_way(store, subject):
        return
    is_unfinished = job is not None and job.state is not State.FINISHED
    box = st.expander(
        f"{label} with a model", is_unfinished, icon=":material/lightbulb:", key=subject, on_change="rerun"
    )
    if not box.open:
        return
    with box, user_errors():
        st.caption(
            "The model reads notes, except those on test traces. Nothing is saved until you accept it."
        )
        asked = model_fields(store, proposing.usual_model(store) or JudgeSpec(model=""), "notes model")
        if not asked["model"]:
            return
        asked["attempt"] = job.id + 1 if job else 1
        relay = Relay(proposing.drafting_endpoint(store, cast(DraftKeywords, asked)))
        run = Run(subject, relay, partial(ask, **asked), partial(quote, **asked))
        run_panel(store, run, label, is_primary=False, icon=None)


def _review_proposal(store: Store, job: Job) -> None:
    st.markdown("**Groups that the model proposes.** Tick those that you agree with.")
    ticked = []
    for at, fields in enumerate(job.result["groups"]):
        group = ProposedGroup(**fields)
        notes = [note for note in notes_by_id(store, group.note_ids) if not note.group]
        if notes and st.checkbox(f"**{literal(group.name)}**", key=f"proposed {job.id} {at}"):
            ticked.append(group)
        if notes:
            st.text("\n".join(f"• {note.text}" for note in notes))
    with st.container(horizontal=True):
        accept = st.button("Accept the ticked groups", type="primary", disabled=not ticked)
        st.button("Reject all", on_click=forget_result, args=(store, job))
    if accept:
        accepted = proposing.accept_groups(store, ticked)
        forget_result(store, job)
        changed(f"Saved {counted(len(accepted), 'group')}.")


def _review_draft(store: Store, job: Job, key: str) -> None:
    draft = DraftDefinition(**job.result)

    def use() -> None:
        forget_result(store, job)
        st.session_state[f"{key} definition"] = draft.definition
        st.session_state[f"{key} exclusions"] = draft.exclusions

    st.markdown("**The model's draft**")
    st.text(draft.definition)
    if draft.exclusions:
        st.text(f"What does not count: {draft.exclusions}")
    if draft.problem:
        st.warning(literal(draft.problem))
    with st.container(horizontal=True):
        st.button("Use it below", on_click=use)
        st.button("Reject", on_click=forget_result, args=(store, job))
