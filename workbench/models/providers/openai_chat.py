"""OpenAI's chat completions, and the servers that copy them."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import openai

from workbench.core.verdicts import Cause
from workbench.models.calls import Endpoint, Failure, Reply, Request, RetryPolicy
from workbench.models.providers.access import Access
from workbench.models.providers.hosted import Json, client_options, post
from workbench.models.providers.logprobs import label_probabilities

_ENDINGS = {"length": Cause.TRUNCATED, "model_length": Cause.TRUNCATED, "content_filter": Cause.FILTERED}
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
_NO_LOGPROBS = "The server gives no log-probabilities for this model. Use another, or judge by text."
_SMALLEST_WINDOW = 256  # tokens


class Chat:
    status_error: type[Any] = openai.APIStatusError
    connection_error: type[Exception] = openai.APIConnectionError

    def __init__(self, endpoint: Endpoint, access: Access) -> None:
        self.client = openai.AsyncOpenAI(**client_options(openai, access))
        self._model = endpoint.model_id
        self._url = f"{access.url.rstrip('/')}/chat/completions"
        foreign = (
            () if access.is_official_host else ("OpenAI-Organization", "OpenAI-Project", *access.withheld)
        )
        self._headers: Json = dict.fromkeys(foreign, openai.omit)
        self._headers["Authorization"] = f"Bearer {access.key}" if access.key else openai.omit
        if access.key and (urlsplit(access.url).hostname or "").endswith(".azure.com"):
            self._headers["api-key"] = access.key
        self._always: Json = {"max_tokens": endpoint.max_tokens}
        if access.is_official_host:
            self._always = {"max_completion_tokens": endpoint.max_tokens, "store": False}
        if endpoint.temperature is not None:
            self._always["temperature"] = endpoint.temperature
        if endpoint.reasoning_effort:
            self._always["reasoning_effort"] = endpoint.reasoning_effort
        self._structured = True
        self._alternatives = 20
        self._longest_whole = _SMALLEST_WINDOW  # the most prompt tokens that Ollama was seen to read in full

    def settings(self, request: Request) -> Json:
        settings = dict(self._always)
        if request.schema and self._structured:
            settings["response_format"] = "json_schema"
        if request.labels:
            settings |= {"logprobs": True, "top_logprobs": self._alternatives}
        return settings

    def drop_rejected_setting(self, settings: Json, complaint: str) -> None:
        if "max_completion_tokens" in complaint and "max_tokens" in self._always:
            self._always["max_completion_tokens"] = self._always.pop("max_tokens")
        elif "temperature" in complaint:
            self._always.pop("temperature", None)
        elif "response_format" in settings and re.search("response.format|schema|structured", complaint):
            self._structured = False
        elif "top_logprobs" in complaint:
            self._alternatives = 5

    async def call(self, request: Request, settings: Json) -> Reply | Failure:
        try:
            data = await self._complete(request.prompt, settings, request)
        except openai.BadRequestError as error:
            if request.labels and re.search(r"\blogprobs", error.message) and "top_log" not in error.message:
                return Failure(_NO_LOGPROBS, RetryPolicy.STOP)
            raise
        choice, usage = data["choices"][0], data.get("usage") or {}
        message = choice.get("message") or {}
        ending = str(choice.get("finish_reason")).partition(":")[0]  # some servers add a detail
        text = message.get("refusal") or message.get("content") or ""
        if isinstance(text, list):
            text = "".join(part["text"] for part in text if part["type"] == "text")
        cause = Cause.REFUSED if message.get("refusal") else _ENDINGS.get(ending)
        if ending in _BROKEN_OFF or not isinstance(text, str) or not (message or cause):
            return Failure("The server broke off its reply.", RetryPolicy.RETRY, may_be_billed=True)
        reply = Reply(
            text,
            str(data.get("model") or self._model),
            cause or (None if text else Cause.UNPARSED),
            input_tokens=int(usage.get("prompt_tokens") or 0),
            output_tokens=int(usage.get("completion_tokens") or 0),
            cached_tokens=int((usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0),
        )
        if await self._was_cut(request, reply.input_tokens, data.get("system_fingerprint") == "fp_ollama"):
            said = (
                f"The server read only {reply.input_tokens:,} tokens of the prompt. Raise its context length."
            )
            return replace(reply, text=said, cause=Cause.TOO_LONG)
        return _with_probabilities(reply, choice, request.labels) if request.labels else reply

    async def _complete(self, prompt: str, settings: Json, request: Request) -> Any:
        body = {"model": self._model, "messages": [{"role": "user", "content": prompt}], **settings}
        if "response_format" in settings:
            schema = {"name": "judgement", "strict": True, "schema": dict(request.schema or {})}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return await post(self.client, self._url, body, self._headers)

    async def _was_cut(self, request: Request, tokens_read: int, on_ollama: bool) -> bool:
        """Some servers drop what does not fit their window, and say nothing."""
        if not on_ollama:
            return tokens_read >= 1024 and tokens_read < len(request.prompt.split())  # no token spans words
        if tokens_read < _SMALLEST_WINDOW or len(request.prompt.encode()) < self._longest_whole:
            return False
        # A prompt that was read whole counts more tokens once it is made longer. One that was cut does not.
        longer = await self._complete(f"{request.prompt} 1 2", {"max_tokens": 1}, request)
        if longer["usage"]["prompt_tokens"] <= tokens_read:
            return True
        self._longest_whole = max(self._longest_whole, tokens_read)
        return False


def _with_probabilities(reply: Reply, choice: Json, labels: tuple[str, ...]) -> Reply | Failure:
    tokens = (choice.get("logprobs") or {}).get("content")
    # A call that leaves room for the label alone ends at the token limit by design.
    only_label = len(tokens or ()) == 1 or reply.text.strip() in labels
    if reply.cause and not (reply.cause is Cause.TRUNCATED and only_label):
        return reply
    if not tokens or not any(token.get("top_logprobs") for token in tokens):
        return Failure(_NO_LOGPROBS, RetryPolicy.STOP)
    probabilities = label_probabilities(tokens, labels)
    cause = None if probabilities else reply.cause or Cause.UNPARSED
    return replace(reply, cause=cause, probabilities=probabilities)
