"""Both SDKs against the mock: what is sent, and what each kind of reply and error becomes."""

import shutil
import ssl
import subprocess
from contextlib import closing
from dataclasses import replace

import httpx2
import pytest

from tests.support.mock_model import MockModel, Raw, Says, chooses, error
from workbench.core.errors import WorkbenchError
from workbench.core.verdicts import Cause
from workbench.judges.kinds.model import VERDICT_SCHEMA
from workbench.models.calls import Endpoint, Request, RetryPolicy, cache_key
from workbench.models.options import RunOptions
from workbench.models.providers import open_backend
from workbench.models.providers.access import access_to, check_endpoint
from workbench.models.providers.openai_chat import Chat

both = pytest.mark.parametrize("provider", ["openai", "anthropic"])
PLAIN = Request("Definition. ", "Trace.")
STRUCTURED = replace(PLAIN, schema=VERDICT_SCHEMA)
BY_PROBABILITY = replace(PLAIN, labels=("Pass", "Fail"))
KEY = "sk-made-up-0123456789"


def attempt(endpoint, *requests):
    with closing(open_backend(endpoint, RunOptions())) as backend:
        results = [backend.submit([request]).result()[0] for request in requests or [PLAIN]]
    return results[-1]


def answer_to(said, provider="openai", request=PLAIN, **settings):
    with MockModel(lambda _: said) as model:
        return attempt(model.endpoint(provider, **settings), request)


@both
def test_a_reply_has_the_text_the_tokens_and_the_model_that_the_provider_named(provider):
    reply = answer_to(Says("Fine.", model="judge-2026-01-01", input_tokens=7), provider)
    assert (reply.text, reply.model, reply.cause) == ("Fine.", "judge-2026-01-01", None)
    assert (reply.input_tokens, reply.output_tokens) == (7, 20)


def test_each_api_is_asked_for_structured_output_in_its_own_way():
    with MockModel() as model:
        attempt(model.endpoint("openai"), STRUCTURED)
        attempt(model.endpoint("anthropic"), STRUCTURED)
    chat, messages = (call.body for call in model.calls)
    assert chat["response_format"]["json_schema"] == {
        "name": "judgement",
        "strict": True,
        "schema": VERDICT_SCHEMA,
    }
    assert messages["output_config"] == {"format": {"type": "json_schema", "schema": VERDICT_SCHEMA}}
    assert ["cache_control" in block for block in messages["messages"][0]["content"]] == [True, False]


@both
@pytest.mark.parametrize(
    ("said", "cause"),
    [
        (Says("Verdict: Pass", "length"), Cause.TRUNCATED),
        (Says("No.", "refusal"), Cause.REFUSED),
        (Says(None), Cause.UNPARSED),
        (error(400, "The response was filtered.", "content_filter"), Cause.FILTERED),
        (error(400, "This model's maximum context length is 8192; lower max_tokens."), Cause.TOO_LONG),
        (error(400, "prompt is too long: 250000 tokens > 200000 maximum"), Cause.TOO_LONG),
        (error(400, "This model's maximum prompt length is 131072 but the request has more"), Cause.TOO_LONG),
        (error(400, "Please reduce the length of the messages or completion."), Cause.TOO_LONG),
        (error(400, "Your request exceeded model token limit: 8192"), Cause.TOO_LONG),
        (error(422, "`inputs` tokens + `max_new_tokens` must be <= 4096."), Cause.TOO_LONG),
        (
            error(429, "Request too large for m on tokens per min (TPM): Limit 30, Requested 45"),
            Cause.TOO_LONG,
        ),
        (error(413, "Request too large."), Cause.TOO_LONG),
    ],
)
def test_replies_that_cannot_hold_a_verdict_say_why(provider, said, cause):
    assert answer_to(said, provider).cause is cause


def test_a_filtered_completion_has_no_verdict():
    assert answer_to(Says("Verdict: Pass", "content_filter")).cause is Cause.FILTERED


@both
@pytest.mark.parametrize(
    ("said", "remedy", "pause"),
    [
        (error(429, retry_after=3), RetryPolicy.SLOW_DOWN, 3),
        (error(429, retry_after=3, retry_after_ms=250), RetryPolicy.SLOW_DOWN, 0.25),
        (error(503, retry_after="Wed, 21 Oct 2015 07:28:00 GMT"), RetryPolicy.RETRY, 0),
        (error(408, retry_after="soon"), RetryPolicy.RETRY, None),
        (error(429, "You exceeded your quota.", "insufficient_quota"), RetryPolicy.STOP, None),
        (error(400, "Your credit balance is too low."), RetryPolicy.STOP, None),
        (error(400, "API key not valid. Please pass a valid API key."), RetryPolicy.STOP, None),
        (error(401), RetryPolicy.STOP, None),
        (error(404, "No such model."), RetryPolicy.STOP, None),
        (error(400, "Something about this prompt."), RetryPolicy.SKIP, None),
        (Raw(200, "<html>"), RetryPolicy.RETRY, None),
        (Raw(200, '{"error": {"message": "Upstream failed."}}'), RetryPolicy.RETRY, None),
        (Raw(200, '{"choices": [], "content": 3}'), RetryPolicy.RETRY, None),
        (Raw(200, '{"choices": [', cut=True), RetryPolicy.RETRY, None),
    ],
)
def test_failures_get_their_remedy(provider, said, remedy, pause):
    failure = answer_to(said, provider)
    assert (failure.retry_policy, failure.retry_after) == (remedy, pause)


def test_settings_that_a_reasoning_model_rejects_are_dropped_once_and_recorded():
    def fussy(call):
        if "max_tokens" in call.body:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if "temperature" in call.body:
            return error(400, "Unsupported value: 'temperature' does not support 0.")
        return error(400, "response_format is not supported.") if "response_format" in call.body else "Pass"

    with MockModel(fussy) as model:
        reply = attempt(model.endpoint(), STRUCTURED, STRUCTURED)
    assert reply.settings == {"max_completion_tokens": 2048}
    assert len(model.calls) == 4 + 1


def test_anthropic_models_without_structured_output_or_temperature_are_asked_plainly():
    def fussy(call):
        unknown = [name for name in ("output_config", "temperature") if name in call.body]
        return error(400, f"{unknown[0]}: Extra inputs are not permitted") if unknown else "Pass"

    with MockModel(fussy) as model:
        assert attempt(model.endpoint("anthropic"), STRUCTURED).settings == {"max_tokens": 2048}


def test_a_one_token_probability_call_may_end_at_the_token_limit():
    reply = answer_to(replace(chooses({"Pass": 0.6, "F": 0.3}), ending="length"), request=BY_PROBABILITY)
    assert reply.cause is None
    assert reply.probabilities == pytest.approx({"Pass": 0.6, "Fail": 0.3})


def test_a_critique_cut_off_at_a_label_has_no_probabilities():
    said = Says("It may Pass", "length", tokens=["It", " may", " Pass"])
    reply = answer_to(said, request=BY_PROBABILITY)
    assert (reply.cause, reply.probabilities) == (Cause.TRUNCATED, {})


@pytest.mark.parametrize("said", [Says("Pass"), error(400, "'logprobs' is not supported with this model.")])
def test_missing_log_probabilities_stop_the_run(said):
    failure = answer_to(said, request=BY_PROBABILITY)
    assert failure.retry_policy is RetryPolicy.STOP
    assert "log-probabilities" in failure.message


def test_a_server_that_lists_five_alternatives_is_asked_for_five():
    def five_at_most(call):
        too_many = call.body["top_logprobs"] > 5
        return error(400, "'top_logprobs' must be at most 5.") if too_many else chooses({"Pass": 1.0})

    with MockModel(five_at_most) as model:
        assert attempt(model.endpoint(), BY_PROBABILITY).settings["top_logprobs"] == 5


@pytest.mark.parametrize("kept", [1500, 752], ids=["to the window", "to half of it"])
@pytest.mark.parametrize(("tokens", "cause"), [(100, None), (1400, None), (1510, Cause.TOO_LONG)])
def test_a_prompt_that_ollama_cut_silently_has_no_verdict(kept, tokens, cause):
    def ollama(call):
        count = len(call.prompt) // 2
        return Says(
            "Pass", input_tokens=count if count <= 1500 else kept, extra={"system_fingerprint": "fp_ollama"}
        )

    with MockModel(ollama) as model:
        reply = attempt(model.endpoint(), Request("", "語彙" * 1450), Request("", "語彙" * tokens))
    assert reply.cause is cause


def test_any_server_that_read_fewer_tokens_than_there_are_words_gives_no_verdict():
    assert (
        answer_to(Says("Pass", input_tokens=2048), request=Request("", "word " * 3000)).cause
        is Cause.TOO_LONG
    )


@both
@pytest.mark.parametrize("key_env", [None, "GATEWAY_KEY"])
def test_another_host_gets_its_own_key_and_nothing_meant_for_the_provider(provider, key_env, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"{provider.upper()}_{name}", "private")
    custom = "X-Team: private\nauthorization: Bearer private\nx-api-key: private"
    monkeypatch.setenv(f"{provider.upper()}_CUSTOM_HEADERS", custom)
    monkeypatch.setenv("GATEWAY_KEY", f"{KEY}\n")
    with MockModel() as model, MockModel() as elsewhere:
        monkeypatch.setenv(f"{provider.upper()}_BASE_URL", elsewhere.url)
        assert attempt(model.endpoint(provider, key_env=key_env)).cause is None
    (call,) = model.calls
    assert "private" not in str(call)
    sent = call.headers.get("authorization") or call.headers.get("x-api-key")
    assert sent == (key_env and {"openai": f"Bearer {KEY}", "anthropic": KEY}[provider])


@both
def test_a_redirect_is_not_followed(provider):
    with MockModel() as elsewhere:
        assert (
            answer_to(Raw(307, headers={"location": elsewhere.url}), provider).retry_policy
            is RetryPolicy.STOP
        )
    assert not elsewhere.calls


def test_the_api_version_of_a_base_url_is_sent():
    with MockModel() as model:
        attempt(Endpoint("openai:deployment", f"{model.url}?api-version=2024-10-21"))
    assert model.calls[0].query == {"api-version": "2024-10-21"}


@pytest.mark.parametrize(
    ("endpoint", "advice"),
    [
        (Endpoint("openai:m", "http://127.0.0.1:1/v1", "OPENAI_API_KEY"), "only ever sent to"),
        (Endpoint("openai:m", "https://api.openai.com.invalid/v1", "OPENAI_API_KEY"), "only ever sent to"),
        (Endpoint("openai:m", None, "ANTHROPIC_API_KEY"), "only ever sent to"),
        (Endpoint("openai:m", None, KEY), "not the key"),
        (Endpoint("openai:m", f"http://me:{KEY}@127.0.0.1:1/v1"), "no password"),
        (Endpoint("openai:m", f"http://127.0.0.1:1/v1?key={KEY}"), "no password"),
        (Endpoint("openai:m", "localhost:8000"), "looks like"),
        (Endpoint("gpt-4o"), "openai:ID"),
        (Endpoint("openai:m", reasoning_effort="hard"), "must be one of"),
        (Endpoint("hf:m", reasoning_effort="low"), "takes no reasoning effort"),
    ],
)
def test_endpoints_that_would_expose_a_key_are_refused_without_repeating_it(endpoint, advice):
    with pytest.raises(WorkbenchError, match=advice) as refusal:
        check_endpoint(endpoint)
    assert KEY not in str(refusal.value)


@both
def test_the_default_key_is_for_the_providers_own_host_only(provider, monkeypatch):
    """Only works out where a call would go: none is made."""
    endpoint, prefix = Endpoint(f"{provider}:m"), provider.upper()
    monkeypatch.delenv(f"{prefix}_BASE_URL", raising=False)
    monkeypatch.delenv(f"{prefix}_API_KEY", raising=False)
    with pytest.raises(WorkbenchError, match=f"Set the environment variable {prefix}_API_KEY"):
        access_to(endpoint)
    monkeypatch.setenv(f"{prefix}_API_KEY", KEY)
    assert access_to(endpoint).key == KEY
    assert KEY not in repr(access_to(endpoint))
    monkeypatch.setenv(f"{prefix}_BASE_URL", "http://127.0.0.1:1")
    with pytest.raises(WorkbenchError, match=f"{prefix}_BASE_URL is set"):
        access_to(endpoint)


def test_openai_itself_is_asked_not_to_store_the_conversation():
    with MockModel() as model:
        endpoint = model.endpoint()
        settings = Chat(endpoint, replace(access_to(endpoint), is_official_host=True)).settings(PLAIN)
    assert settings == {"max_completion_tokens": 2048, "store": False, "temperature": 0}


@pytest.mark.parametrize(
    ("host", "header"), [("desk.openai.azure.com", KEY), ("azure.com.invalid", None)], ids=["Azure", "other"]
)
def test_only_azure_gets_the_key_in_its_own_header(host, header, monkeypatch):
    """No call is made: the request is taken where it would leave."""
    sent = []

    async def send(_client, request, **_):
        sent.append((str(request.url), request.headers.get("api-key")))
        return httpx2.Response(200, json={"choices": [{"message": {"content": "Pass"}}]}, request=request)

    monkeypatch.setattr("workbench.models.providers.sdk._LimitedClient.send", send)
    monkeypatch.setenv("AZURE_KEY", KEY)
    attempt(Endpoint("openai:deployment", f"https://{host}/openai/v1", "AZURE_KEY"))
    assert sent == [(f"https://{host}/openai/v1/chat/completions", header)]


def test_a_server_that_fails_on_a_schema_is_asked_without_one():
    def plain_only(call):
        return (
            error(500, "1 validation error: response_format.type")
            if "response_format" in call.body
            else "Pass"
        )

    with MockModel(plain_only) as model:
        assert attempt(model.endpoint(), STRUCTURED).text == "Pass"


def test_each_api_is_told_the_reasoning_effort_in_its_own_way():
    with MockModel() as model:
        attempt(model.endpoint("openai", reasoning_effort="low"))
        attempt(model.endpoint("anthropic", reasoning_effort="low"), STRUCTURED)
        attempt(model.endpoint("anthropic", reasoning_effort="none"))
    chat, messages, unthinking = (call.body for call in model.calls)
    assert chat["reasoning_effort"] == messages["output_config"]["effort"] == "low"
    assert "format" in messages["output_config"]
    assert "effort" not in messages
    assert unthinking["thinking"] == {"type": "disabled"}


def test_a_reasoning_effort_changes_the_key_of_a_reply_only_when_set():
    keys = [
        cache_key(Endpoint("openai:m", reasoning_effort=effort), PLAIN) for effort in (None, "low", "high")
    ]
    assert keys[0] == "b072fb799dca2c88d0f199b98bcf0b80"
    assert len(set(keys)) == 3


def test_openrouter_is_told_to_leave_a_long_prompt_whole():
    def settings(url):
        endpoint = Endpoint("openai:m", url)
        return Chat(endpoint, access_to(endpoint)).settings(PLAIN)  # nothing is sent

    assert settings("https://openrouter.ai/api/v1")["plugins"] == [
        {"id": "context-compression", "enabled": False}
    ]
    assert "plugins" not in settings("http://127.0.0.1/v1")


@both
def test_a_private_certificate_is_refused_until_the_environment_trusts_it(provider, tmp_path, monkeypatch):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout key -out certificate"
    names = "-subj /CN=model -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), *names.split()], cwd=tmp_path, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    with MockModel(lambda _: "Fine.", tls=tls) as model:
        plain = model.endpoint(provider)
        endpoint = replace(plain, base_url=plain.base_url.replace("http:", "https:"))
        assert "certificate verify failed" in attempt(endpoint).message
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate"))
        assert attempt(endpoint).text == "Fine."
