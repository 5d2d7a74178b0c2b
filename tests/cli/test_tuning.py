from tests.support.mock_model import MockModel, error
from tests.support.tunable import JUDGE, add_model_judge, fill, needs_advice


def test_tune_quotes_stops_and_resumes(project, cli):
    fill(project, dev=24)
    tune = ("judge", "tune", JUDGE, "--max-calls", 48)
    with MockModel(lambda _: error(401, "Bad key")) as model:
        add_model_judge(project, model)
        assert cli(*tune, "--dry-run")["calls"] == 48
        assert not model.calls
        assert "Bad key" in cli(*tune, code=1)["stopped"]
        model.respond = needs_advice
        tuned = cli(*tune)
    assert (tuned["improved"], tuned["version"], tuned["calls"]) == (True, 2, 48)
    assert tuned["check"]["gain"]["low"] > 0
