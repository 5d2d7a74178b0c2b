import csv
import io
import json
import resource
import signal
import subprocess
import sys
from collections import Counter
from dataclasses import fields

import pytest

from tests.support.projects import add_labels
from workbench import WorkbenchError
from workbench.core.users import Role, User
from workbench.core.verdicts import Cause
from workbench.formats.tables.column_names import ROLES
from workbench.formats.tables.rows import read_rows
from workbench.formats.traces.reading import ColumnOptions
from workbench.store.data import batches, scopes, traces
from workbench.store.data.scopes import Scope
from workbench.store.judges import judge_versions, outcomes
from workbench.store.labelling import counts, modes
from workbench.workflows.data.exporting import export
from workbench.workflows.data.importing import import_file, preview_file
from workbench.workflows.data.intake.options import ImportOptions, Options
from workbench.workflows.data.intake.staging import Upload
from workbench.workflows.data.listing import list_batches
from workbench.workflows.labelling.failure_modes import add_mode

TRACES = [["id", "question", "answer"], ["a", "Q1", "A1"], ["b", "Q2", "A2"], ["c", "Q3", ""]]


@pytest.fixture
def table(tmp_path):
    def write(*rows, name="file.csv"):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        return tmp_path / name

    return write


@pytest.fixture
def filled(project, table):
    add_mode(project, "tone", "Rude.")
    import_file(project, table(*TRACES, name="first.csv"))
    return project


@pytest.fixture
def stored(project, tmp_path):
    def exported(what, *columns, **options):
        export(project, what, tmp_path / "out.jsonl", **options)
        rows = (
            json.loads(line) for line in (tmp_path / "out.jsonl").read_text(encoding="utf-8").splitlines()
        )
        return sorted((tuple(row[name] for name in columns) for row in rows), key=str)

    return exported


def sizes(project):
    return {batch.name: batch.size for batch in list_batches(project)}


def change_meaning(project):
    with project.write() as db:
        mode = modes.named(db, "tone")
        modes.add_criteria(db, mode.id, version=2, meaning=2, definition="Curt.", exclusions="", author="x")


def test_importing_twice_adds_nothing(project, table):
    add_mode(project, "tone", "Rude.")
    file = table(["question", "answer", "label", "gpt"], ["Q", "A", "fail", "pass"], ["R", "", "", ""])
    options = {"label": "label", "judge": "gpt", "verdict": "gpt"}
    first, second = import_file(project, file, **options), import_file(project, file, **options)
    assert (first.added, first.labels, first.verdicts, first.no_verdict, first.no_answer) == (2, 1, 1, 1, 1)
    assert (second.added, second.known, second.labels, second.verdicts) == (0, 2, 0, 0)
    with project.read() as db:
        tally = outcomes.tally(db, judge_versions.named(db, "gpt"), batches.named(db, "file"))
    assert (tally.passed, tally.flagged, tally.causes, tally.unjudged) == (1, 0, {Cause.NOT_RECORDED: 1}, 0)


def test_known_traces_join_the_batch_named_or_not(filled, table):
    more = table(*TRACES[:2], ["d", "Q4", "A4"], ["d", "Q4", "A4"], name="more.csv")
    import_file(filled, more)
    import_file(filled, more, batch="both")
    assert sizes(filled) == {"first": 3, "more": 2, "both": 2}


def test_labels_come_only_when_named(filled, table, stored):
    result = import_file(filled, table(["question", "answer", "ann"], ["Q", "A", "Fail"]), mode="tone")
    assert (result.label_columns, stored("labels", "id")) == (["ann"], [])


def test_other_content_under_a_known_id_is_a_conflict(filled, table, stored):
    with pytest.raises(WorkbenchError, match=r"file\.csv, row 3: conflict: the id 'a'"):
        import_file(filled, table(TRACES[0], ["new", "Q", "A"], ["a", "Q1", "Changed"]))
    assert stored("traces", "id", "answer") == [("a", "A1"), ("b", "A2"), ("c", None)]
    assert sizes(filled) == {"first": 3}


def test_skipped_rows_are_saved_with_their_cause(filled, table, tmp_path):
    rows = [["d", "Q", "A", "pass"], ["e", "Q"], ["a", "Q1", "Changed", "fail"], ["f", "Q", "A", "pas"]]
    file = table([*TRACES[0], "label"], *rows)
    result = import_file(filled, file, label="label", skip_bad_rows=tmp_path / "bad.csv")
    assert (result.added, result.labels, result.skipped) == (1, 1, 3)
    saved = {row["row"]: row for _, row in read_rows(tmp_path / "bad.csv")}
    assert saved.keys() == {"3", "4", "5"}
    assert "conflict" in saved["4"]["cause"]
    assert json.loads(saved["4"]["content"])["answer"] == "Changed"


def test_a_conflict_names_the_part_that_differs_and_advises_once(filled, table):
    file = table([*TRACES[0], "reference"], ["a", "Q1", "A1", "R"], ["b", "Q2", "Changed", ""])
    with pytest.raises(
        WorkbenchError, match=r"in its references\.\nrow 3: .* in its answer\.\nIf the"
    ) as error:
        import_file(filled, file)
    assert str(error.value).count("--id none") == 1


def test_a_stray_verdict_is_no_verdict_but_a_column_of_them_is_refused(filled, table, stored):
    file = table(["id", "gpt", "mood"], ["a", "Fail.", "sad"], ["b", "error", "glad"], ["c", "pass", "pass"])
    import_file(filled, file, judge="gpt", verdict="gpt")
    expected = [("a", "fail", None), ("b", None, "unparsed"), ("c", "pass", None)]
    assert stored("verdicts", "id", "verdict", "no_verdict") == expected
    with pytest.raises(WorkbenchError, match=r"row 2: .* neither Pass nor Fail"):
        import_file(filled, file, judge="other", verdict="mood")


def test_a_pass_value_of_zero_is_not_meant_for_a_column_named_correct(filled, table, stored):
    file = table(["id", "has_error", "correct"], ["a", 0, 1], ["b", 1, 0])
    import_file(filled, file, label="has_error", judge="gpt", verdict="correct", pass_value="0")
    assert (
        stored("labels", "id", "label")
        == stored("verdicts", "id", "verdict")
        == [("a", "pass"), ("b", "fail")]
    )


@pytest.mark.parametrize(
    ("values", "words"), [(["maybe", "safe", "unsafe"], "only one"), (["Save"] * 3, "no row")]
)
def test_skipping_rows_does_not_settle_what_fails(filled, table, tmp_path, values, words):
    file = table(["id", "ann"], *zip("abc", values, strict=True))
    with pytest.raises(WorkbenchError, match=words):
        import_file(filled, file, label="ann", pass_value="safe", skip_bad_rows=tmp_path / "bad.csv")


def test_labellers_who_differ_within_one_file_are_reported(filled, table):
    file = table(["id", "label", "annotator"], ["a", "Fail", "ann"], ["a", "Pass", "bo"], ["b", "Pass", "bo"])
    result = import_file(filled, file, label="label")
    assert (result.labels, result.disagreements) == (3, 1)
    assert "row 3, id 'a'" in result.notes[0]


def test_our_own_sheet_needs_no_column_named(filled, table, stored):
    import_file(filled, table(["id", "label", "criteria_version"], ["a", "Fail", 1]), mode="tone")
    assert stored("labels", "id", "label") == [("a", "fail")]


def test_labels_join_by_id_or_by_content(filled, table, stored):
    import_file(filled, table(["id", "ann", "reason"], ["a", "Fail", "Curt."]), label="ann")
    by_content = table(["question", "answer", "label"], [" Q2", '"A2"', "pass"])
    assert import_file(filled, by_content, label="label", labeller="bob").added == 0
    assert stored("labels", "id", "label", "labeller", "reason") == [
        ("a", "fail", "ann", "Curt."),
        ("b", "pass", "bob", ""),
    ]


def test_labels_for_no_trace_or_for_several_are_refused(filled, table):
    with pytest.raises(WorkbenchError, match="row 2: no trace has the id 'z'"):
        import_file(filled, table(["id", "label"], ["z", "pass"]), label="label")
    import_file(filled, table(TRACES[0], ["twin", "Q1", "A1"]))
    with pytest.raises(WorkbenchError, match="row 2: several traces"):
        import_file(filled, table(["question", "answer", "label"], ["Q1", "A1", "pass"]), label="label")


def test_a_long_table_is_narrowed_by_a_columns_value(filled, table, stored):
    rows = [["a", "tone", "ann", 4], ["a", "tone", "bob", 2], ["a", "facts", "ann", 1]]
    file = table(["id", "criterion", "annotator", "rating"], *rows)
    with pytest.raises(WorkbenchError, match="both Pass and Fail in this file"):
        import_file(filled, file, label="rating", pass_from=4)
    import_file(filled, file, label="rating", pass_from=4, where={"criterion": "tone"})
    assert stored("labels", "labeller", "label") == [("ann", "pass"), ("bob", "fail")]


def test_a_label_that_differs_from_its_labellers_own_is_a_conflict(filled, table, stored):
    add_labels(filled, "tone", {"a": "pass", "b": "pass"}, labeller="ann")
    file = table(["id", "label"], ["a", "fail"], ["b", "fail"])
    with pytest.raises(WorkbenchError, match=r"row 2: conflict.*\nrow 3: conflict"):
        import_file(filled, file, label="label", labeller="ann")
    assert import_file(filled, file, label="label", labeller="bob").disagreements == 2
    assert import_file(filled, file, label="label", labeller="ann", relabel=True).labels == 2
    assert set(stored("labels", "label")) == {("fail",)}


def test_an_old_file_does_not_undo_a_correction(filled, table, stored):
    file = table(["id", "ann"], ["a", "fail"])
    import_file(filled, file, label="ann")
    add_labels(filled, "tone", {"a": "pass"}, labeller="ann")
    assert import_file(filled, file, label="ann").labels == 0
    assert stored("labels", "label") == [("pass",)]


def test_an_old_file_is_not_revived_by_new_criteria_but_a_new_sheet_counts(filled, table, stored):
    import_file(filled, table(["id", "ann"], ["a", "fail"]), label="ann")
    change_meaning(filled)
    import_file(filled, table(["id", "ann"], ["a", "fail"]), label="ann")
    import_file(filled, table(["id", "ann", "criteria_version"], ["b", "fail", 1]), label="ann")
    assert stored("labels", "id") == []
    import_file(filled, table(["id", "ann", "criteria_version"], ["a", "fail", 2]), label="ann")
    assert stored("labels", "id") == [("a",)]


def test_a_verdict_may_fill_a_gap_but_not_replace_another(filled, table, stored):
    def record(*rows):
        return import_file(filled, table(["id", "score"], *rows), judge="j", verdict="score", pass_from=0.5)

    record(["a", 0.9], ["b", ""])
    record(["a", ""], ["b", 0.1])
    for rows in ([["a", 0.2]], [["c", 0.2], ["c", 0.9]]):
        with pytest.raises(WorkbenchError, match="conflict: 'j' already has another verdict"):
            record(*rows)
    assert stored("verdicts", "id", "verdict") == [("a", "pass"), ("b", "fail")]
    assert stored("labels", "id") == []


def test_one_column_is_never_both_label_and_verdict(filled, table):
    with pytest.raises(WorkbenchError, match="cannot be both"):
        import_file(filled, table(["id", "x"], ["a", "pass"]), label="x", judge="j", verdict="x")


def test_a_label_column_that_starts_late_is_read_and_a_misspelt_one_refused(filled, tmp_path, stored):
    rows = [{"id": n, "question": "Q", "answer": f"A{n}"} for n in range(600)]
    rows[-1]["ann"] = "fail"
    (file := tmp_path / "late.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(WorkbenchError, match="no column 'anne'"):
        import_file(filled, file, label="anne")
    assert import_file(filled, file, label="ann").labels == 1
    assert stored("traces", "metadata", batch="late") == [({},)] * 600


def test_characters_that_a_database_cannot_hold_are_replaced_and_reported(project, tmp_path):
    lines = [
        {"id": "a\0", "question": "Q\0", "answer": "A", "x": "\0"},
        {"id": "b", "question": "Q", "answer": "\ud83d!"},
    ]
    (file := tmp_path / "odd.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert "replaced" in import_file(project, file).notes[0]
    with project.read() as db:
        found = traces.by_id(db, ["a�", "b"])
    assert (found["a�"].question, found["a�"].metadata, found["b"].answer) == ("Q�", {"x": "�"}, "�!")


def test_a_refused_first_import_leaves_no_project(sqlite_project, table):
    with pytest.raises(WorkbenchError, match="row 3"):
        import_file(sqlite_project, table(*TRACES[:2], ["b"]))
    assert not sqlite_project.folder.exists()
    assert import_file(sqlite_project, table(*TRACES)).added == 3
    assert sizes(sqlite_project) == {"file": 3}


def test_an_engineer_uploads_but_names_no_path(filled, table, tmp_path):
    engineer = filled.as_user(User("eve", Role.ENGINEER))
    upload = Upload([("../sent.csv", io.BytesIO(b"question,answer\nQ,A\n"))])
    for refused in (
        lambda: import_file(engineer, table(*TRACES)),
        lambda: preview_file(engineer, table(*TRACES)),
        lambda: import_file(engineer, upload, skip_bad_rows=tmp_path / "bad.csv"),
        lambda: export(engineer, "traces", tmp_path / "out.csv"),
    ):
        with pytest.raises(WorkbenchError, match="Only the project's owner"):
            refused()
    assert import_file(engineer, upload).batch == "sent"


@pytest.fixture
def big_file(table):
    return table(TRACES[0], *([f"n{n}", "Q" * 200, "A" * 200] for n in range(5000)), name="big.csv")


def test_a_killed_import_leaves_the_project_as_it_was(filled, big_file, stored):
    script = (
        "import os, sys; from workbench.store.db.database import Store\n"
        "from workbench.workflows.data.importing import import_file\n"
        "kill = lambda done, total: done > 0.7 * total and os.kill(os.getpid(), 9)\n"
        "import_file(Store(sys.argv[1]), sys.argv[2], progress=kill)"
    )
    assert (
        subprocess.run([sys.executable, "-c", script, filled.location, big_file]).returncode
        == -signal.SIGKILL
    )
    assert (sizes(filled), len(stored("traces", "id"))) == ({"first": 3}, 3)
    assert import_file(filled, big_file).added == 5000


def test_a_full_disk_leaves_the_project_as_it_was(sqlite_project, table, big_file):
    import_file(sqlite_project, table(*TRACES))
    command = [sys.executable, "-m", "workbench", "import", big_file, "--project", sqlite_project.location]
    result = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (2**20, 2**20)
        ),  # no file may grow past it
    )
    assert (result.returncode, "unchanged" in result.stderr) == (2, True)
    assert sizes(sqlite_project) == {"file": 3}
    assert import_file(sqlite_project, big_file).added == 5000


def test_the_upstream_nq301_files_join(project, shared, stored):
    folder = shared / "data" / "nq301" / "upstream"
    add_mode(project, "wrong", "The answer is wrong.")
    human = import_file(project, folder / "NQ301_human.tsv", label="Acceptable?")
    judged = import_file(
        project, folder / "NQ301_gpt-4.tsv", judge="gpt4", verdict="Acceptable?", critique="gpt-4"
    )
    assert (human.added, judged.added, judged.no_verdict) == (1490, 1, 2)  # one row stands twice
    assert "row 151, answer 'July 11 1901'" in judged.notes[-1]
    verdicts = dict(stored("verdicts", "id", "verdict"))
    cells = Counter((label, verdicts.get(id_)) for id_, label in stored("labels", "id", "label"))
    assert [
        cells[pair] for pair in (("fail", "fail"), ("fail", "pass"), ("pass", "fail"), ("pass", "pass"))
    ] == [582, 89, 137, 679]
    with pytest.raises(
        WorkbenchError, match=r"row 2: has 4 cells, but the header names 5.*column is missing"
    ):
        import_file(project, folder / "NQ301_text-davinci-003.tsv")


def test_mtrag_comes_in_with_its_peoples_labels_and_its_judge(project, shared):
    folder = shared / "data" / "mtrag"
    add_mode(project, "faithfulness", "The answer strays from its passages.")
    first = import_file(
        project, next(folder.glob("reference_*.json")), mode="faithfulness", pass_from=4, batch="all"
    )
    again = import_file(project, folder / "ratings.csv", label="label", where={"criterion": "faithfulness"})
    import_file(project, folder / "labels.csv", judge="ragas", verdict="rl_f", pass_from=0.8)
    assert (first.added, again.labels, again.labels_known) == (477, 0, first.labels)
    with project.read() as db:
        classes = counts.of(db, modes.named(db, "faithfulness")).classes
        sample = scopes.sample(db, Scope.of_batch(batches.named(db, "all")), 477)
    assert {verdict.value: n for (_, verdict), n in classes.items()} == {"pass": 319, "fail": 155}
    assert len({trace.group for trace in sample}) == 20
    assert any(trace.history and trace.context and trace.references for trace in sample)


@pytest.mark.parametrize(
    ("scores", "threshold"), [((0.2, 0.9), 4), ((1, 5), 80), ((2, 5), 0.8), ((0, 95), 0.8)]
)
def test_a_threshold_on_another_scale_is_refused(project, scores, threshold):
    import pandas

    project.add_mode("m", "Wrong.")
    frame = pandas.DataFrame({"question": ["a", "b"], "answer": ["c", "d"], "grade": scores})
    with pytest.raises(WorkbenchError, match="another scale"):
        import_file(project, frame, judge="j", verdict="grade", pass_from=threshold)
    found = import_file(project, frame, judge="j", verdict="grade", pass_from=max(scores))
    assert found.summary.endswith("Added 2 verdicts for 'm' (1 Pass, 1 Fail).")


def test_a_data_frame_keeps_its_ids_scores_and_gaps(project):
    from uuid import UUID

    import numpy
    import pandas

    project.add_mode("m", "Wrong.")
    columns = {"id": [UUID(int=5), UUID(int=6)], "question": ["a", "b"], "answer": ["c", "d"]}
    columns |= {"grade": numpy.array([0.7, numpy.nan], "float32"), "context": [numpy.array(["x"]), None]}
    frame = pandas.DataFrame(columns).set_index("id", drop=False)
    assert project.preview_file(frame).traces[0].context == ("x",)
    found = import_file(project, frame, judge="j", verdict="grade", pass_from=0.7)
    assert (found.verdicts, found.failing_verdicts, found.no_verdict) == (1, 0, 1)
    assert str(UUID(int=5)) in [trace.id for trace in project.list_traces("imported")]


def test_the_typed_keywords_are_those_that_an_import_reads():
    assert ColumnOptions.__optional_keys__ == ROLES.keys()
    settings = {field.name for field in fields(Options)} - {"named"}
    assert ImportOptions.__optional_keys__ == settings | ROLES.keys()
