"""A model's draft of the next template, to accept or reject."""

import streamlit as st

from workbench.app.bench.fields import forget, model_fields
from workbench.app.text import literal, show_diff, user_errors
from workbench.core.plain import counted
from workbench.judging.spec import JudgeSpec
from workbench.store.database import Store
from workbench.workflows.judges import add_judge
from workbench.workflows.revising import Suggestion, suggest_revision
from workbench.workflows.tuning import DevResult


def show(store: Store, result: DevResult, key: str) -> None:
    """`key` is the editor's, whose template box can take the draft."""
    if draft := st.session_state.get(f"{key} draft"):
        with st.container(border=True):
            _review(store, result.version.judge, draft, key)
    elif result.counts.failures_missed + result.counts.false_alarms:
        with st.expander("Suggest a revision", icon=":material/lightbulb:"), user_errors():
            _ask(store, result, key)


def _ask(store: Store, result: DevResult, key: str) -> None:
    st.caption(
        "One call: a model reads dev disagreements and the experts' reasons, and drafts a new template."
    )
    spec = JudgeSpec.of(result.version.spec)
    fields = model_fields(store, JudgeSpec(model="") if spec.provider == "hf" else spec, f"{key} reviser")
    if st.button("Draft a revision"):
        attempts = f"drafts of {result.version.id}"
        st.session_state[attempts] = attempt = st.session_state.get(attempts, 0) + 1
        with st.spinner("Drafting…"):
            draft = suggest_revision(store, result.version.judge, attempt=attempt, **fields)
        st.session_state[f"{key} draft"] = draft
        st.rerun()


def _review(store: Store, judge: str, draft: Suggestion, key: str) -> None:
    def close(*, edit: bool) -> None:
        st.session_state.pop(f"{key} draft", None)
        if edit:
            st.session_state[f"{key} template"] = draft.template

    st.markdown(f"**A suggested revision**, from {counted(draft.cases, 'disagreement')}")
    st.text(draft.explanation)
    with st.container(height=360):
        show_diff(draft.current, draft.template)
    if draft.problem:
        st.warning(literal(f"This draft needs editing. {draft.problem}"))
    with st.container(horizontal=True):
        accept = st.button("Accept", type="primary", disabled=bool(draft.problem))
        st.button("Edit it first", on_click=close, kwargs={"edit": True})
        st.button("Reject", on_click=close, kwargs={"edit": False})
    if accept:
        add_judge(store, judge, template=draft.template)
        forget(key)
        st.rerun()
