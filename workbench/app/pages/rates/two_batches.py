"""Two batches: whether a release is better or worse than its baseline."""

import streamlit as st

from workbench.app.pages.rates.changed_tasks import show_changed_tasks
from workbench.app.pages.rates.paired_audit_panel import paired_audit_panel
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.pickers import pick_among, pick_batch, pick_judge, pick_mode, stop_for
from workbench.app.widgets.steps import step_button
from workbench.calibration.difference import Difference
from workbench.core.estimate import Undefined
from workbench.reports.difference import difference_section
from workbench.reports.gate import ruling_section
from workbench.store.db.database import Store
from workbench.workflows.data.listing import list_batches
from workbench.workflows.rates.differences import compare_batches
from workbench.workflows.rates.timeline import latest_batch
from workbench.workflows.status import step_to_headline


def show(store: Store) -> None:
    with st.container(horizontal=True):
        judge = pick_judge(store, pick_mode(store)).judge
        batch = pick_batch(store).name
        others = [other for other in list_batches(store) if other.name != batch]
        if not others:
            stop_for("There is only one batch.", "data", "Import another batch")
        baseline = pick_among("Baseline", others, latest_batch(store, before=batch), follows=False).name
    difference = compare_batches(store, judge, batch, baseline)
    finding, *details = difference_section(difference).blocks
    show_blocks([finding, *ruling_section(difference).blocks, *details])
    if isinstance(difference.change, Undefined):
        _lead_to_a_headline(difference)
    show_changed_tasks(store, difference)
    paired_audit_panel(store, difference)


def _lead_to_a_headline(difference: Difference) -> None:
    """Offer the next step of the first batch that has no pass rate."""
    for rate in (difference.baseline, difference.batch):
        step = step_to_headline(rate)
        if step:
            step_button(step, "step", {"Failure mode": rate.mode, "Judge": rate.judge, "Batch": rate.batch})
            return
