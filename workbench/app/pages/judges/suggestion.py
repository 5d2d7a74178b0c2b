"""A model's draft of the next template, to accept or reject."""

from functools import partial

import streamlit as st

from workbench.app.pages.judges.fields import writer_fields
from workbench.app.pages.judges.saving import save
from workbench.app.widgets.edits import Edit
from workbench.app.widgets.run_panel import Run, run_panel, show_job_under_way
from workbench.app.widgets.text import literal, show_diff, user_errors
from workbench.core.plain import counted
from workbench.judges.kinds import judge_for
from workbench.judges.spec import JudgeSpec
from workbench.store.db.database import Store
from workbench.store.judges.judge_versions import Version
from workbench.store.runs.jobs import Job, State
from workbench.workflows.judges.dev_figures import DevResult
from workbench.workflows.judges.revising import Suggestion, quote_revision, suggest_revision
from workbench.workflows.runs.background import forget_result, job_status, subject_of


def show(store: Store, result: DevResult, edit: Edit[Version]) -> None:
    """`edit` is the editor's, whose template box can take the draft."""
    spec = JudgeSpec.of(result.version.spec)
    name = result.version.judge
    subject = subject_of(f"revise {name}", spec, f"judge {name}", asks_its_model=False)
    if show_job_under_way(store, subject):
        return
    job = job_status(store, subject)
    if job and job.result:
        with st.container(border=True):
            _review(store, job, edit)
    elif result.counts.failures_missed + result.counts.false_alarms:
        is_unfinished = job is not None and job.state is not State.FINISHED
        box = st.expander(
            "Suggest a revision", is_unfinished, icon=":material/lightbulb:", key=subject, on_change="rerun"
        )
        if box.open:
            with box, user_errors():
                _ask(store, result.version, subject, job, edit.key)


def _ask(store: Store, version: Version, subject: str, job: Job | None, key: str) -> None:
    st.caption("A model reads dev disagreements and the experts' reasons, and drafts a new template.")
    spec = JudgeSpec.of(version.spec)
    asked = writer_fields(store, spec, f"{key} reviser")
    if asked["model"]:
        asked |= {"judge": version.judge, "attempt": job.id + 1 if job else 1}
        run = Run(
            subject, judge_for(spec), partial(suggest_revision, **asked), partial(quote_revision, **asked)
        )
        run_panel(store, run, "Draft a revision", is_primary=False, icon=None)


def _review(store: Store, job: Job, edit: Edit[Version]) -> None:
    draft = Suggestion(**job.result)

    def close(*, to_editor: bool) -> None:
        forget_result(store, job)
        if to_editor:
            st.session_state[f"{edit.key} template"] = draft.template

    st.markdown(f"**A suggested revision**, from {counted(draft.cases, 'disagreement')}")
    st.text(draft.explanation)
    with st.container(height=360):
        show_diff(draft.current, draft.template)
    if draft.problem:
        st.warning(literal(f"This draft needs editing. {draft.problem}"))
    with st.container(horizontal=True):
        accept = st.button("Accept", type="primary", disabled=bool(draft.problem))
        st.button("Edit it first", on_click=close, kwargs={"to_editor": True})
        st.button("Reject", on_click=close, kwargs={"to_editor": False})
    if accept:
        save(store, edit, {"template": draft.template})
        forget_result(store, job)
        st.rerun()
