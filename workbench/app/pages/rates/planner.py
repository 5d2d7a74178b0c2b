"""The Planner page."""

import streamlit as st

from workbench.app.navigation import next_step
from workbench.app.pages.rates.rate_charts import width_chart
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.charts import show_chart
from workbench.app.widgets.pickers import pick_batch, pick_judge, pick_mode, stop_for
from workbench.calibration.planning import JUDGE_COST, Lever
from workbench.reports.planning import plan_section
from workbench.store.db.database import Store
from workbench.workflows.rates.estimating import estimate
from workbench.workflows.rates.planning import plan_from

_NEXT = {
    Lever.AUDIT_LABELS: ("pass_rate", "Audit the batch"),
    Lever.JUDGED_TRACES: ("data", "Import more traces"),
}


def show(store: Store) -> None:
    st.write("Say how narrow the pass rate's interval should be, and see the cheapest way there.")
    with st.container(horizontal=True):
        judge = pick_judge(store, pick_mode(store)).judge
        batch = pick_batch(store).name
    result = estimate(store, judge, batch)
    if not result.passed.n and not result.audit:
        stop_for("The judge has not run on this batch yet.", "pass_rate", "Run the judge")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        hint = "An interval from 88% to 94% is 6 points wide."
        width = st.number_input("Target width, in points", 0.5, 50.0, 6.0, 0.5, "%.1f", help=hint, width=240)
        with st.popover("Costs"):
            judge_cost = st.number_input("One judged trace, in expert labels", 0.0, 10.0, JUDGE_COST, 0.01)
    plan = plan_from(result, width / 100, judge_cost)
    advice, *details = plan_section(plan).blocks
    show_blocks([advice])
    if plan.cheapest and not plan.reached:
        next_step(*_NEXT.get(plan.cheapest, ("label", "Label more traces")))
    show_chart(width_chart(plan))
    show_blocks(details)
