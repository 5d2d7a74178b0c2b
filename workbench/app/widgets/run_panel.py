"""Starting, watching and cancelling work that goes on in its own process."""

from dataclasses import asdict, replace
from typing import Any

import streamlit as st

from workbench.app.session import served_store
from workbench.app.widgets.text import literal, user_errors
from workbench.core.plain import counted
from workbench.core.verdicts import Cause
from workbench.judges.kinds import judge_for
from workbench.models.options import MAX_CONCURRENCY, RunOptions
from workbench.models.prices import dollars
from workbench.reports.runs import ahead_sentence, no_verdict_sentence
from workbench.store.db.database import Store
from workbench.store.runs.jobs import Job, State
from workbench.workflows.judges.versions import next_version
from workbench.workflows.runs.background import cancel_job, job_status, start_job
from workbench.workflows.runs.run import RunPlan
from workbench.workflows.runs.running import plan_run, run_judge

_QUICK = 5000  # a rule judges this many traces sooner than a process starts
_FINAL = (Cause.ERROR, Cause.NO_ANSWER, Cause.NOT_RECORDED)  # asking again is automatic, or no use


def run_panel(store: Store, judge_name: str, batch: str | None) -> None:
    """Run a judge on a batch or, with none, on dev."""
    version = next_version(store, judge_name)
    subject = f"run {version.judge} {version.fingerprint} {batch!r}"
    job = show_job(store, subject)
    if job and job.active:
        return
    with user_errors():
        judge = judge_for(version.spec)
        words, buttons = st.container(), st.container(horizontal=True, vertical_alignment="center")
        start_slot, retry_slot = buttons.empty(), buttons.empty()
        plan = plan_run(store, judge_name, batch)
        retriable = sum(n for cause, n in plan.causes.items() if cause not in _FINAL)
        options = RunOptions()
        if judge.endpoints and (plan.to_judge or retriable):
            with buttons:
                options = run_options(subject)
            if options.input_price is not None:
                plan = plan_run(store, judge_name, batch, **asdict(options))
        with words:
            if not version.id:
                st.caption(f"The definition has changed, so the next run makes version {version.number}.")
            _show_standing(plan, job)
        verb = "Resume the run" if job and 0 < plan.to_judge < plan.total else "Run"
        start = plan.to_judge and start_slot.button(
            f"{verb} on {literal(batch or 'dev')}",
            key=f"start {subject}",
            type="primary",
            icon=":material/play_arrow:",
        )
        retry = retriable and retry_slot.button(
            f"Retry {retriable:,} with no verdict", key=f"retry {subject}", icon=":material/refresh:"
        )
        if start or retry:
            chosen = asdict(replace(options, retry=bool(retry)))
            if judge.is_instant and plan.total <= _QUICK:
                run_judge(store, judge_name, batch, **chosen)
            else:
                start_job(store, subject, run_judge, judge_name, batch, **chosen)
            st.rerun()


def run_options(subject: str) -> RunOptions:
    """The limits of a run that calls a model, behind one button.

    They start as those of the last job on the subject, so that a run keeps its cap when anyone resumes it.
    """
    job = job_status(served_store(), subject)
    last = RunOptions(**job.limits) if job else RunOptions()

    def field(name: str) -> dict[str, Any]:
        st.session_state.setdefault(f"{name} {subject}", getattr(last, name))
        return {"key": f"{name} {subject}", "persist_state": "session"}

    def amount(label: str, name: str, placeholder: str) -> float | None:
        return st.number_input(label, 0.0, value=None, placeholder=placeholder, **field(name))

    with st.popover("Limits", icon=":material/tune:"):
        cap = amount("Spending cap ($)", "max_cost", "None")
        concurrency = st.number_input("Calls at once", 1, MAX_CONCURRENCY, **field("concurrency"))
        input_price = amount("Input price ($ a million tokens)", "input_price", "List price")
        output_price = amount("Output price ($ a million tokens)", "output_price", "List price")
    if cap is not None:
        st.caption(literal(f"Spends at most {dollars(cap)} each time it is started."))
    if input_price is None or output_price is None:  # the other is still being typed
        return RunOptions(concurrency, cap)
    return RunOptions(concurrency, cap, input_price, output_price)


def show_job(store: Store, subject: str) -> Job | None:
    """The live progress of `start_job(store, subject, ...)`, or how it ended if not well.

    The page reruns when the job ends.
    """
    job = job_status(store, subject)
    if job is None:
        return None
    if job.active:
        _watch(store, subject)
    elif job.state is State.FAILED:
        st.error(literal(job.note), icon=":material/error:")
    elif job.state is not State.FINISHED:
        st.caption(f"The last run was {job.state.value}. Its replies are kept, and are not paid for again.")
    return job


@st.fragment(run_every=1)
def _watch(store: Store, subject: str) -> None:
    job = job_status(store, subject)
    if job is None or not job.active:
        st.rerun()
    words = " · ".join(filter(None, [f"{job.done:,} of {job.total:,}" if job.total else "", job.note]))
    cancelling = job.state is State.CANCELLING
    text = "Stopping after the calls under way…" if cancelling else literal(words) or "Starting…"
    st.progress(min(1.0, job.done / job.total) if job.total else 0.0, text)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Cancel", key=f"cancel {subject}", disabled=cancelling, on_click=cancel_job, args=(store, subject)
        )
        st.caption("You can leave this page or close the app: the run goes on.")


def _show_standing(plan: RunPlan, job: Job | None) -> None:
    last = (job and job.result) or {}
    if plan.to_judge and last.get("stopped"):
        st.warning(literal(f"The run stopped early. {last['stopped']}"), icon=":material/pause_circle:")
    elif plan.to_judge and last.get("last_error"):
        st.warning(literal(f"Some calls failed. {last['last_error']}"), icon=":material/warning:")
    if plan.to_judge:
        sentences = [ahead_sentence(plan.to_judge, plan.total, plan.cost)]
    else:
        sentences = [f"All {counted(plan.total, 'trace')} judged."]
    if last.get("cost"):
        sentences.append(f"The last run cost {dollars(last['cost'])}.")
    st.caption(literal(" ".join([*sentences, no_verdict_sentence(plan.causes)])))
