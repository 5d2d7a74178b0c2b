"""Where each failure mode stands, and its next step. It is the home page until there is a scorecard."""

import streamlit as st

from workbench.app.navigation import next_step
from workbench.app.widgets.steps import step_button
from workbench.app.widgets.text import literal
from workbench.core.estimate import Bound, Estimate, Statistic
from workbench.core.plain import TPR, tnr_title, with_interval
from workbench.store.db.database import Store
from workbench.workflows.status import ModeStatus, status

_THE_LOOP = """
1. **Read.** Experts note what goes wrong in some traces. A trace is an answer, with the chat that led to it.
2. **Label.** A common problem becomes a failure mode, and experts mark traces Pass or Fail for it.
3. **Judge.** An LLM judge, or a simple rule, is tuned to agree with them.
4. **Validate.** Labels that it has never seen show how often it is right.
5. **Pass rate.** Its count of production failures is corrected for its mistakes.
"""


def show(store: Store) -> None:
    st.write("Find out whether your LLM judge is right, and correct the numbers that it reports.")
    project_status = status(store)
    if project_status.next:
        st.markdown(_THE_LOOP)
        step_button(project_status.next, "start", with_reason=True)
        if project_status.next.page != "data":
            next_step("modes", "Already know what goes wrong? Describe a failure mode")
        return
    for mode in project_status.modes:
        with st.container(border=True):
            _show_mode(mode)
    with st.expander("How it works", type="compact"):
        st.markdown(_THE_LOOP)


def _show_mode(mode: ModeStatus) -> None:
    st.subheader(literal(mode.mode), anchor=False)
    if mode.judge:
        st.caption(f"Judge: {literal(mode.judge_in_words)}")
    labels, caught, passed, rate = st.columns(4)
    labels.metric("Labelled traces", f"{mode.passes + mode.failures:,}")
    counts = f"{mode.passes:,} Pass, {mode.failures:,} Fail"
    labels.caption(f"{counts}, and {mode.tied:,} tied" if mode.tied else counts)
    tpr, tnr, missing = None, None, "Not validated"
    if mode.pass_rate and mode.pass_rate.evidence.refutation:
        missing = "Refuted by an audit"
    elif mode.test:
        tpr, tnr = mode.test.tpr, mode.test.tnr
    with caught:
        _show_figure(TPR, tpr, missing)
    with passed:
        _show_figure(tnr_title(mode.scope), tnr, missing)
    choices = {"Failure mode": mode.mode, "Judge": mode.judge}
    with rate:
        if mode.pass_rate:
            choices["Batch"] = mode.pass_rate.batch
            _show_figure(f"Pass rate of {literal(mode.pass_rate.batch)}", mode.pass_rate.pass_rate)
        else:
            _show_figure("Pass rate", None)
    step_button(mode.next, f"next {mode.mode}", choices, with_reason=True)


def _show_figure(title: str, figure: Statistic | None, missing: str = "None to quote yet") -> None:
    if isinstance(figure, Bound):
        st.metric(title, f"{100 * figure.low:.0f}–{figure.high:.0%}")
        st.caption(f"Very likely {with_interval(figure, '.0%')}")
    elif isinstance(figure, Estimate):
        st.metric(title, f"{figure.value:.0%}")
        st.caption(f"Very likely {figure.low:.0%} to {figure.high:.0%}")
    else:
        st.metric(title, "–")
        st.caption("None to quote yet" if figure else missing)
