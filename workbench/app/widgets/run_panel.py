"""Starting, watching and cancelling work that goes on in its own process."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any, NamedTuple, Self

import streamlit as st

from workbench.app.widgets.run_limits import ask_limits, cap_of
from workbench.app.widgets.running_jobs import origin_here
from workbench.app.widgets.text import literal, user_errors, worded
from workbench.core.plain import counted
from workbench.core.verdicts import Cause
from workbench.judges.kinds import judge_for
from workbench.judges.protocol import Judge
from workbench.models.calls import Endpoint
from workbench.models.options import RunOptions
from workbench.models.prices import dollars
from workbench.reports.runs import calls_sentence, estimate_sentence, no_verdict_sentence, unasked_sentence
from workbench.store.db.database import Store
from workbench.store.judges.judge_versions import Version
from workbench.store.runs.jobs import Job, State
from workbench.workflows.judges.versions import next_version
from workbench.workflows.runs.background import (
    cancel_job,
    job_status,
    latest_job_under,
    series_of,
    start_job,
    subject_of,
)
from workbench.workflows.runs.run import RunPlan
from workbench.workflows.runs.running import plan_run, run_judge

_QUICK = 5000  # an instant judge gets through this many items sooner than a process starts


class SeveralJudges(NamedTuple):
    """What the panel asks of a judge, answered for those that run together."""

    can_run: bool
    is_instant: bool
    endpoints: Sequence[Endpoint]
    subjects: Mapping[str, str]  # of each judge that calls a model, by its name

    @classmethod
    def of(cls, judges: Mapping[str, Judge[Any, Any]]) -> Self:
        endpoints = [endpoint for judge in judges.values() for endpoint in judge.endpoints]
        subjects = {
            name: _run_subject(name, judge)
            for own_name, judge in judges.items()
            for name in (own_name, *judge.spec.member_names)  # a cascade's dear judge runs only as a member
            if judge.endpoints
        }
        return cls(bool(judges), all(judge.is_instant for judge in judges.values()), endpoints, subjects)


class Run(NamedTuple):
    """Work that a page offers. Both functions take the Store and the fields of RunOptions."""

    subject: str  # names its background job; see `subject_of`
    judge: Judge[Any, Any] | SeveralJudges
    workflow: Callable[..., object]  # also takes `progress`, and must be picklable
    plan: Callable[..., RunPlan] | None = None


class Backlog(NamedTuple):
    """The words for work that keeps a result for each item, and so can be finished, resumed and retried."""

    noun: str = "trace"
    to_do: str = "to judge"
    done: str = "judged"
    retry_label: str = "Retry {:,} with no verdict"
    resume_label: str | None = None


def run_panel(
    store: Store,
    run: Run,
    label: str,
    *,
    backlog: Backlog | None = None,
    confirmation: str | None = None,
    retries: bool = False,
    is_primary: bool = True,
    icon: str | None = ":material/play_arrow:",
) -> RunPlan | None:
    """Show the job under way or else the quote, the limits and the buttons. Return the plan, if one was made.

    Without a `backlog`, the button is always offered. A `confirmation` is a box to tick before each start.
    One that `retries` also asks again where a reply held no verdict.
    """
    if show_job_under_way(store, run.subject):
        return None
    job = job_status(store, run.subject)
    show_ending(job)
    if backlog and not run.judge.can_run:
        return None
    with user_errors():
        words, buttons = st.container(), st.container(horizontal=True, vertical_alignment="center")
        start_slot, retry_slot = buttons.empty(), buttons.empty()
        plan, has_work, retriable = None, True, 0
        if backlog and run.plan:
            plan = run.plan(store)
            has_work, retriable = plan.to_judge > 0, _retriable(run, plan)
        options, is_refused = RunOptions(), False
        if run.judge.endpoints and (has_work or retriable):
            is_refused = True
            with words, user_errors(), buttons:  # the buttons stay, for a click straight after a correction
                options = replace(_ask_options(store, run), retry=retries)
                is_refused = False
            if run.plan and (plan is None or options.input_price is not None):
                plan = run.plan(store, **asdict(options))
        retry_options, retry_plan = replace(options, retry=True), None
        if run.plan and retriable:
            retry_plan = run.plan(store, **asdict(retry_options))
        with buttons:
            can_start = _show_cap(options, [plan, retry_plan])
        with words:
            if has_work:
                _show_trouble(job)
            if plan:
                st.caption(literal(_quote(plan, backlog, job)))
            is_sure = not confirmation or st.checkbox(confirmation, key=f"sure {run.subject}")
        if backlog and plan and job and 0 < plan.to_judge < plan.total:
            label = backlog.resume_label or label
        is_pressed = has_work and start_slot.button(
            literal(label),
            key=f"start {run.subject}",
            type="primary" if is_primary else "secondary",
            disabled=not (is_sure and can_start),
            icon=icon,
        )
        if is_pressed and can_start and not is_refused:
            _start(store, run, label, options, plan)
        if backlog and retry_plan:
            if run.judge.endpoints:
                st.caption(literal(f"A retry makes {calls_sentence(retry_plan.calls, retry_plan.cost)}"))
            retry_label = backlog.retry_label.format(retriable)
            is_pressed = retry_slot.button(
                retry_label, key=f"retry {run.subject}", icon=":material/refresh:", disabled=not can_start
            )
            if is_pressed and can_start and not is_refused:
                _start(store, run, retry_label, retry_options, retry_plan)
        return plan
    return None


def verdict_run_panel(store: Store, judge_name: str, batch: str | None, fixed: Version | None = None) -> None:
    """Run a pass/fail judge on a batch or, with none, on dev.

    A `fixed` version is the one that runs, whatever is released or saved before the job starts.
    """
    version, scope = fixed or next_version(store, judge_name), batch or "dev"
    target: dict[str, Any] = {"judge": judge_name, "on": batch, "version": fixed and fixed.number}
    if not version.id:
        st.caption(f"The definition has changed, so the next run makes version {version.number}.")
    judge = judge_for(version.spec)
    run = Run(
        _run_subject(version.judge, judge, batch),
        judge,
        partial(run_judge, **target),
        partial(plan_run, **target),
    )
    run_panel(store, run, f"Run on {scope}", backlog=Backlog(resume_label=f"Resume the run on {scope}"))


def _run_subject(name: str, judge: Judge[Any, Any], batch: str | None = None) -> str:
    return subject_of(f"run {name} {batch!r}", judge.spec, f"judge {name}")


def _ask_options(store: Store, run: Run) -> RunOptions:
    """Ask for the limits. Judges that run together share one cap, no higher than any of their own."""
    options = ask_limits(store, run.subject)
    if not isinstance(run.judge, SeveralJudges):
        return options
    caps = {name: cap_of(store, subject) for name, subject in run.judge.subjects.items()}
    lowest, name = min(((cap, name) for name, cap in caps.items() if cap is not None), default=(None, ""))
    if lowest is None or (options.max_cost is not None and options.max_cost <= lowest):
        return options
    st.caption(literal(f"The cap of the judge {name!r} holds here too. It is under that judge's Limits."))
    return replace(options, max_cost=lowest)


def _retriable(run: Run, plan: RunPlan) -> int:
    if run.judge.is_instant:  # it would give the same results again
        return 0
    # After an error, any run asks again.
    return sum(count for cause, count in plan.causes.items() if not (cause.is_final or cause is Cause.ERROR))


def _start(store: Store, run: Run, label: str, options: RunOptions, plan: RunPlan | None) -> None:
    if run.judge.is_instant and (plan is None or plan.total <= _QUICK):
        run.workflow(store, progress=None, **asdict(options))
    else:
        start_job(store, run.subject, run.workflow, origin=origin_here(label), **asdict(options))
    st.session_state.pop(f"sure {run.subject}", None)
    st.rerun()


def _show_cap(options: RunOptions, plans: Sequence[RunPlan | None]) -> bool:
    """Say what the cap promises, and return whether it can be kept."""
    if options.max_cost is None:
        return True
    if any(plan and plan.cost is None for plan in plans):
        st.warning(
            "A cap needs this model's prices. State both under **Limits**, or clear the cap.",
            icon=":material/warning:",
        )
        return False
    st.caption(literal(f"Spends at most {dollars(options.max_cost)} each time it is started."))
    return True


def show_job_under_way(store: Store, subject: str) -> bool:
    """Watch the job on this work, by whichever version, and return whether there is one.

    The page reruns when the job ends.
    """
    job = latest_job_under(store, series_of(subject).of_work)
    if not (job and job.active):
        return False
    if job.subject != subject:
        st.info("Another version is still running. Wait for it, or cancel it, before you run this one.")
    _watch(store, job.subject)
    return True


def show_ending(job: Job | None) -> None:
    if job is None:
        return
    if job.state is State.FAILED:
        st.error(worded(job.note), icon=":material/error:")
    elif job.state is not State.FINISHED:
        st.caption(f"The last run was {job.state.value}. Its replies are kept, and are not paid for again.")
        _show_warning_of(job)


@st.fragment(run_every=1)
def _watch(store: Store, subject: str) -> None:
    job = job_status(store, subject)
    if job is None or not job.active:
        st.rerun()
    note = job.note.partition("\n")[0]
    share, words = 0.0, [note]
    if job.total:
        share, words = min(1.0, job.done / job.total), [f"{job.done:,} of {job.total:,}", note]
    if job.limits.get("max_cost") is not None:
        words.append(f"capped at {dollars(job.limits['max_cost'])}")
    cancelling = job.state is State.CANCELLING
    if cancelling:
        words = ["Stopping, within a few seconds…"]
    st.progress(share, literal(" · ".join(filter(None, words))) or "Starting…")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Cancel", key=f"cancel {subject}", disabled=cancelling, on_click=cancel_job, args=(store, subject)
        )
        st.caption("You can leave this page or close the app: the run goes on.")
    _show_warning_of(job)


def _show_warning_of(job: Job) -> None:
    """Show failed calls or silence, which follow the first line of a job's note."""
    trouble = job.note.partition("\n")[2]
    if trouble:
        st.warning(worded(trouble), icon=":material/warning:")


def _show_trouble(job: Job | None) -> None:
    last = (job and job.result) or {}
    if last.get("stopped"):
        st.warning(worded(f"The run stopped early. {last['stopped']}"), icon=":material/pause_circle:")
    elif last.get("last_error"):
        st.warning(worded(f"Some calls failed. {last['last_error']}"), icon=":material/warning:")
    elif last.get("problem"):
        st.warning(worded(last["problem"]), icon=":material/warning:")


def _quote(plan: RunPlan, backlog: Backlog | None, job: Job | None) -> str:
    if backlog is None:  # with no causes of no verdict, which may be results on the sealed test split
        return " ".join(
            filter(None, [calls_sentence(plan.calls, plan.cost), plan.note, unasked_sentence(plan.unasked)])
        )
    total = counted(plan.total, backlog.noun)
    sentences = [f"All {total} {backlog.done}."]
    if plan.to_judge:
        sentences = [f"{plan.to_judge:,} of {total} {backlog.to_do}.", estimate_sentence(plan.cost)]
        sentences += [plan.note, unasked_sentence(plan.unasked)]
    if job and job.result and job.result.get("cost"):
        sentences.append(f"The last run cost {dollars(job.result['cost'])}.")
    return " ".join(filter(None, [*sentences, no_verdict_sentence(plan.causes)]))
