"""The Home page: where each failure mode stands, and the one next step."""

import streamlit as st

from workbench.app.navigation import page
from workbench.app.pickers import remember
from workbench.app.text import literal
from workbench.core.estimate import Estimate, Statistic
from workbench.core.plain import TNR, TPR
from workbench.store.database import Store
from workbench.workflows.status import ModeStatus, Step, status

_THE_LOOP = """
1. **Label.** Experts mark some traces Pass or Fail. A trace is one answer, with the chat that led to it.
2. **Judge.** An LLM judge, or a simple rule, is tuned to agree with them.
3. **Validate.** Labels that it has never seen show how often it is right.
4. **Pass rate.** Its count of production failures is corrected for its mistakes.
"""


def show(store: Store) -> None:
    st.title("Judge Workbench")
    st.write("Find out whether your LLM judge is right, and correct the numbers that it reports.")
    found = status(store)
    if found.next:
        st.markdown(_THE_LOOP)
        if _step_button(found.next, "start"):
            st.switch_page(page(found.next.page))
        return
    for mode in found.modes:
        with st.container(border=True):
            _show_mode(mode)
    with st.expander("How it works", type="compact"):
        st.markdown(_THE_LOOP)


def _show_mode(mode: ModeStatus) -> None:
    st.subheader(literal(mode.mode), anchor=False)
    if mode.judge:
        st.caption(f"Judge: {literal(mode.judge)}")
    labels, caught, passed, rate = st.columns(4)
    labels.metric("Labelled traces", f"{mode.passes + mode.failures:,}")
    labels.caption(
        f"{mode.passes:,} Pass, {mode.failures:,} Fail" + f", and {mode.tied:,} tied" * bool(mode.tied)
    )
    with caught:
        _show_figure(TPR, mode.test.tpr if mode.test else None, "Not validated")
    with passed:
        _show_figure(TNR, mode.test.tnr if mode.test else None, "Not validated")
    with rate:
        title = f"Pass rate of {literal(mode.pass_rate.batch)}" if mode.pass_rate else "Pass rate"
        _show_figure(title, mode.pass_rate.pass_rate if mode.pass_rate else None, "None to quote yet")
    if _step_button(mode.next, f"next {mode.mode}"):
        remember("Failure mode", mode.mode)
        remember("Queue", mode.next.queue)
        if mode.judge:
            remember("Judge", mode.judge)
        if mode.pass_rate:
            remember("Batch", mode.pass_rate.batch)
        st.switch_page(page(mode.next.page))


def _show_figure(title: str, figure: Statistic | None, missing: str) -> None:
    known = isinstance(figure, Estimate) and figure
    st.metric(title, f"{known.value:.0%}" if known else "–")
    st.caption(f"Likely {known.low:.0%} to {known.high:.0%}" if known else missing)


def _step_button(step: Step, key: str) -> bool:
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button(step.action, key=key, type="primary", icon=":material/arrow_forward:")
        st.caption(step.why)
    return pressed
