"""Trends: the pass rate from batch to batch, or from week to week."""

import streamlit as st

from workbench.app.pages.rates.rate_charts import trend_chart
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.charts import show_chart
from workbench.app.widgets.pickers import pick, pick_judge, pick_mode, stop_for
from workbench.app.widgets.trace_links import flagged_links
from workbench.reports.document import Intervals
from workbench.reports.trends import trend_section
from workbench.store.db.database import Store
from workbench.workflows.rates.trends import trend


def show(store: Store) -> None:
    with st.container(horizontal=True):
        judge = pick_judge(store, pick_mode(store)).judge
        by = pick("One point for", {"Each batch": "batch", "Each week": "week"})
    batches = trend(store, judge, by=by)
    if not batches:
        stop_for("The judge has not run on a production batch yet.", "pass_rate", "Run the judge")
    show_chart(trend_chart(batches))
    show_blocks(block for block in trend_section(batches).blocks if not isinstance(block, Intervals))
    flagged_links(judge, [rate for rate in reversed(batches) if not rate.pooled])
