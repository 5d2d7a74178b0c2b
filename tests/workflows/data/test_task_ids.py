import json

import pytest

from workbench import WorkbenchError

BEFORE = {"a": "Yes", "b": "No", "c": "Maybe"}
AFTER = BEFORE | {"a": "Never", "b": "Always"}


@pytest.fixture
def bring(project, tmp_path):
    project.add_mode("tone", "Is rude.")

    def bring(rows, name="file", **options):
        path = tmp_path / f"{name}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return project.import_file(path, **options)

    return bring


def answers(by_id, **columns):
    return [
        {"id": id_, "question": f"About {id_}?", "answer": answer}
        | {name: values[id_] for name, values in columns.items()}
        for id_, answer in by_id.items()
    ]


def both(bring):
    bring(answers(BEFORE), batch="before")
    return bring(answers(AFTER), batch="after")


def said(project, batch, what, **filters):
    listed = project.list_traces(batch, **filters).traces
    marks = {"verdict": lambda item: item.verdict, "label": lambda item: item.label and item.label.verdict}
    return {item.trace.answer: marks[what](item).value for item in listed if marks[what](item) is not None}


def test_a_second_run_imports_as_it_is_and_only_once(project, bring):
    result = both(bring)
    assert (result.added, result.known) == (2, 1)
    assert {trace.id for trace in project.list_traces("after")} == {"a@after", "b@after", "c"}
    project.delete_batch("before")
    assert bring(answers(AFTER), batch="after").added == 0
    assert project.list_traces("after").total == 3


def test_a_file_of_known_tasks_needs_no_batch_name(project, bring):
    first = {f"t{at}": "Yes" for at in range(250)}
    bring(answers(first), "v1")
    second = answers(first | {"t0": "No", "t249": "No"}, says=dict.fromkeys(first, "pass"))
    result = bring(second, "v2", judge="j", verdict="says")
    assert (result.added, len(result.notes)) == (2, 1)
    assert [batch.size for batch in project.list_batches()] == [250, 250]


@pytest.mark.parametrize(
    ("rows", "batch"),
    [
        (answers({"a": "Other"}), "before"),
        (answers({"a": "Other"}), "after"),
        (answers({"c": "Other"}), "after"),
        (answers({"a": "Other"}) + answers({"a": "Yes"}), "new"),
        (answers({"a": "Yes"}) + answers({"a": "Other"}), "new"),
        (answers({"z": "One", **{f"t{at}": "Yes" for at in range(300)}}) + answers({"z": "Two"}), "new"),
        ([{"id": "a", "question": "Something else?", "answer": "Other"}], "new"),
    ],
)
def test_two_answers_in_one_batch_or_another_question_are_a_conflict(project, bring, rows, batch):
    both(bring)
    with pytest.raises(WorkbenchError, match="conflict"):
        bring(rows, batch=batch)
    assert project.list_traces().total == 5


def test_labels_and_verdicts_in_each_file_stay_with_its_answers(project, bring):
    options = {"label": "label", "judge": "j", "verdict": "says"}
    passes = dict.fromkeys("abc", "pass")
    bring(answers(BEFORE, label=passes, says=passes), batch="before", **options)
    flags = dict.fromkeys("abc", "fail")
    result = bring(answers(AFTER, label=passes | {"a": "fail"}, says=flags), batch="after", **options)
    assert set(said(project, "before", "verdict", judge="j").values()) == {"pass"}
    assert said(project, "after", "verdict", judge="j") == {
        "Never": "fail",
        "Always": "fail",
        "Maybe": "pass",
    }
    assert said(project, "after", "label", mode="tone") == {
        "Never": "fail",
        "Always": "pass",
        "Maybe": "pass",
    }
    assert any("opposite verdict" in note for note in result.notes)


@pytest.mark.parametrize("what", ["label", "verdict"])
def test_a_file_of_ids_is_for_the_batch_that_it_names(project, bring, what):
    both(bring)
    options = {"label": "mark"} if what == "label" else {"judge": "j", "verdict": "mark"}
    filters = {"mode": "tone"} if what == "label" else {"judge": "j"}
    with pytest.raises(WorkbenchError, match="several batches answer the task 'a'"):
        bring([{"id": "a", "mark": "fail"}], **options)
    bring([{"id": "a", "mark": "fail"}, {"id": "c", "mark": "pass"}], batch="after", **options)
    bring([{"id": "a", "mark": "pass"}], batch="before", **options)
    bring([{"id": "b", "mark": "pass"}, {"id": "b@after", "mark": "fail"}], **options)
    assert said(project, "before", what, **filters) == {"Yes": "pass", "No": "pass", "Maybe": "pass"}
    assert said(project, "after", what, **filters) == {"Never": "fail", "Always": "fail", "Maybe": "pass"}
    assert [batch.size for batch in project.list_batches()] == [3, 3]


def test_labels_with_answers_find_theirs_and_an_edited_one_is_a_conflict(project, bring):
    both(bring)
    bring(answers({"a": "Never", "b": "No"}, label={"a": "fail", "b": "pass"}), label="label")
    assert said(project, None, "label", mode="tone") == {"Never": "fail", "No": "pass"}
    with pytest.raises(WorkbenchError, match="conflict"):
        bring(answers({"a": "Edited"}, label={"a": "fail"}), label="label")


def test_an_audits_draws_come_back_under_their_own_ids(project, bring):
    first = {f"t{at}": "Yes" for at in range(30)}
    bring(answers(first, says=dict.fromkeys(first, "pass")), batch="before", judge="j", verdict="says")
    bring(answers(dict.fromkeys(first, "No")), batch="after")
    drawn = project.audit("j", "before", labels=10).ids
    bring([{"id": id_, "label": "pass"} for id_ in drawn], label="label")
    assert project.estimate("j", "before").headline == "audited"


def test_verdicts_with_answers_join_the_run_that_gave_them(project, bring):
    first = {f"t{at}": "Yes" for at in range(30)}
    second = dict.fromkeys(first, "No")
    bring(answers(first), batch="before")
    bring(answers(second), batch="after")
    assert bring(answers(second, says=dict.fromkeys(first, "fail")), judge="j", verdict="says").added == 0
    assert project.estimate("j", "after").tally.flagged == 30


def test_a_reworded_question_is_still_its_task(project, bring):
    bring(answers(BEFORE), batch="before")
    bring([row | {"question": f"Be brief. {row['question']}"} for row in answers(BEFORE)], batch="after")
    assert {trace.id for trace in project.list_traces("after")} == {"a@after", "b@after", "c@after"}


def test_a_file_with_stored_ids_means_them_whichever_batch_is_named(project, bring):
    both(bring)
    bring([{"id": "a", "label": "pass"}, {"id": "b@after", "label": "fail"}], label="label", batch="after")
    assert said(project, None, "label", mode="tone") == {"Yes": "pass", "Always": "fail"}
    assert [batch.size for batch in project.list_batches()] == [3, 3]


@pytest.mark.parametrize("batch", [None, "after"])
def test_a_stored_id_in_the_last_row_tells_what_the_first_rows_mean(project, bring, batch):
    first = {f"t{at}": "Yes" for at in range(101)}
    bring(answers(first), batch="before")
    bring(answers(dict.fromkeys(first, "No")), batch="after")
    rows = [*({"id": id_, "says": "pass"} for id_ in first), {"id": "t0@after", "says": "fail"}]
    bring(rows, judge="j", verdict="says", batch=batch)
    before, after = (project.estimate("j", name).tally for name in ("before", "after"))
    assert (before.passed, after.passed, after.flagged) == (101, 0, 1)
