import os
import signal
from pathlib import Path

from tests.support.mock_model import MockModel
from tests.support.runs import set_up, wait_until
from workbench.core.users import Role, User
from workbench.store.runs import jobs, replies
from workbench.store.runs.jobs import State
from workbench.workflows.runs.background import cancel_job, job_status, start_job
from workbench.workflows.runs.running import run_judge


def ended(project):
    return wait_until(lambda: not (job := job_status(project, "work")).active and job)


def test_a_job_reports_progress_and_can_be_cancelled_and_resumed(sqlite_project):
    project = sqlite_project
    with MockModel(latency=0.1) as model:
        set_up(project, model.endpoint(), 300)
        for _ in range(2):  # a double click
            start_job(
                project, "work", run_judge, "judge", "prod", concurrency=1, input_price=1, output_price=1
            )
        job = wait_until(lambda: "left" in (job := job_status(project, "work")).note and job)
        assert (job.id, job.total, job.state) == (1, 300, State.RUNNING)
        assert job.note.startswith("$0.0")
        cancel_job(project, "work")
        assert ended(project).state is State.CANCELLED
        before, model.latency = len(model.calls), 0
        assert run_judge(project, "judge", "prod").cached == before < 300
    assert len(model.calls) == 300


def die_once(store, marker, progress):
    if not Path(marker).exists():
        Path(marker).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return {"by": store.user}


def test_a_killed_job_shows_as_interrupted_and_starts_again_as_its_user(project, tmp_path):
    project.create()
    engineer = project.as_user(User("Ada", Role.ENGINEER))
    start_job(engineer, "work", die_once, tmp_path / "marker")
    assert ended(project).state is State.INTERRUPTED
    start_job(engineer, "work", die_once, tmp_path / "marker")
    assert ended(project).result == {"by": {"name": "Ada", "role": "engineer"}}
    with project.write() as db:
        replies.forget(db, [])  # as deleting a batch does
    assert ended(project).result is None


def test_a_refusal_is_kept_for_the_page(sqlite_project):
    sqlite_project.create()
    start_job(sqlite_project, "work", run_judge, "nobody")
    job = ended(sqlite_project)
    assert job.state is State.FAILED
    assert "no judge named 'nobody'" in job.note


def test_a_series_is_found_by_a_whole_part_of_its_subject(project):
    project.create()
    with project.write() as db:
        for subject in ("run a @@ big @@ 1", "run A @@ bigger @@ 2"):
            jobs.add(db, subject, "owner", {}, None)
        assert {jobs.latest_subject(db, part) for part in ("run a", "big")} == {"run a @@ big @@ 1"}
        assert jobs.latest_subject(db, "run") is None
