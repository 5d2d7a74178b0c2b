"""Projects in format 0001 that hold what later formats store differently."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.projects import add_labels, parts_of
from tests.support.released import copy_to_postgres, unpack
from workbench import Project
from workbench.store.db.engines import sqlite_engine, transaction
from workbench.store.db.migrating import migrate

THREE_TEST_FAILURES = """(
    SELECT trace_key FROM splits JOIN final_labels USING (mode_id, trace_key)
    WHERE part = 'test' AND verdict = 'fail' LIMIT 3
)"""


@pytest.fixture(params=["sqlite", "postgres"])
def stored_after(request, tmp_path, monkeypatch):
    """Opens the released project, as some SQL has changed it."""
    monkeypatch.chdir(tmp_path)  # where a Postgres project is backed up
    location = request.getfixturevalue("postgres_url") if request.param == "postgres" else tmp_path
    project = Project(location)

    def open_changed(script, stored_format=None):
        file = unpack("0001", tmp_path)
        if stored_format:
            engine = sqlite_engine(file)
            with transaction(engine, writes=True) as db:
                migrate(db, stored_format)
            engine.dispose()
        with closing(sqlite3.connect(file)) as db:
            db.executescript(script)
        if request.param == "postgres":
            copy_to_postgres(file, location)
        return project

    yield open_changed
    project.engine.dispose()


def test_a_validation_on_hunted_labels_goes_stale_and_says_how_to_go_on(stored_after, tmp_path):
    project = stored_after(
        f"UPDATE final_labels SET found_by = 'search' WHERE trace_key IN {THREE_TEST_FAILURES}"
    )
    stale = project.validation_of("gpt").stale
    assert "3 test labels on traces that were hunted" in stale
    assert "Split, then validate again" in stale
    assert project.estimate("gpt", "production").corrected.reason == stale
    assert list(tmp_path.glob("workbench-backup-*-format-0001/workbench.db"))
    project.split("refunds")
    validation = project.validate("gpt").validation
    assert (validation.test.failures, validation.hunted.failures) == (6, 3)


def test_failures_without_a_verdict_are_recovered_from_the_validated_traces(stored_after):
    project = stored_after(
        "UPDATE validations SET result = "
        "json_set(result, '$.test.failures_caught', 8, '$.test.no_verdict', 1)"
    )
    test = project.validation_of("gpt").validation.test
    assert (test.failures_without_verdict, test.tpr.low) == (1, pytest.approx(0.565, abs=1e-3))


def test_an_audit_in_the_middle_of_a_top_up_keeps_its_earlier_rate(stored_after):
    """The top-up drew all 20 traces, and eight of them still wait."""
    project = stored_after(
        """
        UPDATE audits SET design = json_set(design, '$.before_top_up', json('{"flagged": 5, "passed": 7}'));
        INSERT OR IGNORE INTO audit_draws SELECT 1, trace_key, 'passed' FROM members WHERE batch_id = 2;
        """
    )
    result = project.estimate("gpt", "production")
    assert (result.headline, result.pass_rate.value, result.pass_rate.n) == ("audited", 0.75, 12)
    add_labels(project, "refunds", dict.fromkeys(project.audit("gpt", "production").unlabelled_ids, "pass"))
    result = project.estimate("gpt", "production")
    assert (result.pass_rate.n, result.audit.look) == (20, 2)


def test_modes_that_were_split_apart_keep_their_parts_and_show_the_overlap(stored_after):
    """The second mode has five of the first one's test traces in dev."""
    project = stored_after(
        """
        INSERT INTO modes SELECT 2, 'tone', reason_on_fail, overlap, labellers_per_overlap, 1 FROM modes;
        INSERT INTO criteria SELECT 2, 1, 1, definition, exclusions, author, time FROM criteria LIMIT 1;
        INSERT INTO splits SELECT 2, trace_key, 'dev', cluster FROM splits WHERE part = 'test' LIMIT 5;
        """
    )
    first, second = parts_of(project, "refunds"), parts_of(project, "tone")
    assert [(first[id_], part) for id_, part in second.items()] == [("test", "dev")] * 5
    assert project.split("refunds").open_elsewhere == {"tone": 5}
    assert project.split_status("tone").sealed_elsewhere == {"refunds": 5}
    assert parts_of(project, "refunds").items() > first.items()
    project.report("gpt", out="report.md")
    assert "hold 5 traces of this test split" in Path("report.md").read_text()

    project.add_mode("third", "Slow.")
    add_labels(project, "third", dict.fromkeys(first, "pass"))
    status = project.split("third")
    assert (status.held_out, status.open_elsewhere) == (5, {})
    assert parts_of(project, "third") == {id_: part for id_, part in first.items() if id_ not in second}


def test_traces_in_the_databases_own_search_index_are_indexed_again(stored_after):
    project = stored_after(
        """
        INSERT INTO search_texts (trace_key, text) SELECT "key", question FROM traces;
        DELETE FROM search_backlog;
        """,
        stored_format="0018",
    )
    assert [trace.id for trace in project.list_traces(search="注文")] == ["007"]
