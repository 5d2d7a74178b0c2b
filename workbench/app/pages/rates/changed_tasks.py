"""The tasks that a release broke or fixed, with both answers side by side."""

from typing import cast

import streamlit as st

from workbench.app.widgets.chat import FIRST_WRONG_STEP, show_trace
from workbench.app.widgets.pickers import pick_filter, pick_page
from workbench.app.widgets.text import literal
from workbench.calibration.difference import Difference
from workbench.reports.changed_tasks import Change, ChangedTask, ChangedTasks, JudgedAnswer, count_sentence
from workbench.reports.traces import excerpt
from workbench.store.db.database import Store
from workbench.workflows.rates.changed_tasks import changed_tasks

_PAGE_SIZE = 5


@st.fragment
def show_changed_tasks(store: Store, difference: Difference) -> None:
    """A fragment, so that turning a page does not join the batches again."""
    if not (difference.broke or difference.fixed):
        return
    titles = {"broke": f"Broke ({difference.broke:,})", "fixed": f"Fixed ({difference.fixed:,})"}
    # Nothing is chosen at first, for any two batches, because reading verdicts is recorded.
    change = cast(Change | None, pick_filter("Read the tasks", titles))
    if change is None:
        st.caption(
            "Once you have read the judge's verdict on an answer, an audit needs someone else to label it. "
            "If you label alone, draw the audit below first."
        )
        return
    start = pick_page(changed_tasks(store, difference, change, size=0).total, _PAGE_SIZE)
    page = changed_tasks(store, difference, change, start=start, size=_PAGE_SIZE)
    st.text(count_sentence(page))
    for task in page.tasks:
        _show_task(task, page)


def _show_task(task: ChangedTask, page: ChangedTasks) -> None:
    with st.container(border=True):
        st.markdown(f"**{literal(excerpt(task.id or task.question, 120))}**")
        left, right = st.columns(2, gap="medium")
        with left:
            _show_answer(page.baseline, task.before)
        with right:
            _show_answer(page.batch, task.after)


def _show_answer(batch: str, answer: JudgedAnswer) -> None:
    st.markdown(f"{literal(batch)} · **Judge: {answer.verdict_text}**")
    if answer.outcome.critique:
        st.text(answer.outcome.critique)
    step = answer.outcome.step
    show_trace(answer.trace, marks={step: f"{FIRST_WRONG_STEP}, says the judge"} if step else {})
