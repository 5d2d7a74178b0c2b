import asyncio
import logging
import threading
from collections import Counter
from dataclasses import replace

import pytest

from tests.support.browser import free_port
from tests.support.mock_model import MockModel, Raw, Says, base_url, error
from tests.support.runs import wait_until
from workbench.core.errors import WorkbenchError
from workbench.core.hashing import trace_key
from workbench.core.verdicts import Cause
from workbench.models import dispatcher
from workbench.models.calls import Endpoint, Request
from workbench.models.options import RunOptions
from workbench.reports import runs as run_words
from workbench.store.runs import replies
from workbench.workflows.runs import model_calls
from workbench.workflows.runs.plain_requests import ask, quote

PRICED = {"input_price": 1000.0, "output_price": 1000.0}


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(dispatcher, "FIRST_PAUSE_SECONDS", 0.001)


def requests(n):
    return [Request("Judge: ", f"trace {i}", about=(f"t{i}",)) for i in range(n)]


def test_replies_come_in_order_and_each_request_is_paid_once(project):
    asked = requests(150) * 2
    with MockModel(lambda call: call.prompt) as model:
        first, second = (ask(project, model.endpoint(), asked) for _ in range(2))
    assert [reply.text for reply in first.replies] == [request.prompt for request in asked]
    assert (first.paid, first.cached, second.paid, second.cached, len(model.calls)) == (150, 150, 0, 300, 150)
    assert second.replies == first.replies


def test_any_change_to_the_request_misses_the_cache(sqlite_project):
    (request,) = requests(1)
    with MockModel() as model:
        endpoint = model.endpoint()
        changes = [{}, {"model": "openai:other"}, {"temperature": 1}, {"max_tokens": 9}]
        for change in changes:
            assert ask(sqlite_project, replace(endpoint, **change), [request]).paid == 1
        for change in [{"prefix": "x"}, {"text": "x"}, {"schema": {"type": "object"}}, {"repeat": 1}]:
            assert ask(sqlite_project, endpoint, [replace(request, **change)]).paid == 1
        assert ask(sqlite_project, replace(endpoint, key_env="UNSET_KEY"), [request]).cached == 1


def test_errors_are_never_cached(sqlite_project):
    with MockModel(lambda _: error(500, "Down.")) as model:
        failed = ask(sqlite_project, model.endpoint(), requests(3))
        assert (failed.errors, failed.replies[0].cause, failed.replies[0].text) == (
            3,
            Cause.ERROR,
            "HTTP 500: Down.",
        )
        assert len(model.calls) == 3 * 5
        model.respond = lambda _: "Fine."
        assert ask(sqlite_project, model.endpoint(), requests(3)).paid == 3


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
@pytest.mark.parametrize(
    ("said", "cause"), [(error(401), "refused the API key"), (error(429, code="insufficient_quota"), "quota")]
)
def test_a_bad_key_or_spent_quota_costs_one_call(sqlite_project, provider, said, cause):
    with MockModel(lambda _: said) as model:
        answers = ask(sqlite_project, model.endpoint(provider), requests(300))
    assert cause in answers.stopped
    assert (len(model.calls), answers.errors) == (1, 300)


def test_a_server_that_is_down_or_fails_everything_stops_the_run(sqlite_project):
    assert (
        "Cannot reach"
        in ask(sqlite_project, Endpoint("openai:m", base_url(free_port())), requests(50)).stopped
    )
    with MockModel(lambda _: error(400, "Unknown field.")) as model:
        assert "in a row failed" in ask(sqlite_project, model.endpoint(), requests(1000)).stopped
    assert len(model.calls) <= 100 + 16


def test_a_call_that_hangs_is_given_up_and_tried_again(sqlite_project):
    with MockModel(lambda _: asyncio.sleep(3600) if len(model.calls) == 1 else "Fine.") as model:
        answers = ask(sqlite_project, model.endpoint(), requests(1), options=RunOptions(timeout=0.5))
    assert answers.replies[0].text == "Fine."


def test_concurrency_is_reached_and_never_passed(sqlite_project):
    async def wait_for_company(_):
        while len(model.calls) > 1 and model.most_in_flight < 120:
            await asyncio.sleep(0.02)
        return "Fine."

    with MockModel(wait_for_company) as model:
        ask(sqlite_project, model.endpoint(), requests(300), options=RunOptions(concurrency=120, timeout=20))
    assert model.most_in_flight == 120


def test_concurrency_backs_off_to_what_the_server_allows(sqlite_project):
    statuses = Counter()

    async def four_at_once(_):
        refused = model.in_flight > 4
        statuses[refused] += 1
        return error(429, retry_after_ms=5) if refused else await asyncio.sleep(0.02, "Fine.")

    with MockModel(four_at_once) as model:
        answers = ask(sqlite_project, model.endpoint(), requests(200), options=RunOptions(concurrency=32))
    assert answers.errors == 0
    assert statuses[True] < 150


def test_spending_never_passes_the_cap_and_a_higher_one_resumes(sqlite_project):
    with MockModel(lambda _: Says("Fine.", input_tokens=80)) as model:  # $0.10 a call
        endpoint = model.endpoint(max_tokens=20)
        capped = ask(sqlite_project, endpoint, requests(100), options=RunOptions(max_cost=5, **PRICED))
        assert "spending cap of $5.00" in capped.stopped
        assert 4.5 < capped.cost == pytest.approx(0.1 * len(model.calls))
        assert capped.cost <= 5
        rest = ask(sqlite_project, endpoint, requests(100), options=RunOptions(max_cost=50, **PRICED))
    assert (rest.stopped, len(model.calls)) == (None, 100)


def test_a_cap_holds_where_the_server_counts_no_tokens(sqlite_project):
    with MockModel(lambda _: Says("Fine.", extra={"usage": None})) as model:
        endpoint = model.endpoint(max_tokens=700)  # at most about $1.02 a call
        answers = ask(sqlite_project, endpoint, requests(100), options=RunOptions(max_cost=5, **PRICED))
    assert (answers.paid, answers.cost) == (4, None)


def test_replies_lost_on_the_way_count_against_the_cap(sqlite_project):
    with MockModel(lambda _: Raw(200, '{"choices": [', cut=True)) as model:
        endpoint = model.endpoint(max_tokens=700)
        answers = ask(sqlite_project, endpoint, requests(100), options=RunOptions(max_cost=5, **PRICED))
    assert (len(model.calls), "spending cap" in answers.stopped) == (4, True)


def test_an_unknown_price_is_unknown_and_cannot_be_capped(sqlite_project):
    with MockModel() as model:
        with pytest.raises(WorkbenchError, match="State its input and output prices"):
            ask(sqlite_project, model.endpoint(), requests(1), options=RunOptions(max_cost=1))
        assert not model.calls
        assert quote(sqlite_project, model.endpoint(), requests(1)).cost is None
        assert ask(sqlite_project, model.endpoint(), requests(1)).cost is None


def test_list_prices_allow_for_cached_input(sqlite_project):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 800}}
    with MockModel(lambda _: Says("Fine.", extra={"usage": usage})) as model:
        endpoint = model.endpoint(model="gpt-4o-mini")
        assert ask(sqlite_project, endpoint, requests(1)).cost == pytest.approx((30 + 60 + 60) / 1e6)
        ahead = quote(sqlite_project, endpoint, requests(3))
    assert ahead.calls == 2
    assert ahead.cost > 0


def test_retry_asks_again_only_where_there_was_no_verdict(project):
    with MockModel(lambda call: Says("Hm", "length" if call.prompt.endswith("0") else "stop")) as model:
        ask(project, model.endpoint(), requests(3))
        model.respond = lambda _: "Whole."
        assert ask(project, model.endpoint(), requests(3)).replies[0].cause is Cause.TRUNCATED
        assert ask(project, model.endpoint(), requests(3), options=RunOptions(retry=True)).paid == 1
        assert [reply.text for reply in ask(project, model.endpoint(), requests(2)).replies] == [
            "Whole.",
            "Hm",
        ]


def test_an_interrupted_run_keeps_the_replies_that_were_in_flight(sqlite_project):
    def interrupt(done, *_):
        if done >= 10:
            raise KeyboardInterrupt

    with MockModel(latency=0.02) as model:
        with pytest.raises(KeyboardInterrupt):
            ask(sqlite_project, model.endpoint(), requests(100), progress=interrupt)
        assert len(model.calls) < 100
        ask(sqlite_project, model.endpoint(), requests(100))
    assert len(model.calls) == 100


def test_a_hung_call_is_reported_and_does_not_hold_up_an_interruption(sqlite_project, monkeypatch):
    monkeypatch.setattr(run_words, "LONG_SILENCE_SECONDS", 0.3)
    monkeypatch.setattr(model_calls, "GRACE_SECONDS", 0.1)

    async def hang_after_three(call):
        if model.calls.index(call) >= 3:
            await asyncio.Event().wait()
        return "Yes."

    def interrupt(done, total, note):
        if done == 3 and "The model has sent nothing for" in note:
            raise KeyboardInterrupt

    with MockModel(hang_after_three) as model:
        options = RunOptions(timeout=3600)
        with pytest.raises(KeyboardInterrupt):
            ask(sqlite_project, model.endpoint(), requests(8), options=options, progress=interrupt)
        assert quote(sqlite_project, model.endpoint(), requests(8)).calls == 5


@pytest.mark.parametrize("status", [429, 500])
def test_failed_attempts_are_reported_at_once_and_are_no_progress(sqlite_project, status):
    seen = []
    with MockModel(lambda call: error(status, "Busy.", retry_after=0)) as model:
        ask(sqlite_project, model.endpoint(), requests(3), progress=lambda *report: seen.append(report))
    troubles = [note.splitlines()[1] for _, _, note in seen if "\n" in note]
    assert {done for done, _, _ in seen} == {0}
    assert troubles[0] == f"1 attempt failed. Last error: HTTP {status}: Busy."
    assert troubles[-1].startswith(f"{len(model.calls)} attempts failed.")


def test_no_slot_is_reused_while_another_writer_holds_up_the_commit(project):
    """Nor do the calls in flight time out meanwhile."""
    project.create()
    with MockModel(latency=0.01) as model:
        options = RunOptions(concurrency=4)
        run = threading.Thread(
            target=ask, args=(project, model.endpoint(), requests(60)), kwargs={"options": options}
        )
        run.start()
        wait_until(lambda: len(model.calls) > 5)
        with project.write() as db:
            stored = db.exec_driver_sql("SELECT count(*) FROM replies").scalar()
            run.join(0.5)
            assert len(model.calls) <= stored + 4
        run.join()
    assert len(model.calls) == 60


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
@pytest.mark.parametrize("status", [200, 400, 401, 413])
def test_a_key_that_the_server_echoes_reaches_no_store_or_log(
    sqlite_project, provider, status, monkeypatch, caplog
):
    key = "sk-made-up-0123456789"
    monkeypatch.setenv("JUDGE_KEY", key)
    caplog.set_level(logging.DEBUG)
    with MockModel(lambda _: error(status, f"Got {key}.") if status > 200 else f"Got {key}.") as model:
        answers = ask(sqlite_project, model.endpoint(provider, key_env="JUDGE_KEY"), requests(1))
    assert "Got [key]." in answers.replies[0].text
    assert key not in f"{answers} {caplog.text}"
    assert not any(key.encode() in file.read_bytes() for file in sqlite_project.folder.glob("*.db*"))


def test_forgetting_one_trace_of_a_pair_deletes_their_reply(project):
    pair, single = Request("", "pair", about=("a", "b")), Request("", "single", about=("b",))
    with MockModel() as model:
        ask(project, model.endpoint(), [pair, single])
        with project.write() as db:
            replies.forget(db, [trace_key("a")])
        assert [quote(project, model.endpoint(), [each]).calls for each in (pair, single)] == [1, 0]


def test_it_works_inside_a_running_event_loop_as_in_a_notebook(sqlite_project):
    async def cell():
        return ask(sqlite_project, model.endpoint(), requests(2))

    with MockModel() as model:
        assert asyncio.run(cell()).paid == 2


def test_anthropic_is_not_asked_for_probabilities(sqlite_project):
    with MockModel() as model, pytest.raises(WorkbenchError, match="no log-probabilities"):
        ask(sqlite_project, model.endpoint("anthropic"), [Request("", "x", labels=("A", "B"))])
    assert not model.calls
