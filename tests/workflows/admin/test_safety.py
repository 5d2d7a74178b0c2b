"""Several processes on one project, and processes that die or run out of disk."""

import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tests.support.forking import Forked
from tests.support.mock_model import MockModel
from tests.support.projects import add_labels, add_traces, made_up
from workbench.store.db.locks import try_lock


def start(project, *words, script=""):
    return Forked([*words, "--project", project.location, "--json"], script)


def outcome(process):
    return process.wait(), process.printed_json()


@pytest.fixture
def labelled(project):
    ids = [f"trace {n}" for n in range(3000)]
    project.add_mode("m", "Wrong.")
    add_traces(project, "b", made_up(ids))
    add_labels(project, "m", dict(zip(ids, ["pass", "fail"] * 1500, strict=True)))
    return project


def test_labelling_an_import_and_a_run_at_once_all_succeed(labelled, tmp_path):
    lines = (json.dumps({"question": f"Question {n}?", "answer": "Answer."}) for n in range(30_000))
    (file := tmp_path / "more.jsonl").write_text("\n".join(lines))
    with MockModel(record=False) as model:
        labelled.add_judge("j", "m", "openai:mock", base_url=model.url)
        run, importing = start(labelled, "run", "j", "--on", "b"), start(labelled, "import", file)
        written = 0
        while written < 3000 and None in (run.poll(), importing.poll()):
            labelled.add_label("m", f"trace {written}", "pass", labeller="expert 2")
            written += 1
            time.sleep(0.05)
        (run_code, ran), (import_code, imported) = outcome(run), outcome(importing)
    assert (run_code, ran["judged"], import_code, imported["added"]) == (0, 3000, 0, 30_000)
    assert labelled.agreement("m").shared == written > 0


def test_sixteen_writers_that_each_hold_a_lock_all_succeed(project):
    project.add_mode("m", "Wrong.")
    add_traces(project, "b", made_up(f"t{n}" for n in range(16)))
    all_hold_locks = Barrier(16, timeout=20)

    def write(n):
        with try_lock(project, f"writer {n}") as taken:
            all_hold_locks.wait()
            project.add_label("m", f"t{n}", "pass")
            return taken

    with ThreadPoolExecutor(16) as writers:
        assert all(writers.map(write, range(16)))
    assert project.labelling_progress("m").labelled == 16


def test_a_split_that_is_killed_before_it_commits_places_nothing(labelled):
    script = (
        "import os, signal, workbench.store.labelling.splits as splits\n"
        "splits.save_settings = lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)"
    )
    assert start(labelled, "split", "m", script=script).wait() == -signal.SIGKILL
    assert labelled.split_status("m").waiting == 3000
    assert labelled.split("m").placed == 3000


def full_at(size):
    return f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"


@pytest.mark.parametrize("project", ["sqlite"], indirect=True)
def test_a_full_disk_stops_a_split_or_a_run_and_keeps_what_was_saved(labelled, project):
    project.engine.dispose()  # empties the log, so that the limit falls on new writes only
    code, printed = outcome(start(project, "split", "m", script=full_at(64_000)))
    assert (code, "unchanged" in printed["error"]) == (2, True)
    assert project.split_status("m").waiting == 3000

    with MockModel() as model:
        project.add_judge("j", "m", "openai:mock", base_url=model.url)
        project.engine.dispose()
        code, printed = outcome(
            start(project, "run", "j", "--on", "b", "--concurrency", 8, script=full_at(900_000))
        )
        assert (code, "unchanged" in printed["error"]) == (2, True)
        resumed = project.run_judge("j", "b")
    assert resumed.complete
    assert resumed.cached > 0
    assert len(model.calls) <= 3000 + 8
