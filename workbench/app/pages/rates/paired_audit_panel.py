"""Starting an audit of the difference between two batches, following it and topping it up."""

import streamlit as st

from workbench.app.pages.rates.audit_panel import ask_for_size, draw_button, draw_sample, ways_to_label
from workbench.app.widgets.blocks import show_blocks
from workbench.calibration.difference import Difference
from workbench.calibration.paired_audit import PairedAudit
from workbench.formats.exports import file_name
from workbench.reports.paired_audit import NOTHING_TO_LABEL, paired_audit_blocks
from workbench.reports.planning import points
from workbench.store.db.database import Store
from workbench.workflows.rates.auditing import audit, audit_sheet_bytes


def paired_audit_panel(store: Store, difference: Difference) -> None:
    tasks, state = difference.tasks, difference.audit
    if tasks is None and state is None:
        return
    with st.container(border=True):
        st.subheader("Audit the difference")
        if state:
            _show_progress(store, difference, state)
            if state.late or state.drawn < state.drawable:
                with st.expander("Top up the audit", expanded=bool(state.late)):
                    _offer_draw(store, difference)
        elif tasks and tasks.identical == tasks.matching.matched:
            st.write(NOTHING_TO_LABEL)
        else:
            st.write(
                "Have experts label both answers of some tasks whose answer changed, without being told "
                "which batch each is from. The result holds even if the judge is wrong."
            )
            _offer_draw(store, difference)


def _show_progress(store: Store, difference: Difference, state: PairedAudit) -> None:
    batch, baseline = difference.batch, difference.baseline
    if state.waiting:
        st.progress(1 - state.waiting / state.drawn)
    show_blocks(paired_audit_blocks(state))
    ways_to_label(
        state.waiting,
        state.tied,
        state.skipped,
        lambda: audit_sheet_bytes(store, batch.judge, batch.batch, ".xlsx", baseline.batch),
        file_name(".xlsx", batch.mode, "audit of a difference"),
    )


def _offer_draw(store: Store, difference: Difference) -> None:
    batch, state = difference.batch, difference.audit
    drawn = state.drawn if state else 0
    with draw_button("Top up" if state else "Start the audit", drawn, primary=False) as is_pressed:
        labels = ask_for_size("Labels in all, two for each task", drawn)
        if state and not state.late:
            st.caption(f"Expect an interval about {points(state.forecast(labels).width)} wide.")
        if is_pressed:
            baseline = difference.baseline.batch
            draw_sample(lambda: audit(store, batch.judge, batch.batch, baseline=baseline, labels=labels))
