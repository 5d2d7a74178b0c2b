"""The public MTRAG files as they come."""

import json

import pytest

from workbench.formats.tables.rows import read_rows


@pytest.fixture
def mtrag(shared, cli):
    folder = shared / "data/mtrag"
    cli("mode", "add", "faithfulness", "--definition", "Says what the passages do not.")
    marks = (
        "--label",
        "faithfulness",
        "--pass-value",
        4,
        "--judge",
        "ragas",
        "--verdict",
        "rl_f",
        "--pass-from",
        0.8,
    )
    cli("import", folder / "reference_subset_with_human_evaluations.json", "--batch", "mtrag", *marks)
    return folder


def test_splitting_leaves_the_observed_rate_as_it_was_and_tasks_fields_slice_it(cli, mtrag):
    before = cli("estimate", "ragas", "--batch", "mtrag")["observed"]
    assert cli("split", "faithfulness")["test_groups"] < 20
    assert cli("estimate", "ragas", "--batch", "mtrag")["observed"] == before
    slices = cli("judge", "slice", "ragas", "--by", "Answerability")["slices"]
    assert slices[0]["value"] == "ANSWERABLE"


@pytest.mark.parametrize("source", ["file", "batch"])
def test_a_comparison_of_its_systems_makes_no_unsealed_copies(cli, mtrag, tmp_path, source):
    cli("split", "faithfulness")
    given = ("--batch", "mtrag") if source == "batch" else mtrag.glob("*evaluations.json")
    assert len(cli("compare", *given, "--model", "overlap", "--name", "c")["systems"]) == 3
    assert cli("export", "traces", "--out", tmp_path / "all.jsonl")["rows"] == 477
    assert cli("export", "verdicts", "--batch", "c: gpt-4o", "--out", tmp_path / "v.csv")["withheld"] > 40

    assert len(cli("delete", "mtrag")["kept_by"]) == 3
    assert cli("delete", "c: gpt-4o", "--yes")["kept"] == 159
    assert "gpt-4o" not in [system["name"] for system in cli("rank")["systems"]]


def test_ratings_on_several_criteria_are_never_averaged_together(cli, mtrag):
    command = ("score", "--recorded", mtrag / "labels.csv", "--value", "rl_f", "--scale", "0-1")
    command += ("--ratings", mtrag / "ratings.csv", "--rating-scale", "1-4")
    assert "--ratings-where criterion=faithfulness" in cli(*command, code=2)["error"]
    found = cli(*command, "--ratings-where", "criterion=faithfulness")["experts"]

    import pandas

    ratings = pandas.read_csv(mtrag / "ratings.csv").query("criterion == 'faithfulness'")
    means = ratings.groupby(["task_id", "model_id"]).rating.mean()
    scores = pandas.read_csv(mtrag / "labels.csv", index_col=["task_id", "model_id"]).rl_f
    assert found["pearson"]["value"] == pytest.approx(scores.corr(means))


def test_labels_from_the_wrong_column_are_pointed_out_and_can_be_withdrawn(cli, mtrag, project):
    wrong = cli("import", mtrag / "labels.csv", "--label", "completeness")
    assert any("named like the failure mode" in note for note in wrong["notes"])
    assert cli("withdraw", "faithfulness", "--labeller", *wrong["labellers"]) == {"withdrawn": 468}
    expected = json.loads((mtrag / "expected.json").read_text())["criteria"]["faithfulness"]["majority"]
    [status] = project.status().modes
    assert (status.passes, status.failures) == (expected["pass"], expected["fail"])


def test_a_table_with_a_row_for_each_criterion_says_how_to_choose_one(cli, mtrag):
    cli("mode", "add", "other", "--definition", "Wrong.")
    command = (
        "import",
        mtrag / "ratings.csv",
        "--mode",
        "other",
        "--label",
        "rating",
        "--label-pass-from",
        3,
    )
    assert "--where criterion=VALUE" in cli(*command, code=2)["error"]
    found = cli(*command, "--where", "criterion=naturalness")
    rows = [row for _, row in read_rows(mtrag / "ratings.csv") if row["criterion"] == "naturalness"]
    assert (found["labels"], found["failing_labels"]) == (
        len(rows),
        sum(int(row["rating"]) < 3 for row in rows),
    )
