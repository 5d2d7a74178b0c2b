"""Plan: the cheapest way to a narrower interval."""

import streamlit as st

from workbench.app.navigation import link_to, next_step
from workbench.app.pages.rates.rate_charts import width_chart
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.charts import show_chart
from workbench.app.widgets.numbers import number_box
from workbench.app.widgets.pickers import pick_batch, pick_judge, pick_mode, stop_for
from workbench.calibration.planning import JUDGE_COST, Lever, Plan
from workbench.reports.planning import plan_section
from workbench.store.db.database import Store
from workbench.workflows.rates.estimating import estimate
from workbench.workflows.rates.planning import plan_from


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
        width = number_box(
            "Target width, in points", 0.5, 50.0, 6.0, step=0.5, help=hint, width=240, parameter="width"
        )
        with st.popover("Costs"):
            judge_cost = number_box(
                "One judged trace, in expert labels", 0.0, 10.0, JUDGE_COST, in_popover=True, parameter="cost"
            )
    plan = plan_from(result, width / 100, judge_cost)
    advice, *details = plan_section(plan).blocks
    show_blocks([advice])
    if plan.cheapest and not plan.reached:
        _lead_on(plan, result.planned_audit.drawn)
    show_chart(width_chart(plan))
    show_blocks(details)


def _lead_on(plan: Plan, drawn: int) -> None:
    more = next(option.more for option in plan.options if option.lever is plan.cheapest)
    if plan.cheapest is Lever.AUDIT_LABELS and more:
        link_to("pass_rate", "**Audit the batch**", "arrow_forward", {"labels": str(drawn + more)})
    elif plan.cheapest is Lever.JUDGED_TRACES:
        next_step("data", "Import more traces")
    else:
        next_step("label", "Label more traces")
