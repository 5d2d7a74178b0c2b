"""The whole loop on 100 public runs of a retail agent, most of which end on a user turn or a tool result."""

import json
import re

import pytest

from tests.support.mock_model import MockModel
from workbench.formats.tables.rows import read_rows

MODE = "task failed"
TRANSFER = "transfer_to_human_agents"


@pytest.fixture
def runs(shared, cli):
    file = shared / "data/agentrx/tau_dataset_full.json"
    cli("mode", "add", MODE, "--definition", "The task is not done.", "--scope", "conversation")
    labels = ("--mode", MODE, "--label", "reward", "--pass-value", "1")
    assert cli("import", file, "--messages", "traj", *labels)["no_answer"] == 0
    cli("import", file, "--messages", "traj", "--batch", "runs")
    return [run["traj"] for run in json.loads(file.read_text(encoding="utf-8"))]


def calls_in(message):
    return [call["function"] for call in message.get("tool_calls") or ()]


@pytest.mark.parametrize("rule", ["--tool-called", "--keyword"])
def test_a_rule_finds_the_runs_that_transfer_to_a_human(runs, cli, rule, tmp_path):
    cli("judge", "add", "transfers", "--mode", MODE, rule, TRANSFER)
    assert cli("run", "transfers", "--on", "runs")["no_verdict"] == 0
    cli("export", "verdicts", "--out", tmp_path / "verdicts.jsonl")
    flagged = [
        row["judge_step"] for _, row in read_rows(tmp_path / "verdicts.jsonl") if row["verdict"] == "fail"
    ]
    expected = [
        number
        for run in runs
        for number, message in enumerate(run, 1)
        if any(call["name"] == TRANSFER for call in calls_in(message))
    ]
    assert len(flagged) == 7
    assert sorted(flagged) == sorted(expected)


def holds_every_step(prompt, run):
    steps = re.findall(
        r'<step number="(\d+)" role="\w+">(.*?)</step>', prompt.rpartition("<conversation>")[2], re.S
    )
    return len(steps) == len(run) and all(
        int(shown_number) == number
        and (message["content"] or "") in shown
        and all(f"{call['name']}({call['arguments']})" in shown for call in calls_in(message))
        for (shown_number, shown), (number, message) in zip(steps, enumerate(run, 1), strict=True)
    )


def test_a_model_sees_every_step_and_the_loop_runs_to_a_report(runs, cli, tmp_path):
    def fails_errors(call):
        return (
            "Verdict: Fail" if "\nError: " in call.prompt.rpartition("<conversation>")[2] else "Verdict: Pass"
        )

    cli("split", MODE)
    with MockModel(fails_errors) as model:
        cli("judge", "add", "j", "--mode", MODE, "--model", "openai:m", "--base-url", model.url)
        assert cli("run", "j")["no_verdict"] == 0
        cli("validate", "j")
        assert cli("run", "j", "--on", "runs")["no_verdict"] == 0
    assert len(model.calls) == 100
    for run in runs:
        assert any(
            holds_every_step(call.prompt, run) for call in model.calls if run[1]["content"] in call.prompt
        )
    cli("report", "j", "--batch", "runs", "--out", tmp_path / "report.html")
    assert "Failures caught" in (tmp_path / "report.html").read_text(encoding="utf-8")
