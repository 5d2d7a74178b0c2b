import pytest
from typer.testing import CliRunner

from tests.support.projects import add_labels
from tests.support.rates import JUDGE, MODE, add_batch, standard_example
from tests.support.releases import add_releases, validated
from workbench.__main__ import app
from workbench.formats.tables.rows import read_rows
from workbench.formats.writing import write_rows
from workbench.workflows.labelling.failure_modes import edit_mode


@pytest.fixture
def truth(project):
    return standard_example(project)


def test_estimate_plan_and_audit(cli, project, truth):
    assert cli("estimate", JUDGE, "--batch", "live")["corrected"]["value"] == pytest.approx(
        0.914634, abs=1e-6
    )
    plan = cli("plan", JUDGE, "--batch", "live", "--width", 0.07)
    assert plan["cheapest"] == plan["options"][0]["lever"] == "audit_labels"
    ids = cli("audit", JUDGE, "--batch", "live", "--width", 0.07)["ids"]
    assert len(ids) == plan["options"][0]["more"]
    add_labels(project, MODE, {id_: truth[id_] for id_ in ids})
    result = cli("estimate", JUDGE, "--batch", "live")
    assert (result["headline"], result["pass_rate"]) == ("audited", result["audited"])


def test_an_audit_of_a_difference(cli, project):
    validated(project)
    add_releases(project, broke=12, passing=88, reworded=False)
    sides = (JUDGE, "--batch", "after", "--baseline", "before")
    ids = cli("audit", *sides, "--labels", 100)["unlabelled_ids"]
    words = CliRunner().invoke(app, ["audit", *sides, "--project", project.location]).stdout
    assert "both answers of 12 changed pairs" in words
    add_labels(project, MODE, dict.fromkeys(ids, "pass"))
    result = cli("difference", *sides)
    assert (result["audited"], result["change"]["value"], result["audit"]["drawn"]) == (True, 0, 24)


def test_an_audit_labelled_in_a_file_counts_and_stays_out_of_test(cli, truth, tmp_path):
    sheet = tmp_path / "draws.csv"
    ids = cli("audit", JUDGE, "--batch", "live", "--labels", 80, "--out", sheet)["ids"]
    rows = [row for _, row in read_rows(sheet)]
    assert [row["id"] for row in rows] == ids
    assert not {"pass", "fail", "passed", "flagged"} & {cell for row in rows for cell in row.values()}
    write_rows(sheet, list(rows[0]), [row | {"label": truth[row["id"]]} for row in rows])
    cli("import", sheet, "--mode", MODE, "--label", "label")
    assert cli("estimate", JUDGE, "--batch", "live")["headline"] == "audited"
    assert cli("split", MODE)["test"] == {"pass": 50, "fail": 30}


@pytest.mark.parametrize(
    ("options", "failing"),
    [
        (("--min-tpr", 0.7, "--min-tnr", 0.8, "--batch", "live", "--min-pass-rate", 0.84), []),
        (("--min-tpr", 0.8), ["tpr"]),
        (("--min-tnr", 0.9), ["tnr"]),
        (("--batch", "live", "--min-pass-rate", 0.9), ["pass_rate"]),
        (("--batch", "worse", "--baseline", "live"), ["baseline"]),
        (("--batch", "live", "--baseline", "worse"), []),
    ],
)
def test_the_gate_goes_by_lower_bounds(cli, project, truth, options, failing):
    add_batch(project, "worse", (140, 10, 400, 50))
    found = cli("gate", JUDGE, *options, code=1 if failing else 0)
    assert [check["name"] for check in found["checks"] if not check["passed"]] == failing


def test_the_gate_fails_on_a_stale_validation_and_refuses_bad_limits(cli, project, truth):
    assert "fraction" in cli("gate", JUDGE, "--min-tpr", 80, code=2)["error"]
    assert "Name the batch" in cli("gate", JUDGE, "--min-pass-rate", 0.8, code=2)["error"]
    edit_mode(project, MODE, definition="Promises anything at all.")
    (reason,) = cli("gate", JUDGE, "--batch", "live", code=1)["reasons"]
    assert "stale" in reason


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (f"estimate {JUDGE} --batch live", "About 91.5% of the answers pass"),
        (f"audit {JUDGE} --batch live --labels 40", "waiting for 40 labels"),
        (f"audit {JUDGE} --batch live --decide 0.85", "not yet decided whether the pass rate is at least"),
        (f"plan {JUDGE} --batch live", "The cheapest way to a width of 5.0 points"),
        (f"trend {JUDGE}", "91.5% (85.0% to 100.0%), corrected"),
        (f"slices {JUDGE} --batch next --by system", "next by system"),
        (f"difference {JUDGE} --batch next --baseline live", "'next' is worse than 'live'"),
        ("overview", MODE),
    ],
)
def test_each_command_in_words_and_in_json(cli, project, truth, words, expected):
    add_batch(project, "next", (140, 10, 400, 50), lambda trace, _: trace._replace(model="assistant-1"))
    assert expected in CliRunner().invoke(app, [*words.split(), "--project", project.location]).stdout
    assert cli(*words.split())


def test_pools_weeks_and_releases(cli, project, truth):
    add_batch(
        project, "mon", (9, 1, 83, 7), lambda trace, _: trace._replace(time="2001-01-01T09:00:00+00:00")
    )
    assert cli("judge", "release", JUDGE)["validated"]
    assert cli("judge", "history", JUDGE)["releases"][0]["author"] == "owner"
    assert cli("estimate", JUDGE, "--batch", "live", "--batch", "mon")["size"] == 2100
    assert cli("estimate", JUDGE, "--until", "2001-01-07")["pooled"]["batches"] == ["mon"]
    assert cli("gate", JUDGE, "--until", "2001-01-07", "--min-pass-rate", 0.5)["passed"]
    assert cli("trend", JUDGE, "--by", "week")["batches"][0]["day"] == "2001-01-01"
