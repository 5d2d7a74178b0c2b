"""A version's figures on dev, and every disagreement with the experts."""

from collections.abc import Sequence

import streamlit as st

from workbench.app.navigation import next_step
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.chat import FIRST_WRONG_STEP, show_trace
from workbench.app.widgets.pickers import pick_filter, pick_page
from workbench.app.widgets.text import literal
from workbench.core.estimate import Estimate
from workbench.core.labels import Scope
from workbench.core.plain import TPR, tnr_title
from workbench.core.steps import steps_of
from workbench.core.verdicts import Cause, Outcome
from workbench.judges.spec import JudgeSpec
from workbench.reports.dev_figures import (
    at_step,
    dev_cautions,
    dev_headline,
    outcome_in_words,
    rate_in_words,
    step_agreement_blocks,
)
from workbench.reports.validation import confusion_table
from workbench.store.db.database import Store
from workbench.store.judges.dev import Case
from workbench.workflows.judges.dev_figures import DevResult, disagreements
from workbench.workflows.judges.releasing import is_validated
from workbench.workflows.labelling.labelling import request_second_look

PAGE = 10
_LONGEST_UNSCROLLED = 12  # steps
_SCROLLED_HEIGHT = 520


def show(store: Store, result: DevResult) -> None:
    if not has_run(result):
        return
    counts = result.counts
    if result.problem:
        st.warning(result.problem.on_page, icon=":material/warning:")
    if JudgeSpec.of(result.version.spec).needs_a_threshold:
        st.info("The default threshold seldom suits a model. Fit one under **Threshold**.")
    if Cause.NO_THRESHOLD in result.causes and not counts.failures + counts.passes:
        return
    show_blocks([dev_headline(counts, result.scope), *dev_cautions(result.causes, result.unjudged)])
    *columns, matrix = st.columns([3, 3, 5])
    titles = (TPR, tnr_title(result.scope))
    for column, title, rate in zip(columns, titles, (counts.tpr, counts.tnr), strict=True):
        column.metric(title, f"{rate.value:.0%}" if isinstance(rate, Estimate) else "–")
        column.caption(rate_in_words(rate))
    with matrix:
        show_blocks([confusion_table(counts)])
    st.caption("Aim for about 90% on both. The weaker the judge, the wider the range of its pass rate.")
    show_blocks(step_agreement_blocks(result.step_agreement))
    _lead_on(store, result)
    _show_disagreements(store, result)


def _lead_on(store: Store, result: DevResult) -> None:
    if is_validated(store, result.version):
        next_step("validate", "This version is validated. See its figures on the test split")
    elif not result.problem:
        next_step("validate", "Good enough? Validate it on the test split")


def has_run(result: DevResult) -> bool:
    if not result.judged and result.unjudged:
        st.info("Run this version on dev to see how well it agrees with the experts.")
    return bool(result.judged)


def show_case(case: Case, judges: Sequence[tuple[str, Outcome | None]], scope: Scope) -> None:
    """Show the expert's reason beside each judge's critique, and under them the trace."""
    label = at_step(case.label.value.title(), case.marked_step)
    opinions = [("Experts", label, case.reason or "They gave no reason.")]
    opinions += [(who, *outcome_in_words(outcome)) for who, outcome in judges]
    for column, (who, verdict, why) in zip(st.columns(len(opinions)), opinions, strict=True):
        colour = {"Pass": "green", "Fail": "red"}.get(verdict.split()[0], "gray")
        column.markdown(f"**{literal(who)}** :{colour}-badge[{verdict}]")
        column.text(why)
    named = [("Experts", case.marked_step), *((who, outcome.step) for who, outcome in judges if outcome)]
    marks = {
        step: f"{FIRST_WRONG_STEP}: {', '.join(who for who, same in named if same == step)}"
        for _, step in named
        if step
    }
    is_long = len(steps_of(case.trace)) > _LONGEST_UNSCROLLED
    with st.container(height=_SCROLLED_HEIGHT if is_long else "content", border=False):
        show_trace(case.trace, scope=scope, marks=marks)


def _show_disagreements(store: Store, result: DevResult) -> None:
    counts, version = result.counts, result.version
    kinds = {
        "missed": ("Missed failures", counts.failures_missed),
        "false_alarm": ("False alarms", counts.false_alarms),
        "no_verdict": ("No verdict", counts.no_verdict),
    }
    kinds = {kind: entry for kind, entry in kinds.items() if entry[1]}
    if kinds:
        kinds = {"all": ("All", sum(n for _, n in kinds.values()))} | kinds
    if result.step_agreement and result.step_agreement.other_step:
        kinds["other_step"] = ("Caught, but at another step", result.step_agreement.other_step)
    if not kinds:
        st.success("The judge agrees with the experts on every dev trace that it has judged.")
        return
    st.subheader("Disagreements")
    st.caption("Where the judge is wrong, improve it. Where the label may be, send it back to the experts.")
    titles = {kind: f"{title} ({count:,})" for kind, (title, count) in kinds.items()}
    only = pick_filter("Show", titles, next(iter(kinds)), label_visibility="collapsed")
    assert only is not None
    cases = st.container()
    offset = pick_page(kinds[only][1], PAGE)
    wanted = None if only == "all" else only
    for case in disagreements(store, version.judge, only=wanted, offset=offset, limit=PAGE):
        with cases.container(border=True):
            show_case(case, [("Judge", case.outcome)], result.scope)
            _second_look(store, version.mode, case.trace.id)


def _second_look(store: Store, mode: str, trace_id: str) -> None:
    sent: set[tuple[str, str]] = st.session_state.setdefault("sent for a second look", set())
    with st.container(horizontal=True, vertical_alignment="center"):
        slot = st.empty()
        if (mode, trace_id) not in sent and slot.button(
            "Send back for a second look", key=f"second look {trace_id}", icon=":material/undo:"
        ):
            request_second_look(store, mode, trace_id)
            sent.add((mode, trace_id))
        if (mode, trace_id) in sent:
            slot.badge("Sent to the experts' Label page", icon=":material/check:", color="green")
        st.caption(literal(trace_id))
