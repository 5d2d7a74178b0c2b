"""Starting an audit, following it and topping it up."""

import streamlit as st

from workbench.app.navigation import next_step, page
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.pickers import remember
from workbench.app.widgets.text import user_errors
from workbench.calibration.audit_state import Audit
from workbench.calibration.pass_rate import PassRate
from workbench.calibration.planning import FEWEST_AUDIT_LABELS, MOST_LABELS, audit_width
from workbench.formats.exports import file_name
from workbench.reports.pass_rate import audit_blocks
from workbench.reports.planning import points
from workbench.store.db.database import Store
from workbench.workflows.rates.auditing import audit, audit_sheet_bytes

USUAL_LABELS = 160
_BY_LABELS, _BY_WIDTH = "Number of labels", "Width of the interval"


def audit_panel(store: Store, result: PassRate) -> None:
    with st.container(border=True):
        st.subheader("Audit")
        if result.audit is None:
            st.write(
                "Have experts label a sample of this batch, without seeing the judge's verdicts. The judge "
                "only points to where labels are worth most, so the result holds even if the judge is wrong."
            )
            _offer_draw(store, result, "Start the audit")
            return
        _show_progress(store, result, result.audit)
        with st.expander("Top up the audit", expanded=bool(result.audit.late)):
            _offer_draw(store, result, "Top up")


def _show_progress(store: Store, result: PassRate, state: Audit) -> None:
    if state.waiting:
        st.progress(1 - state.waiting / sum(state.column("drawn")))
    show_blocks(audit_blocks(state))
    if state.waiting or state.skipped:
        with st.container(horizontal=True, vertical_alignment="center"):
            if state.tied and st.button("Settle the ties", type="primary"):
                remember("Queue", "Adjudication")
                st.switch_page(page("label"))
            if state.waiting > state.tied or state.skipped:
                next_step("label", "Label the audit's traces")
            st.download_button(
                "Download them as a sheet",
                lambda: audit_sheet_bytes(store, result.judge, result.batch, ".xlsx"),
                file_name(".xlsx", result.mode, "audit", result.batch),
                help="To label in a spreadsheet. Import it on the Data page afterwards.",
                type="tertiary",
                icon=":material/download:",
            )


def _offer_draw(store: Store, result: PassRate, action: str) -> None:
    so_far = result.planned_audit
    way = st.radio("Size it by", (_BY_LABELS, _BY_WIDTH), horizontal=True)
    labels = width = None
    if way == _BY_LABELS:
        least = min(max(so_far.drawn, FEWEST_AUDIT_LABELS), MOST_LABELS)
        usual = max(min(so_far.drawn + USUAL_LABELS, result.size, MOST_LABELS), least)
        labels = st.number_input("Labels in all", least, MOST_LABELS, usual, step=10, width=240)
        st.caption(f"Expect an interval about {points(audit_width(so_far, labels - so_far.drawn))} wide.")
    else:
        width = st.number_input("Width, in points", 0.5, 50.0, 8.0, 0.5, format="%.1f", width=240) / 100
    if st.button(action, type="secondary" if result.headline else "primary"):
        with user_errors():
            with st.spinner("Drawing the sample"):
                audit(store, result.judge, result.batch, labels=labels, width=width)
            st.rerun()
