import pytest

from tests.support.mock_model import MockModel, Says, default_reply
from tests.support.projects import add_verdicts
from tests.support.runs import set_up
from workbench import WorkbenchError

PRICED = {"input_price": 1000.0, "output_price": 1000.0}


@pytest.fixture
def model(sqlite_project):
    with MockModel(lambda call: Says(default_reply(call), input_tokens=180)) as served:  # $0.20 a call
        set_up(sqlite_project, served.endpoint(), 20, max_tokens=20)
        sqlite_project.add_mode("tone", "The answer is curt.")
        sqlite_project.add_judge("tone judge", "tone", "openai:mock", base_url=served.url, max_tokens=20)
        yield served


def test_one_cap_holds_over_judges_that_would_each_stay_under_it(sqlite_project, model):
    capped = sqlite_project.run_judges("prod", max_cost=7, **PRICED)
    assert [run.complete for run in capped.runs] == [True, False]
    assert 4 < capped.cost == pytest.approx(0.2 * len(model.calls))
    assert (capped.cost <= 7, "spending cap of $7.00" in capped.problem) == (True, True)
    assert sqlite_project.plan_runs("prod").to_judge == 40 - len(model.calls)


def test_a_release_runs_and_not_its_draft_with_progress_over_all(sqlite_project, model):
    sqlite_project.release_judge("judge")
    sqlite_project.add_judge("judge", template="DRAFT {{ answer }} Pass or Fail?")
    add_verdicts(sqlite_project, "tone", "from a file", {"t0": "fail"})
    seen = []
    result = sqlite_project.run_judges("prod", progress=lambda done, total, note: seen.append((done, total)))
    assert [(run.judge, run.version) for run in result.runs] == [("judge", 1), ("tone judge", 1)]
    assert not any("DRAFT" in call.prompt for call in model.calls)
    assert (seen == sorted(seen), seen[-1], result.complete) == (True, (40, 40), True)


def test_cancelling_stops_the_later_judges_too(sqlite_project, model):
    def cancel(*_):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        sqlite_project.run_judges("prod", progress=cancel)
    assert not any("curt" in call.prompt for call in model.calls)


def test_a_judge_that_cannot_run_does_not_hold_up_the_others(sqlite_project, model, monkeypatch):
    monkeypatch.delenv("NO_SUCH_KEY", raising=False)
    sqlite_project.add_judge("judge", key_env="NO_SUCH_KEY")
    result = sqlite_project.run_judges("prod")
    assert (list(result.failed), result.complete, len(model.calls)) == (["judge"], False, 20)


def test_a_cap_that_cannot_be_kept_is_refused_before_any_call(sqlite_project, model):
    assert sqlite_project.plan_runs("prod").cost is None
    with pytest.raises(WorkbenchError, match="a spending cap cannot be kept"):
        sqlite_project.run_judges("prod", max_cost=1)
    assert not model.calls
