"""Slices: the pass rate of one batch, by date or by a field of its metadata."""

import streamlit as st

from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.pickers import pick, pick_batch, pick_judge, pick_mode, stop_for
from workbench.app.widgets.trace_links import traces_link
from workbench.reports.trends import slices_section
from workbench.store.db.database import Store
from workbench.workflows.rates.slicing import slice_fields, slices


def show(store: Store) -> None:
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
