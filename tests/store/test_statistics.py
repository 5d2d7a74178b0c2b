import json

import pytest

from tests.support.projects import add_labels, add_traces, made_up
from workbench.store.labelling import labels


def traces_known_to_the_planner(project):
    with project.read() as db:
        return db.exec_driver_sql("SELECT reltuples FROM pg_class WHERE relname = 'traces'").scalar()


def test_postgres_learns_of_a_large_write_as_it_ends_and_not_of_a_small_one(postgres_project):
    add_traces(postgres_project, "few", made_up(["first"]))
    assert traces_known_to_the_planner(postgres_project) < 1
    add_traces(postgres_project, "many", made_up(map(str, range(600))))
    assert traces_known_to_the_planner(postgres_project) == 601
    postgres_project.engine.dispose()


def test_postgres_learns_of_a_files_first_labels_before_it_takes_the_next(
    postgres_project, tmp_path, monkeypatch
):
    """Otherwise it reads all the labels so far for each chunk of the file."""
    known, append = [], labels.append

    def watched(db, *arguments):
        known.append(db.exec_driver_sql("SELECT reltuples FROM pg_class WHERE relname = 'labels'").scalar())
        return append(db, *arguments)

    monkeypatch.setattr(labels, "append", watched)
    rows = ({"id": n, "question": f"Q{n}", "answer": "A", "label": "pass"} for n in range(1001))
    file = tmp_path / "labelled.jsonl"
    file.write_text("\n".join(map(json.dumps, rows)))
    postgres_project.add_mode("curt", "The answer is curt.")
    postgres_project.import_file(file, label="label", labeller="ann")
    assert known[-1] == 1000
    postgres_project.engine.dispose()


def test_postgres_learns_of_a_new_mode_that_is_small_beside_the_others(postgres_project):
    project, ids = postgres_project, list(map(str, range(600)))
    add_traces(project, "all", made_up(ids))
    project.add_mode("curt", "The answer is curt.")
    with project.write() as db:  # as if other modes had a million labels
        db.exec_driver_sql("UPDATE pg_class SET reltuples = 1e6 WHERE relname = 'final_labels'")
    add_labels(project, "curt", dict.fromkeys(ids, "pass"))
    with project.read() as db:
        known = db.exec_driver_sql("SELECT reltuples FROM pg_class WHERE relname = 'final_labels'")
        assert known.scalar() == 600
    project.engine.dispose()


@pytest.mark.parametrize("kept", ["", "abc"])
def test_deleted_text_does_not_stay_in_the_planners_samples(postgres_project, kept):
    def quoting_tables():
        with postgres_project.read() as db:
            quoting = "SELECT tablename FROM pg_stats WHERE strpos(histogram_bounds::text, 'private') > 0"
            return set(db.exec_driver_sql(f"{quoting} AND schemaname = 'public'").scalars())

    add_traces(postgres_project, "kept", made_up(kept))
    add_traces(postgres_project, "gone", made_up(f"private-{n}" for n in range(600)))
    postgres_project.update_search_index()
    assert quoting_tables() == {"traces", "search_texts"}
    postgres_project.delete_batch("gone")
    assert quoting_tables() == set()
    with postgres_project.read() as db:
        storage = "SELECT attstorage FROM pg_attribute WHERE attrelid = 'search_texts'::regclass"
        assert db.exec_driver_sql(f"{storage} AND attname = 'text'").scalar() == "e"
    postgres_project.engine.dispose()
