import csv
import json
import re

import pytest


def by_name(result):
    return {system["name"]: system for system in result["systems"]}


@pytest.mark.parametrize("name", ["FuseChat-Llama-3.2-3B-Instruct", "gpt-3.5-turbo-1106", "claude-2"])
def test_published_alpaca_eval_figures(shared, cli, project, tmp_path, name):
    folder = shared / "data/alpaca_eval"
    expected = json.loads((folder / "expected.json").read_text())["models"][name]
    published, out = expected["published"], tmp_path / "out"
    system = by_name(cli("rank", folder / expected["file"], "--out", out))[name]
    assert 100 * system["win_rate"]["value"] == pytest.approx(published["win_rate"], abs=1e-8)
    assert 100 * system["standard_error"] == pytest.approx(published["standard_error"], abs=1e-8)
    with (out / "leaderboard.csv").open() as file:
        row = next(row for row in csv.DictReader(file) if row[""] == name)
    for column in (
        "win_rate",
        "standard_error",
        "n_wins",
        "n_wins_base",
        "n_draws",
        "n_total",
        "discrete_win_rate",
    ):
        assert float(row[column]) == pytest.approx(published[column], abs=1e-8)
    assert by_name(cli("rank", out / "annotations.json"))[name]["win_rate"] == system["win_rate"]
    assert not project.exists


def test_vicuna80(shared, cli):
    result = cli("rank", shared / "data/vicuna80/battles.csv")
    expected = json.loads((shared / "data/vicuna80/expected.json").read_text())
    assert list(by_name(result)) == list(expected["bradley_terry_ties_half"])
    for name, system in by_name(result).items():
        assert system["rating"]["value"] == pytest.approx(
            expected["bradley_terry_ties_half"][name]["elo_scale"], abs=0.05
        )
    position = result["position"]
    assert position | {"pairs": position["consistency"]["n"]} | expected["position"] == position | {
        "pairs": 2227
    }
    assert (round(position["consistency"]["value"], 3), result["no_verdict"]) == (0.614, 13)


def test_draws_and_missing_preferences(cli, tmp_path):
    rows = [
        {"instruction": str(at), "generator_2": "new", "preference": each}
        for at, each in enumerate([1, 1.9, 0, None])
    ]
    (tmp_path / "a.json").write_text(json.dumps(rows))
    new = by_name(cli("rank", tmp_path / "a.json"))["new"]
    assert new["win_rate"]["value"] == pytest.approx(0.4667, abs=5e-5)
    assert [new[count] for count in ("wins", "losses", "draws", "no_verdict")] == [1, 1, 1, 1]


def test_one_win_gives_win_rates_and_a_reason_and_names_stay_text(cli, tmp_path):
    (tmp_path / "a.csv").write_text("model_a,model_b,winner\n<b>x</b>,=1+1,a")
    winner, loser = cli("rank", tmp_path / "a.csv", "--out", tmp_path / "out")["systems"]
    assert (winner["win_rate"]["value"], loser["win_rate"]["value"]) == (1, 0)
    assert "'=1+1' never won" in winner["rating"]["undefined"]
    assert "<b>x" not in (tmp_path / "out/report.html").read_text()
    assert "\n'=1+1," in (tmp_path / "out/leaderboard.csv").read_text()


def test_the_report_shades_head_to_head_rates_by_who_leads(cli, tmp_path):
    (tmp_path / "a.csv").write_text("model_a,model_b,winner\nx,y,a\nx,y,a\nx,y,a\nx,y,b")
    cli("rank", tmp_path / "a.csv", "--out", report := tmp_path / "report.html")
    cells = re.findall(r"background: rgb\((.*?) / (.*?)\)\">(\d+%)", report.read_text())
    assert cells == [("15 140 125", "0.33", "75%"), ("217 119 6", "0.33", "25%")]


def test_with_a_baseline_every_win_rate_is_against_it(cli, tmp_path):
    rows = ["old,new,b"] * 3 + ["old,new,a", "old,bad,a", "old,bad,tie", "new,bad,a"]
    (file := tmp_path / "a.csv").write_text("\n".join(["model_a,model_b,winner", *rows]))
    systems = by_name(cli("rank", file, "--baseline", "old", "--out", tmp_path / "out"))
    rates = {name: (row["win_rate"]["value"], row["wins"], row["losses"]) for name, row in systems.items()}
    assert rates == {"new": (0.75, 3, 1), "old": (0.5, 0, 0), "bad": (0.25, 0, 1)}
    assert "\nold,50.0,0.0,0,0,0,0,50.0," in (tmp_path / "out/leaderboard.csv").read_text()
    assert "Win rate against old" in (tmp_path / "out/report.html").read_text()


def test_codes_are_refused_until_they_are_explained(cli, tmp_path):
    (file := tmp_path / "a.csv").write_text("model_a,model_b,preference\nx,y,1\nx,y,0\nx,y,0")
    assert "--winners" in cli("rank", file, code=2)["error"]
    y = by_name(cli("rank", file, "--winners", "1=A,0=B"))["y"]
    assert (y["wins"], y["losses"], y["draws"]) == (2, 1, 0)


def test_bad_input(cli, tmp_path):
    (file := tmp_path / "a.csv").write_text("question,answer\nQ,A")
    assert "model_a, model_b and winner" in cli("rank", file, code=2)["error"]
    assert "one of the files to read" in cli("rank", file, "--out", file, code=2)["error"]
    assert "no comparisons" in cli("rank", code=2)["error"]
    file.write_text("model_a,model_b,winner\nold,new,a\nOld,new,b")
    assert "differ only in case" in cli("rank", file, code=2)["error"]
