"""The scorecard, which is the home page once a judge has run on a production batch."""

from functools import partial
from urllib.parse import urlsplit

import streamlit as st

from workbench.app.address import remember
from workbench.app.navigation import go_to
from workbench.app.pages.rates.audit_panel import ask_for_size, draw_button, draw_sample
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.exports import report_downloads
from workbench.app.widgets.pickers import pick, pick_batch, stop_for
from workbench.app.widgets.run_panel import Backlog, Run, SeveralJudges, run_panel
from workbench.app.widgets.steps import step_button
from workbench.app.widgets.text import literal, user_errors
from workbench.app.widgets.trace_links import broken_tasks_link, traces_link
from workbench.calibration.pass_rate import PassRate
from workbench.calibration.planning import FEWEST_AUDIT_LABELS
from workbench.calibration.scorecard import ModeRate, Scorecard
from workbench.reports import scorecard as words
from workbench.store.db.database import Store
from workbench.workflows.data.listing import list_batches, list_modes
from workbench.workflows.rates.auditing_all_modes import audit_all_modes
from workbench.workflows.rates.scorecard import overview
from workbench.workflows.rates.timeline import latest_batch
from workbench.workflows.runs.background import subject_of_all
from workbench.workflows.runs.running_all import plan_runs, run_judges, works_on
from workbench.workflows.status import Step, status, step_to_headline


def show(store: Store) -> None:
    st.write(
        "What goes wrong in a batch of conversations, or traces, how often, and whether it is getting worse."
    )
    if not list_modes(store):
        stop_for("There is no failure mode yet.", "modes", "Describe what can go wrong")
    with st.container(horizontal=True):
        batch = pick_batch(store).name
        baseline = _pick_baseline(store, batch)
    with user_errors():
        _offer_run(store, batch)
    card = overview(store, batch, baseline=baseline)
    with st.container(border=True):
        for row in words.worse_modes(card):
            show_blocks([words.worse_caution(row)])
            broken_tasks_link(row.difference)
        show_blocks(words.overall_blocks(card))
    chart = words.failures_chart(card.modes)
    if chart.rows:
        st.subheader(words.CHART_TITLE, anchor=False)
        show_blocks([chart])
    steps = _next_steps(store, card)
    for row in card.modes:
        with st.container(border=True):
            _show_mode(card, row, batch, steps[row.mode])
    with st.container(border=True):
        _show_audit(store, card, batch)
    with st.expander("How to read this"):
        show_blocks(words.HOW_TO_READ)
    address = urlsplit(st.context.url or "")
    app_url = f"{address.scheme}://{address.netloc}" if address.netloc else None
    report_downloads(("scorecard", batch), card, partial(words.scorecard_document, app_url=app_url))


def _pick_baseline(store: Store, batch: str) -> str | None:
    others = {other.name: other.name for other in reversed(list_batches(store)) if other.name != batch}
    usual = {"The batch before": latest_batch(store, before=batch), "Nothing": None}
    return pick("Compare with", usual | others, follows=False)


def _offer_run(store: Store, batch: str) -> None:
    judges = SeveralJudges.of({work.version.judge: work.judge for work in works_on(store, batch)})
    subject = subject_of_all(f"run all {batch!r}")
    run = Run(subject, judges, partial(run_judges, on=batch), partial(plan_runs, on=batch))
    backlog = Backlog(
        "verdict", "still to come", "of the judges are in", resume_label="Resume the run of all judges"
    )
    run_panel(store, run, "Run all judges", backlog=backlog)


def _next_steps(store: Store, card: Scorecard) -> dict[str, Step | None]:
    """Give each mode the step to this batch's headline or, if it has no rate at all, its own next step."""
    steps = {row.mode: step_to_headline(row.latest) for row in card.modes if isinstance(row.latest, PassRate)}
    if len(steps) == len(card.modes):
        return steps
    return {mode.mode: mode.next for mode in status(store).modes} | steps


def _show_mode(card: Scorecard, row: ModeRate, batch: str, step: Step | None) -> None:
    st.subheader(literal(row.mode), anchor=False)
    show_blocks(words.mode_blocks(card, row))
    with st.container(horizontal=True):
        if isinstance(row.latest, PassRate) and row.latest.tally.flagged:
            traces_link("Read the flagged traces", **words.flagged_filters(row.latest))
        broken_tasks_link(row.difference)
    with st.expander("What counts as this failure", type="compact"):
        st.text(row.definition)
    if step:
        step_button(step, f"step {row.mode}", {"Failure mode": row.mode, "Judge": row.judge, "Batch": batch})


def _show_audit(store: Store, card: Scorecard, batch: str) -> None:
    st.subheader("Audit of all failure modes", anchor=False)
    audit = card.all_modes.audit
    if audit is None:
        st.write(
            "Experts read a random sample once, and check each trace for every failure mode without seeing "
            "the judges' verdicts. That gives one figure for the share of traces with no failure at all."
        )
        _offer_draw(store, card, batch, 0, "Start the audit")
        return
    show_blocks(words.audit_blocks(audit))
    drawn = audit.any_mode.drawn
    if audit.lacking and st.button("Label the audit's traces", key="label all modes", type="primary"):
        audit_all_modes(store, batch, labels=max(drawn, FEWEST_AUDIT_LABELS))  # for any mode that is new
        first, *also = audit.lacking
        remember("Failure mode", first)
        remember("Queue", "Audit")
        go_to("label", {"also": also})
    if len(audit.lacking) > 1:
        st.caption("Invited experts find them on the Label page, and add the other modes under Also label.")
    with st.expander("Top up the audit", expanded=bool(audit.any_mode.late)):
        _offer_draw(store, card, batch, drawn, "Top up")


def _offer_draw(store: Store, card: Scorecard, batch: str, drawn: int, action: str) -> None:
    with draw_button(action, drawn, primary=False) as is_pressed:
        labels = ask_for_size("Traces to read, in all", drawn, traces=card.size)
        if is_pressed:
            draw_sample(lambda: audit_all_modes(store, batch, labels=labels))
