import pytest
from typer.testing import CliRunner

from tests.support.rates import JUDGE
from tests.support.releases import add_releases, validated
from workbench.__main__ import app

BATCHES = (JUDGE, "--batch", "after", "--baseline", "before")


@pytest.fixture(autouse=True)
def releases(project):
    validated(project)
    add_releases(project, broke=12, fixed=1, passing=73, failing=14)


def test_the_difference_lists_tasks_in_words_and_in_json_when_asked(cli, project):
    counts = cli("difference", *BATCHES)
    assert (counts["paired"], counts["broke"], counts["fixed"], counts["listed"]) == (True, 12, 1, [])
    broke, fixed = cli("difference", *BATCHES, "--show", 2)["listed"]
    assert (len(broke["tasks"]), broke["total"], fixed["tasks"][0]["id"]) == (2, 12, "t12")
    text = CliRunner().invoke(app, ["difference", *BATCHES, "--project", project.location]).stdout
    assert "would fail the gate" in text
    assert "Showing 5 of 12 tasks" in text
    assert any("task 12 from before" in line and "task 12 from after" in line for line in text.splitlines())


def test_a_failed_gate_writes_its_summary(cli, tmp_path):
    cli("gate", *BATCHES, "--max-drop", 0.2, "--out", tmp_path / "gate.md", code=1)
    assert "## Tasks that broke" in (tmp_path / "gate.md").read_text()
    assert "missing" in cli("gate", *BATCHES, "--out", tmp_path / "missing" / "gate.md", code=2)["error"]
