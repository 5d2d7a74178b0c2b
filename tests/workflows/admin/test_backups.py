import shutil
import threading
from pathlib import Path

import pytest
from sqlalchemy import select

from tests.support.projects import add_labels, add_traces, add_verdicts, made_up
from workbench import Project, WorkbenchError
from workbench.store.db import migrating
from workbench.store.db.schema import whole_schema
from workbench.store.runs import jobs
from workbench.workflows.admin.backups import list_backups
from workbench.workflows.admin.invites import remember_site
from workbench.workflows.admin.restoring import restore_warnings
from workbench.workflows.admin.signing_in import is_owners_token, sign_owner_in


def contents(project):
    with project.read() as db:
        return {
            table.name: sorted(map(repr, db.execute(select(table)))) for table in whole_schema().sorted_tables
        }


@pytest.fixture
def filled(project):
    project.add_mode("m", "Żółć 🙂")
    ids = [f"t{n}" for n in range(40)]
    add_traces(project, "b", made_up(ids))
    add_labels(project, "m", dict(zip(ids, ["pass", "fail"] * 20, strict=True)))
    add_verdicts(project, "m", "j", dict.fromkeys(ids, "pass"))
    project.split("m")
    project.validate("j")
    return project


def test_a_backup_restores_whole(filled, cli, tmp_path):
    place = cli("backup", "--out", tmp_path / "backup")["backup"]
    restored = Project(tmp_path / "restored")
    restored.restore(place)
    assert contents(restored) == contents(filled)


def test_a_restore_over_work_can_be_undone(filled, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    filled.list_traces("b", search="question")
    monday, before = filled.backup(), contents(filled)
    assert Path(monday).name in filled.delete_batch("b").what_stays
    add_traces(filled, "later", made_up(["late"]))
    assert filled.list_traces("later", search="late").total == 1
    after = contents(filled)
    assert "already holds" in cli("restore", monday, code=2)["error"]
    restored = cli("restore", monday, "--replace")
    way_back, (returning, leaving) = restored["backup"], restored["warnings"]
    assert "brings back 'b' (40 traces)" in returning
    assert "lacks 'later' (1 trace)" in leaving
    assert contents(filled) == before
    assert filled.list_traces("b", search="t39").total == 1
    assert set(list_backups(filled)) == {Path(monday), Path(way_back)}
    cli("restore", way_back, "--replace")
    assert contents(filled) == after


def test_no_restore_goes_over_a_running_job(filled, tmp_path):
    saved = filled.backup(tmp_path / "backup")
    with filled.write() as db:
        jobs.add(db, "a run", "owner", {})
    with pytest.raises(WorkbenchError, match="under way"):
        filled.replace_with_backup(saved)


def test_a_restore_changes_nobodys_access(filled, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    filled.invite("Ana")
    old_token = sign_owner_in(filled)
    saved = filled.backup()
    filled.revoke_invite("Ana")
    filled.revoke_invite("owner")
    token = sign_owner_in(filled)
    assert cli("restore", saved, "--replace")["warnings"] == []
    assert filled.list_invites()[0].revoked
    assert is_owners_token(filled, token)
    assert not is_owners_token(filled, old_token)
    assert contents(Project(saved))["owner_sign_ins"] == []


def test_a_project_that_has_only_been_served_takes_a_backup(filled, tmp_path):
    filled.invite("Ana")
    served = Project(tmp_path / "served")
    served.create()
    remember_site(served, "https://judge.example.com")
    saved = filled.backup(tmp_path / "backup")
    assert "links let in Ana" in restore_warnings(served, saved)[-1]
    served.restore(saved)
    assert [person.name for person in served.list_invites()] == ["Ana"]


def test_the_owners_sign_in_works_neither_in_a_copied_folder_nor_for_ever(sqlite_project, tmp_path):
    sqlite_project.create()
    token = sign_owner_in(sqlite_project)
    copy = Project(shutil.copytree(sqlite_project.folder, tmp_path / "copy"))
    assert len(contents(copy)["owner_sign_ins"]) == 1
    assert token not in str(contents(copy))
    assert not is_owners_token(copy, token)
    with sqlite_project.write() as db:
        db.exec_driver_sql("UPDATE owner_sign_ins SET created = '2020-01-01T00:00:00+00:00'")
    assert not is_owners_token(sqlite_project, token)


def test_a_backup_taken_while_people_label_is_consistent(filled, tmp_path):
    def label():
        for n in range(60):
            add_labels(filled, "m", {"t0": "pass", "t2": "pass"}, labeller=f"expert {n}")

    worker = threading.Thread(target=label)
    worker.start()
    copies = [Project(filled.backup(tmp_path / f"backup{n}")) for n in range(3)]
    worker.join()
    for copy in copies:
        with copy.read() as db:
            logged = db.exec_driver_sql("SELECT count(*) FROM labels").scalar()
            counted = db.exec_driver_sql("SELECT sum(passes + fails) FROM final_labels").scalar()
        assert logged == counted >= 40


def test_a_copy_never_overwrites_a_project(filled, tmp_path):
    other = Project(tmp_path / "other")
    other.add_mode("kept", "Wrong.")
    with pytest.raises(WorkbenchError, match="already holds"):
        filled.copy_to(other.location)
    assert [mode.name for mode in other.list_modes()] == ["kept"]


def test_the_demo_copies_into_postgres_and_takes_new_rows_there(demo, postgres_url):
    demo.copy_to(postgres_url)
    shared = Project(postgres_url)
    assert contents(shared) == contents(demo)
    assert shared.add_mode("fourth", "Wrong.").id == 4
    shared.engine.dispose()


def test_a_migration_backs_up_first(filled, tmp_path, monkeypatch):
    before = contents(filled)
    later = shutil.copytree(migrating.MIGRATIONS, tmp_path / "migrations")
    (later / "versions/9999_later.py").write_text(
        "from alembic import op\n"
        f"revision, down_revision = '9999', {migrating.known_formats()[-1]!r}\n"
        "def upgrade(): op.execute('DELETE FROM labels')\n"
    )
    monkeypatch.chdir(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(migrating, "MIGRATIONS", later)
        migrated = Project(filled.location)
        assert contents(migrated)["labels"] == []
        migrated.engine.dispose()
    (copy,) = tmp_path.rglob("workbench-backup-*")
    assert contents(Project(copy)) == before


def test_a_newer_project_is_refused_untouched(sqlite_project):
    sqlite_project.add_mode("m", "Wrong.")
    with sqlite_project.write() as db:
        db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    sqlite_project.engine.dispose()
    file = sqlite_project.folder / "workbench.db"
    before = file.read_bytes()
    with pytest.raises(WorkbenchError, match="newer Judge Workbench"):
        Project(sqlite_project.location).add_mode("other", "Wrong.")
    assert file.read_bytes() == before


def test_a_file_that_is_no_database_gets_a_clear_error(tmp_path):
    (tmp_path / "workbench.db").write_text("not a database, " * 100)
    with pytest.raises(WorkbenchError, match="not a database"):
        Project(tmp_path).list_modes()


@pytest.mark.parametrize(
    "damage", [lambda whole: b"", lambda whole: whole[:40_000] + bytes(len(whole) - 40_000)]
)
def test_a_damaged_backup_is_refused(filled, tmp_path, damage):
    file = Path(filled.backup(tmp_path / "backup"), "workbench.db")
    assert file.stat().st_mode & 0o077 == 0
    file.write_bytes(damage(file.read_bytes()))
    restored = Project(tmp_path / "restored")
    with pytest.raises(WorkbenchError, match=r"damaged|malformed"):
        restored.restore(file.parent)
    assert not restored.exists


def test_another_kind_of_url_is_not_taken_for_a_folder():
    with pytest.raises(WorkbenchError, match="postgresql://"):
        Project("mysql://user:password@127.0.0.1/judge")
