"""Report: one judge on one batch, as a page to share."""

import streamlit as st

from workbench.app.navigation import next_step
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.exports import report_downloads, show_exports
from workbench.app.widgets.numbers import optional_number_box
from workbench.app.widgets.pickers import pick_batch, pick_judge, pick_mode, pick_or_none, pick_several
from workbench.app.widgets.text import literal
from workbench.calibration.validation import ValidationResult
from workbench.reports.judge_report import report_document
from workbench.store.db.database import Store
from workbench.workflows.data.listing import list_batches
from workbench.workflows.rates.reporting import USUAL_SLICES, report
from workbench.workflows.rates.slicing import slice_fields


def show(store: Store) -> None:
    st.write("One page to share or print, with every figure and what it assumes.")
    with st.container(horizontal=True):
        mode = pick_mode(store)
        judge = pick_judge(store, mode).judge
        batch = pick_batch(store).name
    with st.expander("Change the slices, the baseline or the plan"), st.container(horizontal=True):
        fields = slice_fields(store, batch)
        by = pick_several("Slice by", fields, fields[:USUAL_SLICES], "Nothing")
        others = [other.name for other in list_batches(store) if other.name != batch]
        baseline = pick_or_none("Compare with", others, "The batch before")
        points = optional_number_box(
            "Plan for an interval of (points)", 1.0, 50.0, placeholder="Half as wide", parameter="width"
        )
    result = report(store, judge, batch, baseline=baseline, by=by, width=points and points / 100)
    if not isinstance(result.validation, ValidationResult) or result.validation.stale:
        next_step("validate", "Validate the judge first")
    elif result.pass_rate and not result.pass_rate.headline:
        next_step("pass_rate", "Get a pass rate for this batch first")
    report_downloads((result.judge.name, "report", batch, str(result.date)), result, report_document)
    with st.expander("Export the traces, labels, verdicts or split"):
        show_exports(store, mode.name)
    with st.container(border=True):
        for section in report_document(result).sections:
            st.subheader(literal(section.title), anchor=False)
            show_blocks(section.blocks)
