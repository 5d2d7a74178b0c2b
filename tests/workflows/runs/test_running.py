from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.mock_model import FAILS, MockModel, Says, default_reply, error
from tests.support.projects import add_labels, add_traces, add_verdicts
from tests.support.runs import number_in, numbered, set_up, stored_outcomes, stored_results
from workbench.core.errors import WorkbenchError
from workbench.core.labels import Part
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, Verdict
from workbench.models import dispatcher
from workbench.models.options import RunOptions
from workbench.store.judges import seal
from workbench.store.labelling import modes
from workbench.workflows.judges.editing import add_judge
from workbench.workflows.judges.versions import current_version
from workbench.workflows.labelling.splitting import split
from workbench.workflows.runs.running import plan_run, run_judge, work_on_part
from workbench.workflows.runs.sealed_runs import run_sealed


@pytest.fixture
def model():
    with MockModel() as served:
        yield served


def counts(result):
    return result.judged, result.cached, result.no_verdict, result.errors


def label_and_split(project, n):
    add_labels(project, "refunds", {f"t{i}": "pass" if i % 5 else "fail" for i in range(n)})
    split(project, "refunds")


def test_a_second_run_makes_no_call_and_a_new_template_makes_them_all(project, model):
    model.respond = lambda call: Says(default_reply(call).replace("held", "\\u0000"), model="mock-2026")
    set_up(project, model.endpoint(), 20)
    first = run_judge(project, "judge", "prod")
    assert (counts(first), first.models, first.complete) == ((20, 0, 0, 0), ("mock-2026",), True)
    assert first.settings == {"max_tokens": 2048, "temperature": 0, "response_format": "json_schema"}
    assert stored_results(project, 20) == {
        f"t{i}": Verdict.PASS if i % 5 else Verdict.FAIL for i in range(20)
    }
    assert stored_outcomes(project, 1)["t0"].model == "mock-2026"
    assert (counts(run_judge(project, "judge", "prod")), len(model.calls)) == ((0, 20, 0, 0), 20)
    add_judge(project, "judge", template="{{ question }} {{ answer }} Pass or Fail?")
    assert counts(run_judge(project, "judge", "prod")) == (20, 0, 0, 0)


def test_errors_are_retried_by_the_next_run_and_other_no_verdicts_on_request(project, model):
    bad = {1: error(400, "Odd."), 2: "Who knows?", 3: Says("Verdict: Pass", "length")}
    model.respond = lambda call: bad.get(number_in(call)) or default_reply(call)
    set_up(project, model.endpoint(), 10)
    add_traces(project, "prod", [Trace("unanswered", "Hello?", None)])
    first = run_judge(project, "judge", "prod")
    assert (counts(first), first.complete, first.last_error) == ((10, 0, 4, 1), False, "HTTP 400: Odd.")
    bad.clear()
    assert counts(run_judge(project, "judge", "prod")) == (1, 10, 3, 0)
    assert run_judge(project, "judge", "prod", retry=True).causes == {Cause.NO_ANSWER: 1}
    assert len(model.calls) == 10 + 1 + 2


def test_traces_that_always_fail_cannot_hold_up_the_others(sqlite_project, model, monkeypatch):
    monkeypatch.setattr(dispatcher, "ERRORS_IN_A_ROW", 3)
    model.respond = lambda _: error(400, "Odd.")
    set_up(sqlite_project, model.endpoint(), 20)
    assert run_judge(sqlite_project, "judge", "prod", concurrency=1).remaining == 17
    cursed = set(map(number_in, model.calls))
    model.respond = lambda call: error(400, "Odd.") if number_in(call) in cursed else default_reply(call)
    assert counts(run_judge(sqlite_project, "judge", "prod", concurrency=1)) == (17, 0, 3, 3)


def test_two_runs_at_once_pay_once(project, model):
    model.latency = 0.01
    set_up(project, model.endpoint(), 60)
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: run_judge(project, "judge", "prod"), range(2)))
    assert (sorted(result.judged for result in results), len(model.calls)) == ([0, 60], 60)


def test_dev_is_judged_alone_and_test_only_through_validation(project, model):
    set_up(project, model.endpoint(), 60)
    with pytest.raises(WorkbenchError, match="no dev traces"):
        run_judge(project, "judge", "dev")
    label_and_split(project, 40)
    with pytest.raises(WorkbenchError, match="sealed"):
        run_judge(project, "judge", "test")
    dev = run_judge(project, "judge", "dev")
    test = run_sealed(work_on_part(project, current_version(project, "judge"), Part.TEST), RunOptions(), None)
    assert dev.judged + test.judged == len(model.calls) == 34
    assert run_judge(project, "judge", "prod").cached == 34
    assert len(stored_outcomes(project, 60)) == 60 - test.after.total
    with project.read() as db:
        assert not seal.log(db, modes.named(db, "refunds"))


def test_a_part_that_cannot_be_finished_raises(sqlite_project, model):
    model.respond = lambda _: error(401)
    version = set_up(sqlite_project, model.endpoint(), 40)
    label_and_split(sqlite_project, 40)
    with pytest.raises(WorkbenchError, match="refused the API key"):
        run_sealed(work_on_part(sqlite_project, version, Part.TEST), RunOptions(), None)


def test_a_model_does_not_judge_its_own_answers_unless_allowed(sqlite_project, model):
    set_up(sqlite_project, model.endpoint(), 1500)
    add_traces(sqlite_project, "prod", [Trace("own", "Q?", "A.", model="mock-judge-2026-01-01")])
    with pytest.raises(WorkbenchError, match="wrote some of these answers"):
        run_judge(sqlite_project, "judge", "prod")
    assert not model.calls
    add_traces(sqlite_project, "one", [Trace("own", "Q?", "A.", model="mock-judge-2026-01-01")])
    add_judge(sqlite_project, "judge", allow_self_judging=True)
    assert run_judge(sqlite_project, "judge", "one").judged == 1


def test_a_rule_judges_every_page_of_a_batch_once(project, model):
    set_up(project, model.endpoint(), 2500)
    add_judge(project, "judge", model="rule", keywords=[FAILS])
    assert counts(run_judge(project, "judge", "prod")) == (2500, 0, 0, 0)
    add_traces(project, "prod", numbered(1000, start=2500))
    assert counts(run_judge(project, "judge", "prod")) == (1000, 2500, 0, 0)
    assert list(stored_results(project, 3500).values()).count(Verdict.FAIL) == 700


def test_missing_recorded_verdicts_are_no_verdict_until_they_are_imported(project, model):
    set_up(project, model.endpoint(), 3)
    add_verdicts(project, "refunds", "gpt4", {"t0": "fail"})
    result = run_judge(project, "gpt4", "prod")
    assert (result.causes, result.complete) == ({Cause.NOT_RECORDED: 2}, True)
    add_verdicts(project, "refunds", "gpt4", {"t1": "pass"})
    assert run_judge(project, "gpt4", "prod").no_verdict == 1


@pytest.mark.parametrize("n", [50, 2500])
def test_the_estimate_makes_no_call_and_matches_the_bill_for_input(sqlite_project, model, n):
    prices = {"input_price": 1.0, "output_price": 0.0}
    set_up(sqlite_project, model.endpoint(), n)
    plan = plan_run(sqlite_project, "judge", "prod", **prices)
    assert (plan.to_judge, model.calls) == (n, [])
    add_traces(sqlite_project, "few", numbered(50))
    assert plan.cost == pytest.approx(
        run_judge(sqlite_project, "judge", "few", **prices).cost * n / 50, rel=0.03
    )
    rest = plan_run(sqlite_project, "judge", "prod", **prices)
    assert rest.cost == pytest.approx(run_judge(sqlite_project, "judge", "prod", **prices).cost, rel=0.005)
    assert rest.calls == n - 50 == len(model.calls) - 50


def test_a_quote_takes_the_length_of_a_reply_from_those_on_dev(sqlite_project, model):
    model.respond = lambda _: Says("Pass", extra={"usage": {"prompt_tokens": 90, "completion_tokens": 1500}})
    set_up(sqlite_project, model.endpoint(), 60)
    label_and_split(sqlite_project, 40)
    prices = {"input_price": 0, "output_price": 10}
    run_judge(sqlite_project, "judge", "dev")
    quoted = sqlite_project.plan_run("judge", "prod", **prices).cost
    assert quoted == pytest.approx(run_judge(sqlite_project, "judge", "prod", **prices).cost)
    assert quoted > 0
