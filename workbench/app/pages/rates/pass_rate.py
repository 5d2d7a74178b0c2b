"""The Pass rate page."""

import streamlit as st

from workbench.app.address import in_url
from workbench.app.navigation import next_step
from workbench.app.pages.rates.audit_panel import audit_panel
from workbench.app.pages.rates.pooled_rate import POOLS
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.pickers import pick, pick_batch, pick_judge, pick_mode
from workbench.app.widgets.releases import release_bar
from workbench.app.widgets.run_panel import verdict_run_panel
from workbench.app.widgets.steps import step_button
from workbench.app.widgets.trace_links import flagged_links
from workbench.calibration.pass_rate import PassRate
from workbench.judges.kinds import judge_for
from workbench.reports.pass_rate import assumption_blocks, summary_blocks
from workbench.store.db.database import Store
from workbench.store.judges.judge_versions import Version
from workbench.workflows.judges.releasing import ReleaseState, release_state
from workbench.workflows.judges.versions import next_version
from workbench.workflows.rates.estimating import estimate
from workbench.workflows.status import step_to_headline

_ONE_BATCH = "One batch"


def show(store: Store) -> None:
    st.write("How many of a batch's traces are free of the failure mode, and how sure that figure is.")
    with st.container(horizontal=True):
        judge = pick_judge(store, pick_mode(store)).judge
        what = pick("Rate of", {name: name for name in (_ONE_BATCH, *POOLS)}, follows=False)
        batch = pick_batch(store).name if what == _ONE_BATCH else None
    if batch is None:
        POOLS[what](store, judge)
        return
    state = release_state(store, judge)
    draft = _draft_if_tried(state)
    result = estimate(store, judge, batch, version=draft.number if draft else None)
    if judge_for(state.current.spec).can_run:
        _offer_run(store, state, draft, result)
    elif result.tally.unjudged or not result.passed.n:
        st.info("This judge's verdicts come from a file, and some of this batch's are not imported yet.")
        next_step("data", "Import its verdicts")
    if result.tally.unjudged == result.size and not result.audit:
        return
    show_blocks(summary_blocks(result))
    flagged_links(judge, [result])
    step = step_to_headline(result)
    if step and step.page != "pass_rate":  # the other steps have their buttons on this page
        step_button(step, "to a headline")
    with st.expander("What the figures assume"):
        show_blocks(assumption_blocks(result))
    if result.headline:
        with st.container(horizontal=True):
            next_step("report", "Export the report")
            next_step("planner", "Plan a narrower interval")
    if not draft:
        audit_panel(store, result)


def _draft_if_tried(state: ReleaseState) -> Version | None:
    if not (state.draft and state.released):
        return None
    hint = f"Gates and reports keep to the released version {state.released.number}."
    released, draft = str(state.released.number), str(state.draft.number)
    titles = {released: f"Released, version {released}", draft: f"Try the draft, version {draft}"}
    binding = in_url("Version", list(titles), released)
    chosen = st.segmented_control(
        "Version", titles, format_func=titles.__getitem__, required=True, help=hint, **binding
    )
    return state.draft if chosen == draft else None


def _offer_run(store: Store, state: ReleaseState, draft: Version | None, result: PassRate) -> None:
    if state.latest and not state.released:
        release_bar(store, result.judge)
        return
    fixed = draft or state.released
    to_run = fixed or next_version(store, result.judge)
    if to_run.number != result.version:
        st.caption(f"Version {result.version} judged this batch. A new run uses version {to_run.number}.")
    if result.passed.n < result.size or to_run.number != result.version:
        verdict_run_panel(store, result.judge, result.batch, fixed)
