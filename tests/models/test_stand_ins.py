"""Whole runs, through the SDKs, the dispatcher and the budget, against a stand-in for each provider."""

import json
import tracemalloc
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

import pytest

from tests.models import stand_ins
from tests.models.stand_ins import gemini_error, openrouter_error
from tests.support.mock_model import Endless, MockModel, Raw, Says, default_reply, error
from workbench.core.verdicts import Cause
from workbench.models import dispatcher
from workbench.models.budget import Budget, Cap
from workbench.models.calls import Endpoint, Request
from workbench.models.dispatcher import Dispatcher
from workbench.models.options import RunOptions
from workbench.models.providers import hosted, open_backend
from workbench.models.providers.access import access_to
from workbench.models.providers.sdk import MAX_REPLY_MB

SCHEMA = {"type": "object", "properties": {"verdict": {"type": "string"}}}
TRACE = "Yes, within thirty days of delivery. " * 40
LABELS = ("Pass", "Fail")
ONE_AT_A_TIME = RunOptions(concurrency=1)


@dataclass
class Run:
    replies: list
    calls: list
    stopped: str | None
    cost: float | None

    @property
    def causes(self):
        return [reply.cause for reply in self.replies]


def run(respond, model="openai:judge", texts=(TRACE,) * 3, labels=(), options=ONE_AT_A_TIME, **settings):
    with MockModel(respond) as server:
        endpoint = server.endpoint(*model.split(":", 1), **settings)
        with closing(open_backend(endpoint, options)) as backend:
            sender = Dispatcher(backend, Budget(endpoint, options, Cap(options.max_cost)))
            for index, text in enumerate(texts):
                sender.add(index, Request("Definition. ", text, None if labels else SCHEMA, labels))
            replies = {}
            while sender.busy:
                replies |= sender.step()
    return Run(
        [replies[index] for index in sorted(replies)], server.calls, sender.stopped, sender.budget.spent
    )


def first(*responses):
    """Gives these responses, and then verdicts."""
    rest = iter(responses)
    return lambda call: next(rest, None) or default_reply(call)


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(dispatcher, "FIRST_PAUSE_SECONDS", 0.001)


@pytest.fixture
def official_host(monkeypatch):
    """The stand-in is treated as the provider's own host."""
    monkeypatch.setattr(
        hosted, "access_to", lambda endpoint: replace(access_to(endpoint), is_official_host=True)
    )


def test_openai_cache_writes_are_billed_at_their_own_price():
    result = run(stand_ins.openai, "openai:gpt-6.2-sol")
    assert result.causes == [None] * 3
    assert result.cost == pytest.approx(3 * (4000 * 2.5 + 20 * 10) / 1e6)


def test_the_cap_allows_for_a_whole_prompt_written_to_the_cache():
    budget = Budget(Endpoint("openai:gpt-6.2-sol", max_tokens=1), RunOptions(), Cap(1))
    assert budget.hold(Request("", "x" * 100_000)) >= 100_000 * 2.5 / 1e6


@pytest.mark.usefixtures("official_host")
def test_openai_is_asked_to_cache_only_the_shared_start_of_a_prompt():
    body = run(stand_ins.openai, "openai:gpt-6-luna").calls[-1].body
    assert body["prompt_cache_options"] == {"mode": "explicit"}
    breakpoints = [part.get("prompt_cache_breakpoint") for part in body["messages"][0]["content"]]
    assert breakpoints == [{"mode": "explicit"}, None]
    assert "prompt_cache" not in str(run(stand_ins.openai, "openai:gpt-5.5").calls)


@pytest.mark.usefixtures("official_host")
def test_a_model_that_rejects_a_cache_breakpoint_is_asked_without_one():
    result = run(
        first(error(400, "prompt_cache_breakpoint is not supported on this model")), "openai:gpt-6-luna"
    )
    assert result.causes == [None] * 3
    assert "prompt_cache" not in str(result.calls[1:])


@pytest.mark.usefixtures("official_host")
def test_openai_gives_probabilities_only_without_reasoning():
    refused = run(stand_ins.openai, labels=LABELS, temperature=None)
    assert len(refused.calls) == 1
    assert "no log-probabilities" in refused.stopped
    assert "key" not in refused.stopped
    reply = run(stand_ins.openai, labels=LABELS, reasoning_effort="none").replies[-1]
    assert reply.probabilities == pytest.approx({"Pass": 0.9, "Fail": 0.1})
    assert (reply.settings["temperature"], reply.settings["reasoning_effort"]) == (0, "none")


@pytest.mark.parametrize(
    ("respond", "model"),
    [
        (stand_ins.openai, "openai:gpt-6-luna"),
        (stand_ins.anthropic, "anthropic:claude-haiku-4-5"),
        (stand_ins.ollama, "openai:llama3.2"),
    ],
)
def test_a_rejected_reasoning_effort_stops_the_run_and_is_never_dropped(respond, model):
    result = run(respond, model, reasoning_effort="minimal")
    assert result.causes == [Cause.ERROR]
    assert "does not take this reasoning effort" in result.stopped
    assert all("minimal" in str(call.body) for call in result.calls)


def test_azure_filters_prompts_and_replies():
    result = run(stand_ins.azure, texts=["violent", "provoking", TRACE])
    assert result.causes == [Cause.FILTERED, Cause.FILTERED, None]


def test_azure_is_asked_for_as_many_alternatives_as_it_lists():
    result = run(stand_ins.azure, labels=LABELS)
    assert [call.body["top_logprobs"] for call in result.calls] == [20, 5, 5, 5]
    assert result.causes == [None] * 3


def test_anthropic_thinking_is_not_read_and_its_cache_is_priced():
    result = run(stand_ins.anthropic, "anthropic:claude-haiku-5-5", reasoning_effort="low")
    assert [json.loads(reply.text)["verdict"] for reply in result.replies] == ["Pass"] * 3
    assert result.cost == pytest.approx(3 * (100 * 0.1 + 3000 * 0.01 + 900 * 0.125 + 30 * 0.5) / 1e6)
    assert len(result.calls) == 1 + 3


def test_anthropics_content_filter_gives_no_verdict():
    result = run(stand_ins.anthropic, "anthropic:claude-haiku-4-5", texts=["lyrics", TRACE])
    assert (result.causes, len(result.calls)) == ([Cause.FILTERED, None], 2)


def test_anthropic_is_asked_for_a_reply_that_fits_its_window():
    (reply,) = run(stand_ins.anthropic, "anthropic:claude-haiku-4-5", texts=["word" * 198_997]).replies
    assert (reply.cause, reply.settings["max_tokens"]) == (None, 1000)


def test_an_overloaded_anthropic_is_tried_again_without_what_it_rejected():
    respond = first(error(400, "`temperature` is deprecated for this model."), error(529, "Overloaded"))
    result = run(respond, "anthropic:judge")
    assert result.causes == [None] * 3
    assert ["temperature" in call.body for call in result.calls] == [True, False, False, False, False]


def test_a_temperature_out_of_range_is_reported_and_kept():
    result = run(stand_ins.anthropic, "anthropic:claude-haiku-4-5", temperature=1.5)
    assert {reply.text for reply in result.replies} == {"HTTP 400: temperature: range: 0..1"}
    assert {call.body["temperature"] for call in result.calls} == {1.5}


@pytest.mark.parametrize("model", ["openai:judge", "anthropic:judge"])
@pytest.mark.parametrize(
    "trace", ["What temperature for bread?", "That temperature is not supported.", "A schema."]
)
def test_an_error_that_quotes_a_trace_changes_no_setting(model, trace):
    def quoting(call):
        return error(400, f"Invalid input: {trace}") if trace in call.prompt else default_reply(call)

    result = run(quoting, model, texts=[TRACE, trace, TRACE])
    assert result.causes == [None, Cause.ERROR, None]
    assert result.calls[-1].body == result.calls[0].body


def test_geminis_thinking_is_billed_and_counts_against_the_cap():
    prices = RunOptions(input_price=0.3, output_price=2.5)
    assert run(stand_ins.gemini, texts=[TRACE] * 40, options=prices).cost == pytest.approx(0.1588)
    capped = run(stand_ins.gemini, texts=[TRACE] * 40, options=replace(prices, max_cost=0.02))
    assert 0 < len(capped.calls) * 0.1588 / 40 <= 0.02


@pytest.mark.parametrize(
    "respond", [stand_ins.gemini, lambda _: gemini_error(400, "Logprobs is not enabled")]
)
def test_gemini_refuses_log_probabilities_once(respond):
    result = run(respond, labels=LABELS)
    assert len(result.calls) == 1
    assert "no log-probabilities" in result.stopped


def test_geminis_retry_delay_is_honoured():
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "3600s"}]
    result = run(first(gemini_error(429, "Quota exceeded.", details=details)))
    assert result.stopped == "The provider asks for a pause of 60 minutes. HTTP 429: Quota exceeded."


def test_vllms_reasoning_and_stop_token_are_not_read_as_the_answer():
    result = run(stand_ins.vllm, labels=LABELS, max_tokens=500)
    assert [reply.probabilities for reply in result.replies] == [
        pytest.approx({"Pass": 0.9, "Fail": 0.1})
    ] * 3
    assert result.calls[-1].body["top_logprobs"] == 10


@pytest.mark.parametrize("overflow", stand_ins.VLLM_OVERFLOWS.values(), ids=stand_ins.VLLM_OVERFLOWS)
def test_vllm_is_asked_for_a_reply_that_fits_its_window_prompt_by_prompt(overflow):
    texts = ["word" * tokens for tokens in (1800, 2000, 3000, 300)]
    result = run(partial(stand_ins.vllm, overflow=overflow), texts=texts)
    assert result.causes == [None, Cause.TOO_LONG, Cause.TOO_LONG, None]
    assert result.replies[-1].settings["max_tokens"] >= 1024


@pytest.mark.parametrize("model", ["openai:qwen3", "openai:llama3.2"])
def test_ollama_loses_only_the_prompts_that_it_cut(model):
    result = run(stand_ins.ollama, model, texts=[TRACE, "word" * 5000, TRACE * 2])
    assert result.causes == [None, Cause.TOO_LONG, None]


def test_an_openrouter_error_inside_a_200_is_retried_and_uses_none_of_the_cap():
    limited = openrouter_error(200, 429, "rate-limited upstream")
    options = RunOptions(concurrency=1, input_price=1, output_price=5, max_cost=0.03)
    assert run(first(*[limited] * 6), options=options).causes == [None] * 3
    result = run(lambda _: limited, texts=[TRACE], options=options)
    assert result.replies[0].text == "HTTP 429: Provider returned error: rate-limited upstream"
    assert result.stopped is None


@pytest.mark.parametrize("status", [200, 400])
@pytest.mark.parametrize("encode", [str, lambda text: {"message": text}, lambda text: error(400, text).body])
def test_openrouters_upstream_cause_is_acted_on(status, encode):
    no_schema = openrouter_error(status, 400, encode("response_format json_schema is not supported"))
    too_long = openrouter_error(status, 400, encode("prompt is too long"))
    result = run(first(no_schema, Says("Pass"), too_long))
    assert result.causes == [None, Cause.TOO_LONG, None]
    assert "response_format" not in result.calls[-1].body


def test_openrouter_is_waited_for_only_while_calls_in_flight_hold_the_credit():
    assert run(first(error(402, "In-flight budget exceeded", retry_after=0))).causes == [None] * 3
    assert "credit is spent" in run(first(error(402, "Insufficient credits"))).stopped


def test_a_cap_that_lost_calls_used_up_names_their_cause():
    choice = {"finish_reason": "error", "error": {"code": 502, "message": "Provider disconnected"}}
    options = RunOptions(input_price=1, output_price=5, max_cost=0.03)
    result = run(lambda _: Raw(200, json.dumps({"choices": [choice]})), options=options)
    assert "spending cap" in result.stopped
    assert "Provider disconnected" in result.stopped


def test_llama_cpp_gives_probabilities_and_refuses_long_prompts():
    result = run(stand_ins.llama_cpp, texts=[TRACE, "word" * 5000], labels=LABELS)
    assert result.causes == [None, Cause.TOO_LONG]
    assert result.replies[0].probabilities == pytest.approx({"Pass": 0.9, "Fail": 0.1})
    assert len(result.calls) == 2


def test_llama_cpp_is_waited_for_while_it_loads():
    assert run(first(error(503, "Loading model", 503))).causes == [None] * 3


@pytest.mark.parametrize("model", ["openai:judge", "anthropic:judge"])
@pytest.mark.parametrize("body", [Endless(), Endless(500), Endless(429), Endless(compressed=True)], ids=str)
def test_an_endless_body_stops_the_run_at_the_limit(model, body):
    run(default_reply, model)  # imports the SDK
    tracemalloc.start()
    try:
        result = run(lambda _: body, model, options=RunOptions())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert f"limit of {MAX_REPLY_MB} MB" in result.stopped
    assert len(result.calls) == 1
    assert peak < 1.5 * MAX_REPLY_MB * 1e6
