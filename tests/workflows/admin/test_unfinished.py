"""What a killed import, upload, backup or restore leaves on disk is removed, and live work is not."""

import io
import json
import signal
import tempfile

import pytest

from tests.support.forking import Forked
from workbench import Project
from workbench.store.db.unfinished import unfinished_folder
from workbench.workflows.data.intake.staging import Upload

# Each piece of work ends by moving its finished database into place.
KILLED_AT_THE_END = """
import os, pathlib, signal, sys, workbench
from workbench.workflows.data.intake.staging import Upload
def die(*_): os.kill(os.getpid(), signal.SIGKILL)
pathlib.Path.rename = pathlib.Path.replace = die
project = workbench.Project(sys.argv[1])
"""


def killed(project, statement):
    assert Forked([project.location], KILLED_AT_THE_END + statement).wait() == -signal.SIGKILL


@pytest.fixture(autouse=True)
def leftovers(tmp_path, monkeypatch):
    """Works in a folder of its own, and lists what is unfinished there."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    (tmp_path / "private.jsonl").write_text(json.dumps({"question": "SECRET?", "answer": "SECRET."}))
    return lambda: list(tmp_path.rglob(".unfinished-*"))


def test_repeating_a_killed_first_import_clears_up(sqlite_project, leftovers):
    killed(sqlite_project, "project.import_file('private.jsonl')")
    assert leftovers()
    sqlite_project.import_file("private.jsonl")
    assert leftovers() == []


@pytest.mark.parametrize("out", ["saved", None])
def test_repeating_a_killed_backup_clears_up(project, leftovers, out):
    project.import_file("private.jsonl")
    killed(project, f"project.backup({out or 'workbench-backup-earlier'!r})")
    assert leftovers()
    project.backup(out)
    assert leftovers() == []


def test_repeating_a_killed_restore_clears_up(project, leftovers):
    project.import_file("private.jsonl")
    project.backup("saved")
    restored = Project("restored")
    killed(restored, "project.restore('saved')")
    assert leftovers()
    restored.restore("saved")
    assert leftovers() == []


def test_deleting_a_batch_clears_up_after_a_killed_backup_and_upload(project, leftovers):
    project.import_file("private.jsonl")
    backup = "project.backup('beside')" if project.folder else "project.backup()"
    killed(project, f"upload = Upload([('a.jsonl', open('private.jsonl', 'rb'))]); {backup}")
    assert sum(path.is_dir() for path in leftovers()) == 2
    project.delete_batch("private")
    assert leftovers() == []


def test_a_folder_with_no_lock_goes_only_from_the_project_itself(sqlite_project, tmp_path, leftovers):
    sqlite_project.import_file("private.jsonl")
    kept = {tmp_path / "neighbour/.unfinished-copy-a", sqlite_project.folder / ".unfinished-notes"}
    for folder in (*kept, sqlite_project.folder / ".unfinished-import-a"):
        folder.mkdir(parents=True)
    sqlite_project.delete_batch("private")
    assert set(leftovers()) == kept


def test_the_folders_of_live_work_stay(sqlite_project, tmp_path, leftovers):
    sqlite_project.import_file("private.jsonl")
    upload = Upload([("a.jsonl", io.BytesIO(b"{}"))])
    with unfinished_folder(sqlite_project.folder, "copy") as folder:
        sqlite_project.delete_batch("private")
        assert Forked(["import", "private.jsonl", "--project", "project"]).wait() == 0
        assert folder.exists()
    assert upload.path.exists()
    del upload
    assert leftovers() == []


def test_the_plan_names_backups_in_the_projects_folder(sqlite_project):
    sqlite_project.import_file("private.jsonl")
    sqlite_project.backup(sqlite_project.folder / "workbench-backup-format-0001")
    assert "workbench-backup-format-0001" in sqlite_project.plan_deletion("private").what_stays
