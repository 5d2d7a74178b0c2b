import pytest
from openpyxl import load_workbook

from tests.support.projects import add_labels, add_traces, add_verdicts, made_up
from workbench import Project, Trace, WorkbenchError
from workbench.core.labels import Queue
from workbench.core.traces import Message
from workbench.formats.tables.rows import read_rows
from workbench.formats.writing import WRITABLE, write_rows
from workbench.store.judges.seal import Purpose
from workbench.workflows.data.exporting import export
from workbench.workflows.data.importing import import_file
from workbench.workflows.judges.validation import openings_of_test, validate
from workbench.workflows.labelling.failure_modes import add_mode
from workbench.workflows.labelling.splitting import retire_test_split, split

LABELS = {f"t{n:02}": "fail" if n % 2 else "pass" for n in range(40)}


@pytest.fixture
def judged(project):
    add_mode(project, "tone", "Rude.")
    add_traces(project, "all", made_up(LABELS))
    add_labels(project, "tone", LABELS)
    add_verdicts(project, "tone", "j", LABELS)
    split(project, "tone")
    return project


def column(file, name):
    return {row["id"]: row[name] for _, row in read_rows(file)}


def purposes(project):
    return [opening.purpose for opening in openings_of_test(project, "tone")]


def test_labels_that_stand_are_exported_through_the_logged_door(judged, tmp_path):
    add_labels(judged, "tone", {"t00": "fail", "t01": "undo"})
    export(judged, "labels", out := tmp_path / "a.csv")
    assert column(out, "label") == {id_: label for id_, label in LABELS.items() if id_ != "t01"} | {
        "t00": "fail"
    }
    assert set(column(out, "labeller").values()) == {"expert"}
    assert purposes(judged) == [Purpose.LABEL_EXPORT]


def test_test_verdicts_are_withheld_until_the_version_is_validated(judged, tmp_path):
    export(judged, "split", out := tmp_path / "a.jsonl")
    test = {id_ for id_, part in column(out, "part").items() if part == "test"}
    assert export(judged, "verdicts", out).withheld == len(test) > 0
    assert (column(out, "verdict").keys(), purposes(judged)) == (LABELS.keys() - test, [])
    validate(judged, "j")
    add_verdicts(judged, "tone", "other", LABELS)
    assert export(judged, "verdicts", out, judge="other").withheld == len(test)
    export(judged, "verdicts", out, judge="j", batch="all")
    assert (column(out, "verdict"), purposes(judged)) == (
        LABELS,
        [Purpose.VALIDATION, Purpose.VERDICT_EXPORT],
    )


def test_a_validation_on_a_retired_split_opens_nothing(judged, tmp_path):
    validate(judged, "j")
    retire_test_split(judged, "tone")
    fresh = {f"new-{id_}": label for id_, label in LABELS.items()}
    add_traces(judged, "new", made_up(fresh))
    add_labels(judged, "tone", fresh)
    add_verdicts(judged, "tone", "j", fresh)
    split(judged, "tone")
    assert export(judged, "verdicts", tmp_path / "a.csv").withheld > 0


@pytest.mark.parametrize("suffix", WRITABLE)
def test_exports_rebuild_the_project_elsewhere(sqlite_project, tmp_path, suffix):
    old, new = sqlite_project, Project(tmp_path / "new")
    for each in (old, new):
        add_mode(each, "tone", "Rude.")
    add_traces(old, "all", made_up(["007", "7", "=1"]))
    add_labels(old, "tone", {"007": "pass", "7": "fail"}, queue=Queue.FLAGGED)
    add_labels(old, "tone", {"007": "fail"}, queue=Queue.ADJUDICATION)
    add_verdicts(old, "tone", "j", {"=1": "fail"})
    for what, options in {
        "traces": {},
        "labels": {"label": "label"},
        "verdicts": {"judge": "j", "verdict": "verdict"},
    }.items():
        export(old, what, file := tmp_path / f"{what}{suffix}")
        import_file(new, file, **options)
        export(new, what, copy := tmp_path / f"copy{suffix}")
        assert [row | {"time": ""} for _, row in read_rows(copy)] == [
            row | {"time": ""} for _, row in read_rows(file)
        ]


@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
def test_a_blind_sheet_is_labelled_offline_and_comes_back(judged, tmp_path, suffix):
    long = Trace(
        "007", "=Żółć?", "寝袋 👍\n" * 9000, system="Be kind.", history=(Message("user", "Hi"),), model="m"
    )
    add_traces(judged, "new", [long, Trace("unanswered", "Q", None)])
    add_verdicts(judged, "tone", "j", {"007": "fail"})
    sheet = tmp_path / f"sheet{suffix}"
    assert export(judged, "sheet", sheet).rows == 1
    [(_, row)] = read_rows(sheet)
    assert (row["earlier_turns"], row["label"]) == ("System: Be kind.\n\nUser: Hi", "")
    assert not {"fail", "m", "j"} & set(row.values())
    if suffix == ".xlsx":
        book = load_workbook(sheet)
        book["Data"]["E2"], book["Data"]["F2"] = " FAIL ", "Za długa."
        book.save(sheet)
    else:
        write_rows(sheet, list(row), [row | {"label": " FAIL ", "reason": "Za długa."}])
    result = import_file(judged, sheet, labeller="ann")
    assert (result.added, result.labels, result.withheld) == (0, 1, {})
    export(judged, "labels", out := tmp_path / "a.jsonl")
    assert (column(out, "label")["007"], column(out, "reason")["007"]) == ("fail", "Za długa.")


def test_a_sheet_for_whole_conversations_holds_every_step_and_comes_back(project, tmp_path):
    tools = (Message("tool_call", "find()"), Message("tool_result", "x" * 40_000 + " The end."))
    add_traces(project, "runs", [Trace("run", "Find it.", None, tools=tools), Trace("unanswered", "Q", None)])
    add_mode(project, "lost", "It gives up.", scope="conversation")
    export(project, "sheet", sheet := tmp_path / "sheet.xlsx")
    [(_, row)] = read_rows(sheet)
    assert row["numbered_steps"].startswith(
        "Step 1, user: Find it.\n\nStep 2, assistant: \nTool call: find()"
    )
    assert " The end." in row["continued_2"]
    write_rows(sheet, list(row), [row | {"label": "Fail", "reason": "Gave up.", "step": 2}])
    result = import_file(project, sheet, label="label", labeller="ann")
    assert (result.added, result.labels, result.withheld) == (0, 1, {})


def test_the_mode_must_be_named_once_there_are_two(judged, tmp_path):
    add_mode(judged, "facts", "Wrong.")
    with pytest.raises(WorkbenchError, match="--mode"):
        export(judged, "split", tmp_path / "a.csv")
    with pytest.raises(WorkbenchError, match="end its name"):
        export(judged, "labels", tmp_path / "a.pdf", mode="tone")
    assert purposes(judged) == []
