"""The Trends page."""

import streamlit as st

from workbench.app.pages.rates.rate_charts import trend_chart
from workbench.app.pages.rates.two_batches import show_two_batches
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.charts import show_chart
from workbench.app.widgets.pickers import pick, pick_batch, pick_judge, pick_mode, stop_for
from workbench.app.widgets.trace_links import flagged_links, traces_link
from workbench.reports.document import Intervals
from workbench.reports.trends import slices_section, trend_section
from workbench.store.db.database import Store
from workbench.workflows.rates.slicing import slice_fields, slices
from workbench.workflows.rates.trends import trend


def show(store: Store) -> None:
    st.title("Trends")
    views = {
        "Over time": _over_time,
        "By date or field": _slices,
        "Two batches": show_two_batches,
    }
    chosen = st.segmented_control(
        "View",
        views,
        default="Over time",
        required=True,
        label_visibility="collapsed",
        key="view",
        bind="query-params",
    )
    views[chosen](store)


def _over_time(store: Store) -> None:
    with st.container(horizontal=True):
        judge = pick_judge(store, pick_mode(store)).judge
        by = pick("One point for", {"Each batch": "batch", "Each week": "week"})
    batches = trend(store, judge, by=by)
    if not batches:
        stop_for("The judge has not run on a production batch yet.", "pass_rate", "Run the judge")
    show_chart(trend_chart(batches))
    show_blocks(block for block in trend_section(batches).blocks if not isinstance(block, Intervals))
    flagged_links(judge, [rate for rate in reversed(batches) if not rate.pooled])


def _slices(store: Store) -> None:
    with st.container(horizontal=True):
        judge = pick_judge(store, pick_mode(store)).judge
        batch = pick_batch(store).name
        fields = slice_fields(store, batch)
        if not fields:
            stop_for(
                "This batch has no dates, and no metadata to slice it by.", "data", "Import traces that have"
            )
        by = pick("Slice by", {name: name for name in fields})
    show_blocks(slices_section(slices(store, judge, batch, by)).blocks)
    traces_link("Read the flagged traces", batch=batch, judge=judge, verdict="Fail")
