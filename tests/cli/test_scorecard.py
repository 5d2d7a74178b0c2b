from typer.testing import CliRunner

from tests.support.projects import add_labels
from tests.support.scorecards import standard_project
from workbench.__main__ import app
from workbench.workflows.admin.demo import DATA


def test_the_overview_from_bounds_to_an_audit(cli, project, tmp_path):
    truth = standard_project(project, size=300)
    latest = cli("overview")
    assert (latest["modes"][0]["mode"], latest["modes"][0]["latest"]["batch"]) == ("refunds", "live")
    assert latest["all_modes"]["basis"] == "bounds"
    for mode, ids in cli("overview", "--batch", "live", "--audit", 60)["unlabelled_ids"].items():
        add_labels(project, mode, {id_: truth[mode][id_] for id_ in ids})
    out = tmp_path / "card.html"
    audited = cli("overview", "--batch", "live", "--baseline", "labelled", "--out", out)
    assert (audited["all_modes"]["basis"], audited["all_modes"]["n"]) == ("audited", 60)
    assert f"About {audited['all_modes']['value']:.1%} of the traces are free of all 3" in out.read_text()
    assert "--batch" in cli("overview", "--audit", 60, code=2)["error"]


def test_run_takes_a_judge_or_all_of_them(cli, project):
    standard_project(project, size=30)
    for words in (["run"], ["run", "--all"], ["run", "tone judge", "--all", "--on", "live"]):
        assert "--all" in cli(*words, code=2)["error"]
    assert "no judge to run" in cli("run", "--all", "--on", "live", code=2)["error"]
    for mode in ("tone", "refunds"):
        project.add_judge(f"{mode} rule", mode, "rule:match", keywords=["live-1"])
    assert cli("run", "--all", "--on", "live", "--dry-run")["to_judge"] == 60
    shown = CliRunner().invoke(app, ["run", "--all", "--on", "live", "--project", project.location])
    assert (shown.exit_code, shown.stdout.count("30 judged")) == (0, 2)


def test_a_range_that_says_nothing_is_not_the_headline(cli, project, tmp_path):
    project.add_mode("refunds", "Promises money back.")
    project.import_file(DATA / "labelled.jsonl", label="refund_label")
    project.import_file(DATA / "production.jsonl")
    project.import_file(
        DATA / "judges/refund-flan-t5.jsonl", judge="flan", verdict="verdict", critique="reply"
    )
    project.split("refunds")
    project.validate("flan")
    project.add_mode("unmeasured", "Has no judge.")
    cli("overview", "--batch", "production", "--out", out := tmp_path / "card.md")
    assert "It is not known yet how many traces are free of both" in out.read_text()
    assert "0% to 100%" not in out.read_text()
