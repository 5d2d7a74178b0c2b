"""Starting an audit, following it and topping it up."""

from collections.abc import Callable
from contextlib import AbstractContextManager

import streamlit as st

from workbench.app.address import remember
from workbench.app.navigation import go_to, next_step
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.numbers import button_below, number_box
from workbench.calibration.audit_state import Audit
from workbench.calibration.looks import ROUNDS
from workbench.calibration.pass_rate import PassRate
from workbench.calibration.planning import FEWEST_AUDIT_LABELS, MOST_LABELS, audit_width
from workbench.formats.exports import file_name
from workbench.reports.audit import audit_blocks
from workbench.reports.planning import points
from workbench.store.db.database import Store
from workbench.workflows.rates.auditing import audit, audit_sheet_bytes

_USUAL_LABELS = 160
_USUAL_LIMIT = 0.85
_BY_LABELS, _BY_WIDTH, _BY_LIMIT = "Number of labels", "Width of the interval", "A pass rate to decide"


def audit_panel(store: Store, result: PassRate) -> None:
    with st.container(border=True):
        st.subheader("Audit")
        if result.audit is None:
            st.write(
                "Have experts label a sample of this batch, without seeing the judge's verdicts. The judge "
                "only points to where labels are worth most, so the result holds even if the judge is wrong."
            )
            _offer_draw(store, result)
            return
        _show_progress(store, result, result.audit)
        title = "Top up the audit" if result.audit.limit is None else "Change the limit, or top up the audit"
        with st.expander(title, expanded=bool(result.audit.late or _planned_labels(result.audit.drawn))):
            _offer_draw(store, result)


def ask_for_size(label: str, drawn: int, *, traces: int = MOST_LABELS, usual: int | None = None) -> int:
    """Ask how large an audit should be in all. It cannot shrink, and the box offers no more than `traces`."""
    least = min(max(drawn, FEWEST_AUDIT_LABELS), MOST_LABELS)
    offered = max(min(usual or drawn + _USUAL_LABELS, traces, MOST_LABELS), least)
    return number_box(label, least, MOST_LABELS, offered, step=10, width=240)


def draw_button(action: str, drawn: int, *, primary: bool) -> AbstractContextManager[bool]:
    # A new button after each draw, so that a double click cannot top up twice.
    return button_below(action, key=f"{action} from {drawn}", type="primary" if primary else "secondary")


def draw_sample(draw: Callable[[], object]) -> None:
    with st.spinner("Drawing the sample"):
        draw()
    st.rerun()


def ways_to_label(waiting: int, tied: int, skipped: int, sheet: Callable[[], bytes], name: str) -> None:
    """Lead to the draws that have no label, if there are any."""
    if not (waiting or skipped):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if tied and st.button("Settle the ties", type="primary"):
            remember("Queue", "Adjudication")
            go_to("label")
        if waiting > tied or skipped:
            next_step("label", "Label the audit's traces")
        st.download_button(
            "Download them as a sheet",
            sheet,
            name,
            help="To label in a spreadsheet. Import it on the Data page afterwards.",
            type="tertiary",
            icon=":material/download:",
        )


def _show_progress(store: Store, result: PassRate, state: Audit) -> None:
    if state.waiting:
        st.progress(1 - state.waiting / sum(state.column("drawn")))
    show_blocks(audit_blocks(state))
    if state.next_round:  # new labels draw it by themselves, but a new limit or new traces make one due too
        with draw_button("Draw the next round", state.drawn, primary=True) as is_pressed:
            if is_pressed:
                draw_sample(lambda: audit(store, result.judge, result.batch, decide=state.limit))
    ways_to_label(
        state.waiting,
        state.tied,
        state.skipped,
        lambda: audit_sheet_bytes(store, result.judge, result.batch, ".xlsx"),
        file_name(".xlsx", result.mode, "audit", result.batch),
    )


def _offer_draw(store: Store, result: PassRate) -> None:
    so_far, ways = result.planned_audit, (_BY_LABELS, _BY_WIDTH, _BY_LIMIT)
    way = st.radio("Size it by", ways, ways.index(_BY_LIMIT if so_far.limit else _BY_LABELS), horizontal=True)
    action = "Start the audit"
    if result.audit:
        action = "Decide at this limit" if way == _BY_LIMIT else "Top up"
    with draw_button(action, so_far.drawn, primary=not (result.headline or result.audit)) as is_pressed:
        labels = width = limit = None
        if way == _BY_LABELS:
            planned = _planned_labels(so_far.drawn)
            labels = ask_for_size("Labels in all", so_far.drawn, traces=result.size, usual=planned)
            st.caption(f"Expect an interval about {points(audit_width(so_far, labels - so_far.drawn))} wide.")
        elif way == _BY_WIDTH:
            width = number_box("Width, in points", 0.5, 50.0, 8.0, step=0.5, width=240) / 100
        else:
            limit = _ask_for_limit(so_far.limit or _USUAL_LIMIT)
        if is_pressed:
            draw_sample(
                lambda: audit(store, result.judge, result.batch, labels=labels, width=width, decide=limit)
            )


def _planned_labels(drawn: int) -> int | None:
    """Return the size that the Plan tab's link asks for, until the audit has it."""
    planned = st.query_params.get("labels", "")
    if planned.isdecimal() and int(planned) > drawn:
        return int(planned)
    return None


def _ask_for_limit(usual: float) -> float:
    label = "Lowest acceptable pass rate, in percent"
    percent = number_box(label, 0.0, 100.0, 100 * usual, step=1, width=280)
    st.caption(
        f"The experts get rounds of labels, {ROUNDS[0].labels} at first and at most {ROUNDS[-1].labels} in "
        "all, until the pass rate is clearly above or below this."
    )
    return round(percent / 100, 6)
