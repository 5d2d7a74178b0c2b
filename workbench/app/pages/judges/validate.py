"""The Validate page."""

from functools import partial

import streamlit as st

from workbench.app.navigation import next_step
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.numbers import number_box
from workbench.app.widgets.pickers import pick, pick_judge, pick_mode
from workbench.app.widgets.releases import release_bar
from workbench.app.widgets.run_panel import Run, run_panel, show_job_under_way
from workbench.app.widgets.steps import lead_to_labels, step_button
from workbench.calibration.refutation import LASTING_REMEDY
from workbench.calibration.validation import ValidationResult
from workbench.core.estimate import Undefined
from workbench.core.labels import Part
from workbench.core.plain import counted
from workbench.core.verdicts import Verdict
from workbench.judges.kinds import judge_for
from workbench.reports.dev_figures import dev_headline
from workbench.reports.document import Table
from workbench.reports.split import needs_sentence
from workbench.reports.validation import false_alarm_block, validation_blocks
from workbench.store.db.database import Store
from workbench.store.judges.judge_versions import Version
from workbench.workflows.judges.dev_figures import dev_results
from workbench.workflows.judges.releasing import release_state
from workbench.workflows.judges.validation import openings_of_test, plan_validation, validate, validation_of
from workbench.workflows.judges.versions import next_version
from workbench.workflows.labelling.splitting import SplitStatus, retire_test_split, split_status
from workbench.workflows.rates.trends import trend
from workbench.workflows.runs.background import subject_of
from workbench.workflows.status import step_from_weak_validation


def show(store: Store) -> None:
    st.write("Measure the judge on the test split: labelled traces that nobody has seen while tuning it.")
    with st.container(horizontal=True):
        mode = pick_mode(store)
        judge = pick_judge(store, mode).judge
        released = _released_if_chosen(store, judge)
    version = released or next_version(store, judge)
    if judge_for(version.spec).can_run or version.number > 1:
        release_bar(store, judge)
    if show_job_under_way(store, _subject(version)):
        return
    split = split_status(store, mode.name)
    result = validation_of(store, judge, released.number if released else None)
    ready = all(split.counts[Part.TEST].values())
    if isinstance(result, Undefined):
        if not ready:
            problem = "The test split needs both failures and passes first."
            lead_to_labels(store, mode.name, problem, "Split the labels")
            return
        with st.container(border=True):
            st.text(result.reason)
            _offer_opening(store, version, split, is_fixed=bool(released))
    else:
        show_blocks(validation_blocks(result))
        _show_false_alarms(store, result)
        if result.validation.lacks_fair_labels:
            step_button(step_from_weak_validation(store, mode, result.validation), "fair", with_reason=True)
        if result.refuted:
            st.write(LASTING_REMEDY)
        next_step("pass_rate", "Measure the pass rate")
        if ready:
            can_gain = any(not cause.is_final for cause in result.validation.causes)
            has_reason = result.stale or result.new_models or can_gain
            with st.expander("Validate again", expanded=bool(has_reason)):
                st.caption("This asks again where a reply held no verdict. A verdict is never redrawn.")
                _offer_opening(store, version, split, is_fixed=bool(released))
    _show_openings(store, mode.name, is_refuted=isinstance(result, ValidationResult) and bool(result.refuted))


def _released_if_chosen(store: Store, judge: str) -> Version | None:
    state = release_state(store, judge)
    if not (state.draft and state.released):
        return None
    options = {f"{state.draft.number} (draft)": None, f"{state.released.number} (released)": state.released}
    return pick("Version", options, follows=False)


def _subject(version: Version) -> str:
    return subject_of(f"validate {version.judge}", judge_for(version.spec).spec, f"judge {version.judge}")


def _offer_opening(store: Store, version: Version, split: SplitStatus, *, is_fixed: bool) -> None:
    number = version.number if is_fixed else None
    test, dev = split.counts[Part.TEST], dev_results(store, version.judge, number)
    tuning = "This version has not run on dev."
    if dev.judged and dev.version == version:
        tuning = dev_headline(dev.counts, dev.scope).text
    st.text(
        f"{tuning}\nThe test split holds {counted(test[Verdict.FAIL], 'failure')} and "
        f"{counted(test[Verdict.PASS], 'pass', 'passes')}. Each opening is logged and goes into the report, "
        "so finish tuning first."
    )
    if any(split.test_needs.values()):
        needs = needs_sentence(split.test_needs, split.hunted_in_test)
        st.warning(f"{needs} With fewer, the intervals will be wide.")
    run = Run(
        _subject(version),
        judge_for(version.spec),
        partial(validate, judge=version.judge, version=number),
        partial(plan_validation, judge=version.judge, version=number),
    )
    confirmation = f"I have finished tuning. Measure version {version.number}."
    run_panel(
        store,
        run,
        "Open the test split",
        confirmation=confirmation,
        retries=True,
        icon=":material/lock_open:",
    )


def _show_false_alarms(store: Store, result: ValidationResult) -> None:
    st.subheader("How many flags will be false alarms?", anchor=False)
    latest = trend(store, result.validation.judge, last=1)
    known = [100 * rate.likely_failure_rate for rate in latest if rate.likely_failure_rate is not None]
    usual, source = 5.0, "your guess"
    if known:
        usual, source = round(known[0], 1), "from the latest batch"
    percent = number_box(
        f"Failures in production, % ({source})", 0.0, 100.0, usual, step=1, width=340, parameter="failures"
    )
    show_blocks([false_alarm_block(result.validation.test, percent / 100)])


def _show_openings(store: Store, mode: str, *, is_refuted: bool) -> None:
    log = openings_of_test(store, mode)
    if not log:
        return
    scored = len({opening.judge for opening in log if opening.purpose == "validation"})
    with st.expander(f"Log of this test split: it has scored {counted(scored, 'judge version')}"):
        rows = [
            (entry.time, entry.actor, entry.purpose.capitalize(), entry.judge) for entry in log[::-1][:50]
        ]
        show_blocks([Table(("When", "Who", "Why", "Judge"), rows)])
    if scored > 1 or is_refuted:
        with st.expander("Retire this test split"):
            st.write(
                "A test split that helps to choose between versions slowly turns into dev. Retiring moves "
                "its traces into dev for good, and new labels then fill a fresh one. If another failure mode "
                "has labels in the same batches, they stay sealed for it and leave this split instead. "
                "Validations so far still hold."
            )
            sure = st.checkbox("I understand that this cannot be undone.")
            if st.button("Retire it into dev", disabled=not sure):
                retire_test_split(store, mode)
                st.rerun()
