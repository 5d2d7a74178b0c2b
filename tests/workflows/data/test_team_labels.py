"""Labels as teams keep them: their own words, lists of categories and wrong steps."""

import json

import pytest

from workbench import WorkbenchError

CHAT = [{"role": ("user", "assistant")[at % 2], "content": f"Turn {at}"} for at in range(8)]


@pytest.fixture
def load(project, tmp_path):
    """Import rows that are given as columns. Each is a conversation of eight steps."""
    for mode in ("Wrong refund", "tone", "Slow, or vague"):
        project.add_mode(mode, "It is so.")

    def load(columns, *, traces=True, **options):
        cells = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        rows = [
            {"id": str(at), **row, **({"messages": CHAT} if traces else {})} for at, row in enumerate(cells)
        ]
        (tmp_path / "rows.json").write_text(json.dumps(rows))
        return project.import_file(tmp_path / "rows.json", **options)

    return load


@pytest.fixture
def labels(project, tmp_path):
    def labels(mode="tone", column="label"):
        project.export("labels", tmp_path / "labels.jsonl", mode=mode)
        rows = map(json.loads, (tmp_path / "labels.jsonl").read_text().splitlines())
        return {int(row["id"]): row[column] for row in rows}

    return labels


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (["OK", "okay", "Not OK", "NOT_OK"], {}),
        (["OK", "ok", "Not OK", "nok"], {"pass_value": "OK"}),
        (["Good", "good", "Needs work", "needs  work"], {"pass_value": "Good"}),
        (["Great", "Fine", "Poor", "Poor"], {"pass_value": ["great", "fine"]}),
        (["Fine", "Fine", "Minor", "Major"], {"pass_value": "fine", "fail_value": ["minor", "major"]}),
        ([5, 4, 3, 1], {"pass_value": [4, 5]}),
        (["no", "no", "yes", "yes"], {"fail_value": "yes"}),
    ],
)
def test_a_teams_own_words(load, labels, values, options):
    load({"qa": values}, mode="tone", label="qa", **options)
    assert labels() == {0: "pass", 1: "pass", 2: "fail", 3: "fail"}


@pytest.mark.parametrize(
    ("values", "passing", "cause"),
    [
        (["great", "fine", "fine"], ["great", "fien"], "no row .* holds 'fien'"),
        (["pass", "pas"], "pass", "neither Pass nor Fail"),
        (["good", "unsure"], "good", "neither Pass nor Fail"),
        (["good", "bad", "meh"], "good", "neither Pass nor Fail"),
    ],
)
def test_a_stray_word_never_becomes_a_fail(load, values, passing, cause):
    with pytest.raises(WorkbenchError, match=cause):
        load({"qa": values}, mode="tone", label="qa", pass_value=passing)


def test_skipping_rows_never_drops_a_class_unseen(load, tmp_path):
    options = {"mode": "tone", "label": "qa", "skip_bad_rows": tmp_path / "bad.csv"}
    with pytest.raises(WorkbenchError, match=r"no row of 'qa' was read as Fail.*'Poor' in 2 rows"):
        load({"qa": ["Good", "Poor", "Poor"]}, **options)
    result = load({"qa": ["Good", "Poor", "Bad", "Poor"]}, **options)
    assert "In 'qa', the skipped rows hold 'Poor' in 2 rows." in result.notes


@pytest.mark.parametrize(
    "both",
    [
        ["TONE", "wrong_refund"],
        '["Tone", "Wrong refund"]',
        "tone, wrong refund",
        "Tone;Wrong-Refund;",
        "tone|wrongRefund",
    ],
)
def test_a_list_of_categories_labels_the_modes_that_the_file_names(load, labels, both):
    result = load({"problems": [both, "tone", "none", [], ""]}, categories="problems")
    assert labels() == {0: "fail", 1: "fail", 2: "pass", 3: "pass"}
    assert labels("Wrong refund") == {0: "fail", 1: "pass", 2: "pass", 3: "pass"}
    assert labels("Slow, or vague") == {}
    assert "'Wrong refund' (3 Pass, 1 Fail), 'tone' (2 Pass, 2 Fail)" in result.summary
    assert any("No row lists 'Slow, or vague'" in note for note in result.notes)
    assert "problems" not in result.withheld


def test_an_empty_cell_is_a_pass_only_if_the_user_says_so(load, labels):
    column = {"problems": ["slow, or vague, tone", "", "n/a"]}
    with pytest.raises(WorkbenchError, match=r"empty in 2 rows.*--empty"):
        load(column, categories="problems")
    load(column, categories="problems", empty="unlabelled")
    assert labels() == labels("Slow, or vague") == {0: "fail"}
    load(column, categories="problems", empty="pass")
    assert labels() == {0: "fail", 1: "pass", 2: "pass"}


def test_an_overall_label_says_which_empty_cells_pass(load, labels):
    load(
        {"qa": ["Not OK", "OK", "Not OK", ""], "problems": ["tone", "", "", ""]},
        label="qa",
        categories="problems",
    )
    assert labels() == {0: "fail", 1: "pass"}
    with pytest.raises(WorkbenchError, match="label is Pass, but it lists"):
        load({"qa": ["OK"], "problems": ["tone"]}, label="qa", categories="problems")


def test_an_unknown_category_is_refused_until_it_is_explained(load, labels, tmp_path):
    column = {"problems": ["tone", "rude", "typo"]}
    with pytest.raises(WorkbenchError, match=r"'rude' \(1 row\), 'typo' \(1 row\)"):
        load(column, categories="problems", mode="tone", skip_bad_rows=tmp_path / "bad.csv")
    load(column, categories="problems", category={"Rude": "tone", "typo": "none"})
    assert labels() == {0: "fail", 1: "fail", 2: "pass"}


def test_the_lowest_of_nested_steps_is_marked_on_the_labels_that_stand(load, labels):
    load({"reward": [0.0, 1.0, 0.0]}, mode="tone", label="reward", labeller="ann")
    failures = [[{"at": 6, "why": "Later."}, {"at": 2, "why": "First."}], [], [{"at": 4, "why": "Only."}]]
    options = {"mode": "tone", "step": "failures.at", "reason": "failures.why", "labeller": "ann"}
    assert load({"failures": failures}, traces=False, **options).steps == 2
    assert labels(column="step") == {0: 2, 1: None, 2: 4}
    assert labels(column="reason")[0] == "First."
    assert load({"failures": failures}, traces=False, **options).labels == 0
    with pytest.raises(WorkbenchError, match=r"another step.*\n.*--relabel"):
        load({"failures": [[{"at": 8, "why": ""}]]}, traces=False, **options)


def test_each_category_gets_its_own_step(load, labels):
    failures = [[{"at": 6, "kind": "tone"}, {"at": 2, "kind": "wrong refund"}, {"at": 4, "kind": "tone"}], []]
    load({"failures": failures}, categories="failures.kind", step="failures.at")
    assert labels(column="step") == {0: 4, 1: None}
    assert labels("Wrong refund", "step") == {0: 2, 1: None}


@pytest.mark.parametrize(
    ("label", "step", "cause"), [("fail", 9, "has 8 steps"), ("fail", 0, "from 1"), ("pass", 2, "not Fail")]
)
def test_a_step_that_cannot_be_is_refused(load, label, step, cause):
    with pytest.raises(WorkbenchError, match=cause):
        load({"qa": [label], "at": [step]}, mode="tone", label="qa", step="at")


def test_our_export_brings_its_steps_back(project, load, labels, tmp_path):
    load({"qa": ["fail", "pass"], "at": ["6; 4", ""]}, mode="tone", label="qa", step="at")
    project.export("labels", tmp_path / "ours.csv", mode="tone")
    project.withdraw_labels("tone", "qa")
    assert project.import_file(tmp_path / "ours.csv").steps == 1
    assert labels("tone", "step") == {0: 4, 1: None}


def test_a_prefix_keeps_two_runs_of_the_same_tasks_apart(project, tmp_path):
    for name in ("first", "second"):
        (tmp_path / f"{name}.csv").write_text(f"id,question,answer\n1,Q,{name}\n")
    project.import_file(tmp_path / "first.csv")
    with pytest.raises(WorkbenchError, match="--id-prefix"):
        project.import_file(tmp_path / "second.csv")
    assert project.import_file(tmp_path / "second.csv", id_prefix="second/").added == 1


def test_every_column_is_kept_or_reported(project, tmp_path):
    file = tmp_path / "log.csv"
    file.write_text(
        "question,answer,return_reason,human_rating,qa_notes,is_member\nQ,A,Too big,4,Curt.,yes\n"
    )
    result = project.import_file(file, keep=["is_member"])
    assert result.withheld.keys() == {"human_rating", "qa_notes"}
    assert all(name in " ".join(result.notes) for name in result.withheld)
    project.export("traces", tmp_path / "out.jsonl")
    kept = json.loads((tmp_path / "out.jsonl").read_text())["metadata"]
    assert kept == {"return_reason": "Too big", "is_member": "yes"}


def test_a_column_that_comes_with_labels_for_stored_traces_is_reported(load):
    load({"channel": ["web"]})
    result = load(
        {"qa": ["OK"], "channel": ["web"], "shift": ["night"]}, traces=False, mode="tone", label="qa"
    )
    assert list(result.withheld) == ["shift"]
