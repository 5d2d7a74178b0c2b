"""Runs a workflow in a process of its own, which outlives the page and the app that started it."""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from threading import Thread
from typing import Any, NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.hashing import digest
from workbench.core.plain import jsonable
from workbench.judges.spec import JudgeSpec
from workbench.store.db.database import Store
from workbench.store.db.locks import try_lock
from workbench.store.runs import jobs
from workbench.store.runs.jobs import SEPARATOR, Job, Origin, State

START_WITHIN = timedelta(seconds=60)
_REPORT_EVERY_SECONDS = 0.5
_LIMITS = ("concurrency", "max_cost", "input_price", "output_price", "timeout", "max_calls", "revisions")
_GOING = (State.STARTING, State.RUNNING)


class _CancelledError(Exception):
    pass


class Series(NamedTuple):
    """The parts of a subject that it shares with other jobs."""

    of_judge: str  # any work by the same judge, scorer or comparison
    of_work: str  # the same work by any version of the judge
    of_model: str  # any work that asks the same model at the same address, and so pays the same prices


def subject_of(work: str, spec: JudgeSpec, judge: str, *, asks_its_model: bool = True) -> str:
    """Name one version's work, such as "validate refunds" by "judge refunds". Neither names the version."""
    model = f"{work} {spec.model}"
    if asks_its_model and spec.endpoint:
        model = f"{spec.model} {spec.base_url or ''}"
    return SEPARATOR.join([digest(judge), work, model, spec.fingerprint])


def subject_of_all(work: str) -> str:
    """Name work by every judge at once."""
    return SEPARATOR.join([digest("all judges"), work, "all models", ""])


def series_of(subject: str) -> Series:
    if SEPARATOR not in subject:
        return Series(subject, subject, subject)
    of_judge, rest = subject.split(SEPARATOR, 1)  # a digest, since a name may hold the separator
    return Series(of_judge, *rest.rsplit(SEPARATOR, 2)[:2])


def start_job(
    store: Store,
    subject: str,
    workflow: Callable[..., Any],
    /,
    *args: Any,
    origin: Origin | None = None,
    **kwargs: Any,
) -> None:
    """Call `workflow(store, *args, **kwargs, progress=...)` in the background, unless `subject` is under way.

    The workflow must be importable and its arguments picklable. To resume a job, start it again.
    """
    before = job_status(store, subject)
    with store.write() as db:
        latest = jobs.latest(db, subject)
        if (before and before.active) or (latest and latest.id) != (before and before.id):
            return
        limits = {name: kwargs[name] for name in _LIMITS if name in kwargs}
        job_id = jobs.add(db, subject, store.user.name, limits, origin)
    # Through a pipe: a command line is visible to all, and the location may hold a password.
    order = pickle.dumps((store.location, store.user, job_id, partial(_call, workflow, args, kwargs)))
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import work; work()"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert process.stdin
    with process.stdin as pipe:
        pipe.write(order)
    Thread(target=process.wait, daemon=True).start()


def job_status(store: Store, subject: str) -> Job | None:
    """The latest job on this subject, if there was one."""
    with store.read() as db:
        job = jobs.latest(db, subject)
    if job is None or not job.active:
        return job
    if job.state is State.STARTING and datetime.now(UTC) - datetime.fromisoformat(job.time) < START_WITHIN:
        return job
    with try_lock(store, f"job {job.id}") as abandoned, store.read() as db:
        now = jobs.latest(db, subject)  # it may have ended since the first look
    if abandoned and now and now.id == job.id and now.active:
        return replace(now, state=State.CANCELLED if now.state is State.CANCELLING else State.INTERRUPTED)
    return now


def latest_job_under(store: Store, part: str) -> Job | None:
    """The latest job of a series."""
    with store.read() as db:
        subject = jobs.latest_subject(db, part)
    return job_status(store, subject) if subject else None


def active_jobs(store: Store) -> list[Job]:
    with store.read() as db:
        subjects = jobs.active_subjects(db)
    latest = (job_status(store, subject) for subject in subjects)
    return [job for job in latest if job and job.active]


def cancel_job(store: Store, subject: str) -> None:
    """The job sends no more calls, keeps the replies that come within a few seconds, and ends."""
    with store.write() as db:
        if job := jobs.latest(db, subject):
            jobs.change(db, job.id, _GOING, state=State.CANCELLING)


def save_result_so_far(store: Store, subject: str, result: object) -> None:
    """Let pages draw a job's unfinished result. It stays if the job is cancelled."""
    with store.write() as db:
        if job := jobs.latest(db, subject):
            jobs.change(db, job.id, _GOING, result=jsonable(result))


def forget_result(store: Store, job: Job) -> None:
    with store.write() as db:
        jobs.change(db, job.id, result=None)


def work() -> None:
    """The background process."""
    location, user, job_id, workflow = pickle.load(sys.stdin.buffer)
    store = Store(location).as_user(user)
    while True:
        with try_lock(store, f"job {job_id}") as taken:  # a status check can hold it for a moment
            if taken:
                ending = _run(store, job_id, workflow)
                with store.write() as db:
                    jobs.change(db, job_id, **ending)
                return
        time.sleep(0.05)


def _call(workflow: Callable[..., Any], args: Any, kwargs: Any, store: Store, progress: Any) -> Any:
    return workflow(store, *args, **kwargs, progress=progress)


def _run(store: Store, job_id: int, workflow: Callable[..., Any]) -> dict[str, Any]:
    due = 0.0

    def report(done: int, total: int | None, note: str = "") -> None:
        nonlocal due
        if time.monotonic() < due:
            return
        with store.write() as db:
            going = jobs.change(db, job_id, _GOING, state=State.RUNNING, done=done, total=total, note=note)
        if not going:
            raise _CancelledError
        due = time.monotonic() + _REPORT_EVERY_SECONDS

    try:
        report(0, None)
        return {"state": State.FINISHED, "result": jsonable(workflow(store, report)), "note": ""}
    except _CancelledError:
        return {"state": State.CANCELLED}
    except WorkbenchError as error:
        return {"state": State.FAILED, "note": str(error)}
    except Exception as error:
        return {"state": State.FAILED, "note": f"Unexpected {type(error).__name__}: {error}"}
