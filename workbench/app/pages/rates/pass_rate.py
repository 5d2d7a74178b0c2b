"""The Pass rate page."""

import streamlit as st

from workbench.app.navigation import next_step
from workbench.app.pages.rates.audit_panel import audit_panel
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.pickers import pick_batch, pick_judge, pick_mode
from workbench.app.widgets.run_panel import verdict_run_panel
from workbench.app.widgets.steps import step_button
from workbench.app.widgets.trace_links import flagged_links
from workbench.judges.kinds import judge_for
from workbench.reports.pass_rate import assumption_blocks, summary_blocks
from workbench.store.db.database import Store
from workbench.workflows.judges.versions import current_version, next_version
from workbench.workflows.rates.estimating import estimate
from workbench.workflows.status import step_to_headline


def show(store: Store) -> None:
    st.title("Pass rate")
    st.write("How many of a batch's answers are free of the failure mode, and how sure that figure is.")
    with st.container(horizontal=True):
        judge = pick_judge(store, pick_mode(store)).judge
        batch = pick_batch(store).name
    result = estimate(store, judge, batch)
    version = current_version(store, judge)
    if judge_for(version.spec).can_run:
        if result.passed.n < result.size or version != next_version(store, judge):
            verdict_run_panel(store, judge, batch)
    elif result.tally.unjudged or not result.passed.n:
        st.info("This judge's verdicts come from a file, and some of this batch's are not imported yet.")
        next_step("data", "Import its verdicts")
    if result.tally.unjudged == result.size and not result.audit:
        return
    show_blocks(summary_blocks(result))
    flagged_links(store, judge, [result])
    step = step_to_headline(result)
    if step and step.page != "pass_rate":  # the other steps have their buttons on this page
        step_button(step, "to a headline")
    with st.expander("What the figures assume"):
        show_blocks(assumption_blocks(result))
    if result.headline:
        with st.container(horizontal=True):
            next_step("report", "Export the report")
            next_step("planner", "Plan a narrower interval")
    audit_panel(store, result)
