"""OpenAI's chat completions, and the servers that copy them."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import quote, urlsplit

import openai

from workbench.core.verdicts import Cause
from workbench.models.calls import Endpoint, Failure, Reply, Request, RetryPolicy
from workbench.models.providers.access import Access
from workbench.models.providers.errors import NO_LOGPROBS, ProviderError, raise_error_inside
from workbench.models.providers.logprobs import label_probabilities, tokens_of
from workbench.models.providers.sdk import Connection, Json, client_options, without

_CAUSE_BY_FINISH_REASON = {
    "length": Cause.TRUNCATED,
    "model_length": Cause.TOO_LONG,
    "content_filter": Cause.FILTERED,
}
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
_SMALLEST_WINDOW = 256  # tokens
_NO_SCHEMA = re.compile("response.format|schema|structured")
_MOST_ALTERNATIVES = re.compile(r"logprobs.*?(?:at most|or equal to|<=|max allowed:|0 and|\[0,) ?([1-9]\d*)")
# By default these models write each whole prompt to the cache, at a premium, and never find the shared start.
_NEEDS_CACHE_BREAKPOINT = re.compile(r"gpt-(5\.[6-9]|[6-9])")


class Chat:
    def __init__(self, endpoint: Endpoint, access: Access) -> None:
        headers: dict[str, str | None] = {"Authorization": access.key and f"Bearer {access.key}"}
        if not access.is_official_host:
            headers |= {"OpenAI-Organization": None, "OpenAI-Project": None}
        if (urlsplit(access.url).hostname or "").endswith(".azure.com"):
            headers["api-key"] = access.key
        client = openai.AsyncOpenAI(**client_options(openai, access))
        self.connection = Connection(openai, client, access, headers)
        self._endpoint = endpoint
        self._is_official_host = access.is_official_host
        self._url = access.url.rstrip("/")
        self._longest_whole = _SMALLEST_WINDOW  # the most prompt tokens that Ollama was seen to read in full

    def settings(self, request: Request) -> Json:
        endpoint = self._endpoint
        settings: Json = {"max_tokens": endpoint.max_tokens}
        if self._is_official_host:
            settings = {"max_completion_tokens": endpoint.max_tokens, "store": False}
            if _NEEDS_CACHE_BREAKPOINT.match(endpoint.model_id):
                settings["prompt_cache_options"] = "explicit"
        if urlsplit(self._url).hostname == "openrouter.ai":  # for small models it cuts a prompt's middle out
            settings["plugins"] = [{"id": "context-compression", "enabled": False}]
        if endpoint.temperature is not None:
            settings["temperature"] = endpoint.temperature
        if endpoint.reasoning_effort:
            settings["reasoning_effort"] = endpoint.reasoning_effort
        if request.schema:
            settings["response_format"] = "json_schema"
        if request.labels:
            settings |= {"logprobs": True, "top_logprobs": 20}
        return settings

    def drop_rejected_setting(self, settings: Json, error: ProviderError) -> Json:
        complaint = error.complaint
        if "max_tokens" in settings and "max_completion_tokens" in complaint:
            return {"max_completion_tokens": settings["max_tokens"]} | without(settings, "max_tokens")
        if "temperature" in settings and error.rejects_temperature:
            return without(settings, "temperature")
        if "response_format" in settings and _NO_SCHEMA.search(complaint):
            return without(settings, "response_format")
        if "prompt_cache" in complaint:
            return without(settings, "prompt_cache_options")
        most_alternatives = _MOST_ALTERNATIVES.search(complaint)
        if most_alternatives and int(most_alternatives[1]) < settings.get("top_logprobs", 0):
            return settings | {"top_logprobs": int(most_alternatives[1])}
        if "top_logprobs" in complaint and not re.search(r"\blogprobs", complaint) and "logprobs" in settings:
            return settings | {"top_logprobs": min(5, settings["top_logprobs"])}
        return settings

    async def call(self, request: Request, settings: Json) -> Reply | Failure:
        data = await self._complete(request, settings)
        choice = data["choices"][0]
        message = choice.get("message") or {}
        finish_reason = str(choice.get("finish_reason")).partition(":")[0]  # some servers add a detail
        text = message.get("refusal") or message.get("content") or ""
        if isinstance(text, list):
            text = "".join(part["text"] for part in text if part["type"] == "text")
        cause = Cause.REFUSED if message.get("refusal") else _CAUSE_BY_FINISH_REASON.get(finish_reason)
        if finish_reason in _BROKEN_OFF or not isinstance(text, str) or not (message or cause):
            detail = (choice.get("error") or data.get("error") or {}).get("message", "")
            return Failure(
                f"The server broke off its reply. {detail}".strip(), RetryPolicy.RETRY, may_be_billed=True
            )
        if not text:
            cause = cause or Cause.UNPARSED
        model = str(data.get("model") or self._endpoint.model_id)
        reply = Reply(text, model, cause, **_token_counts(data.get("usage") or {}))
        if await self._was_cut(request, reply.input_tokens, data.get("system_fingerprint") == "fp_ollama"):
            reason = (
                f"The server read only {reply.input_tokens:,} tokens of the prompt. Raise its context length."
            )
            return replace(reply, text=reason, cause=Cause.TOO_LONG)
        if request.labels:
            return _with_probabilities(reply, choice, request.labels)
        return reply

    async def shutdown_date(self) -> Any:
        model_id = self._endpoint.model_id
        try:
            model = await self.connection.get(f"{self._url}/models/{quote(model_id, safe='')}")
        except openai.NotFoundError:  # many gateways have only the list
            models = (await self.connection.get(f"{self._url}/models"))["data"]
            model = {listed["id"]: listed for listed in models}.get(model_id, {})
        return model.get("shutdown_date")

    async def _complete(self, request: Request, settings: Json) -> Any:
        message: Json = {"role": "user", "content": request.prompt}
        body = {"model": self._endpoint.model_id, "messages": [message], **settings}
        if "response_format" in settings:
            schema = {"name": "judgement", "strict": True, "schema": dict(request.schema or {})}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if "prompt_cache_options" in settings:
            body["prompt_cache_options"] = {"mode": "explicit"}
            if request.prefix and request.text:
                prefix = {
                    "type": "text",
                    "text": request.prefix,
                    "prompt_cache_breakpoint": {"mode": "explicit"},
                }
                message["content"] = [prefix, {"type": "text", "text": request.text}]
        data = await self.connection.post(f"{self._url}/chat/completions", body)
        raise_error_inside(data)
        return data

    async def _was_cut(self, request: Request, tokens_read: int, on_ollama: bool) -> bool:
        """Whether the server dropped what did not fit its window, which some do without a word."""
        if not on_ollama:
            return tokens_read >= 1024 and tokens_read < len(request.prompt.split())  # no token spans words
        if tokens_read < _SMALLEST_WINDOW or len(request.prompt.encode()) < self._longest_whole:
            return False
        # A prompt that was read whole counts more tokens once it is made longer. One that was cut does not.
        longer = await self._count_tokens(f"{request.prompt} 1 2")
        if longer <= tokens_read and request.schema:
            # With a schema, Ollama lets a model think first, and then counts the thinking as prompt.
            tokens_read = await self._count_tokens(request.prompt)
        if longer <= tokens_read:
            return True
        self._longest_whole = max(self._longest_whole, tokens_read)
        return False

    async def _count_tokens(self, prompt: str) -> int:
        data = await self._complete(Request("", prompt), {"max_tokens": 1})
        return int(data["usage"]["prompt_tokens"])


def _token_counts(usage: Json) -> Json:
    """Reply's token fields. Gemini bills thinking as output, and counts it only in the total."""
    input_tokens = int(usage.get("prompt_tokens") or 0)
    beyond_input = int(usage.get("total_tokens") or 0) - input_tokens
    details = usage.get("prompt_tokens_details") or {}
    return {
        "input_tokens": input_tokens,
        "output_tokens": max(int(usage.get("completion_tokens") or 0), beyond_input),
        "cached_tokens": int(details.get("cached_tokens") or 0),
        "cache_write_tokens": int(details.get("cache_write_tokens") or 0),
    }


def _with_probabilities(reply: Reply, choice: Json, labels: tuple[str, ...]) -> Reply | Failure:
    tokens = (choice.get("logprobs") or {}).get("content")
    # A call that leaves room for the label alone ends at the token limit by design.
    only_label = len(tokens or ()) == 1 or reply.text.strip() in labels
    if reply.cause and not (reply.cause is Cause.TRUNCATED and only_label):
        return reply
    if not tokens or not any(token.get("top_logprobs") for token in tokens):
        return Failure(NO_LOGPROBS, RetryPolicy.STOP)
    probabilities = label_probabilities(tokens_of(reply.text, tokens), labels)
    if not probabilities:
        return replace(reply, cause=reply.cause or Cause.UNPARSED)
    return replace(reply, cause=None, probabilities=probabilities)
