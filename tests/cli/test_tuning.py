from typer.testing import CliRunner

from tests.support.mock_model import MockModel, error
from tests.support.tunable import JUDGE, MODE, add_model_judge, fill, needs_advice
from workbench.__main__ import app
from workbench.workflows.judges.editing import add_judge
from workbench.workflows.judges.tuning import tune


def test_tune_quotes_stops_and_resumes(project, cli):
    fill(project, dev=24)
    words = ("judge", "tune", JUDGE, "--max-calls", 48)
    with MockModel(lambda _: error(401, "Bad key")) as model:
        add_model_judge(project, model)
        assert cli(*words, "--dry-run")["calls"] == 48
        assert not model.calls
        assert "Bad key" in cli(*words, code=1)["stopped"]
        model.respond = needs_advice
        tuned = cli(*words)
    assert (tuned["improved"], tuned["version"], tuned["calls"]) == (True, 2, 48)
    assert tuned["check"]["gain"]["low"] > 0


def test_a_cancelled_search_says_how_to_go_on(project, monkeypatch):
    def press_ctrl_c(*_, **__):
        raise KeyboardInterrupt

    add_judge(fill(project, dev=24), JUDGE, MODE, "openai:any")
    monkeypatch.setattr(tune, "tune_judge", press_ctrl_c)
    result = CliRunner().invoke(app, ["judge", "tune", JUDGE, "--project", project.location])
    assert result.exit_code == 130
    assert "cancelled. The replies so far are kept" in result.stderr
