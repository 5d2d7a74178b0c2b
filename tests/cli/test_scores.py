import csv
import json

import pytest

from tests.support.mock_model import MockModel
from tests.support.tuning import MODE, fill
from workbench.formats.tables.rows import read_rows

PROBABILITIES = "data/llm_rubric/gpt-3.5-turbo-16k_real_evaluations_FIXED.tsv"
RATINGS = "data/llm_rubric/human_judges_real_convs_FIXED_ANON.tsv"


def overall_satisfaction(shared):
    files = ("--recorded", shared / PROBABILITIES, "--ratings", shared / RATINGS)
    return (*files, "--where", "criterion=Q0", "--rating", "Q0")


def figures(found):
    experts = [found["experts"][name]["value"] for name in ("rmse", "pearson", "spearman", "kendall")]
    return pytest.approx([*experts, found["mean"]["value"], found["experts"]["n"]], abs=1e-6)


def test_llm_rubric(cli, project, shared):
    expected = [0.918676, 0.177301, 0.086675, 0.065928, 3.282864, 223]
    assert figures(cli("score", *overall_satisfaction(shared))) == expected
    sampled = cli("score", *overall_satisfaction(shared), "--value", "sample_llm", "--scale", "1-4")
    assert figures(sampled) == [1.173321, 0.087664, 0.038656, 0.034353, 3.251121, 223]
    assert not project.exists
    cli("import", shared / "data/llm_rubric/dialogues.jsonl", "--batch", "real")
    kept = cli(
        "score", "gpt-3.5", "--batch", "real", "--by", "dialogue_version", *overall_satisfaction(shared)
    )
    assert figures(kept) == expected
    assert sum(each["scored"] for each in kept["categories"].values()) == 223


def test_vicuna80_position(cli, shared):
    counts = cli("probe", "--recorded", shared / "data/vicuna80/battles.csv")["position"]["counts"]
    names = ("consistent", "always_first", "always_second", "tie_in_one_order")
    assert [counts[name] for name in names] == [1367, 437, 19, 404]
    assert (round(counts["consistency"]["value"], 3), counts["consistency"]["n"]) == (0.614, 2227)


@pytest.mark.parametrize(("judge", "expected"), [("GPT-4", [374, 32, 13, 0]), ("ChatGPT", [244, 167, 3, 5])])
def test_llmbar_position(cli, shared, tmp_path, judge, expected):
    files = (shared / "data/llmbar").rglob(f"evaluators/{judge}/CoT/result.json")
    results = [row["results"][-1] for file in files for row in json.loads(file.read_text())]
    with (tmp_path / "matches.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["question_id", "model_a", "model_b", "winner"])
        for at, result in enumerate(results):
            for order, sides in (("swap = False", ("x1", "x2")), ("swap = True", ("x2", "x1"))):
                rows.writerow([at, *sides, result[order]["winner"] and f"x{result[order]['winner']}"])
    found = cli("probe", "--recorded", tmp_path / "matches.csv")["position"]
    shares = [found[name]["value"] for name in ("consistent", "favours_first", "favours_second", "failed")]
    assert shares == [count / 419 for count in expected]


def test_from_a_scorer_to_a_probed_and_validated_judge(cli, project, tmp_path):
    fill(project)
    (tmp_path / "examples.csv").write_text("question,answer,score\nIs it late?,No idea.,1\n")
    with MockModel(lambda call: "[[2]]" if "FAULTY" in call.prompt else "[[8.5]]") as model:
        where = ("--model", "openai:mock", "--base-url", model.url, "--examples", tmp_path / "examples.csv")
        cli("scorer", "add", "care", "--criteria", "Is it careful?", "--show", "history", *where)
        scored = cli("score", "care", "--batch", "labelled", "--by", "topic", "--out", tmp_path / "out.csv")
        cli("scorer", "threshold", "care", "--mode", MODE, "--pass-from", "8.5")
        assert cli("validate", "care")["failures_caught"] == 3
        assert cli("probe", "care", "--limit", "10")["verbosity"]["n"] == 10
    assert all("No idea." in call.prompt and "Hello from" in call.prompt for call in model.calls)
    assert (scored["scored"], scored["no_score"], [*scored["categories"]]) == (48, 0, ["billing", "delivery"])
    assert {row["score"] for _, row in read_rows(tmp_path / "out.csv")} == {"2.0", "8.5"}
    assert [each["name"] for each in cli("scorer", "list")["scorers"]] == ["care"]
    cli("report", "care", "--out", tmp_path / "report.md")
    assert "Padding an answer flips its verdict" in (tmp_path / "report.md").read_text()


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("id,p_1,p_2\na,0.5,0.5\na,0.1,0.9", (), "also in row 2"),
        ("id,p_1,p_2\na,-0.7,-0.7", (), "row 2"),
        ("id,p_1,p_2\na,0.9,0.9", (), "not probabilities"),
        ("id,p_1,p_2\na,0.5,0.5", ("--where", "id=b"), "no row with"),
        ("id,p_1,p_2\na,0.5,0.5", ("--scale", "1-3"), "no column 'p_3'"),
        ("id,mark\na,3", (), "--value"),
        ("id,mark\na,3", ("--value", "mark"), "takes a scale"),
        ("name,p_1,p_2\na,0.5,0.5", (), "no column 'id'"),
    ],
)
def test_a_bad_file_of_scores_is_refused(cli, tmp_path, table, options, message):
    (tmp_path / "scores.csv").write_text(table)
    assert message in cli("score", "--recorded", tmp_path / "scores.csv", *options, code=2)["error"]


def test_the_totals_under_a_table_of_scores_are_no_traces(cli, tmp_path):
    (tmp_path / "scores.csv").write_text(
        "id,topic,mark\nmean,x,1\na,y,２．０\nAverage:,,1.5\n,TOTAL,3\nStdev,,1\n"
    )
    found = cli("score", "--recorded", tmp_path / "scores.csv", "--value", "mark", "--scale", "1-5")
    assert (found["scored"], found["no_score"], found["mean"]["value"]) == (2, 0, 1.5)


def test_rows_that_only_look_like_totals_are_kept(cli, tmp_path):
    (tmp_path / "s.csv").write_text("criterion,id,mark\nclarity,a,2\noverall,a,4\noverall,max,1\n")
    options = ("--value", "mark", "--scale", "1-5", "--where", "criterion=overall")
    assert cli("score", "--recorded", tmp_path / "s.csv", *options)["mean"]["value"] == 2.5
