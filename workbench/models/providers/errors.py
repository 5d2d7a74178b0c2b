"""What a provider's error means for the call and for the run."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import orjson

from workbench.core.verdicts import Cause
from workbench.models.calls import Failure, Reply, RetryPolicy
from workbench.models.providers.access import Access

NO_LOGPROBS = (
    "The server gives no log-probabilities for this model. Use another, or judge by text. "
    "Some reasoning models give them at the reasoning effort none."
)
_LONGEST_COMPLAINT = 4000  # characters that are searched
_LONGEST_MESSAGE = 300  # characters that are shown
_FEWEST_OUTPUT_TOKENS = 16

_NO_CREDIT = re.compile(r"insufficient_quota|billing_\w+|credit balance|usage limits|spend_limit")
_BAD_KEY = re.compile(r"api.key.(not.valid|invalid)|(invalid|valid|incorrect).api.key")
_FILTERED = re.compile(r"content.filter|content.(management.)?policy|invalid_prompt|was flagged")
_TOO_LONG = re.compile(
    r"context.(length|size|window|limit)|(prompt|input) is too long|string_above_max_length"
    r"|exceeds the maximum number of tokens|maximum (model|prompt) length|model token limit"
    r"|reduce the length of the messages|too many (input )?tokens|range of input length|`inputs` tokens"
)
_NO_EFFORT = re.compile(
    r"reasoning.(effort|value)|output_config.effort|effort (parameter|level)"
    r"|think(ing)?.(value|level|budget|type|mode)\b|support thinking"
)
_NO_TEMPERATURE = re.compile(
    r"(unsupported|unknown|unrecognized|not support|n't support)( \w+){0,3}\W+temperature"
    r"|temperature\W+(is |does |may )?(not support|not allowed|unsupported|deprecated|only|extra inputs)"
)
_COUNTS_OUTPUT = re.compile(r"in the (completion|output)|output tokens|max_(completion_)?tokens")
_WINDOW = re.compile(r"(?:maximum context length is|context limit: \d+ \+ \d+ >) (\d+)")
_PROMPT_TOKENS = re.compile(r"(\d+) (?:in the messages|of text input|\+ \d+ >)|has (\d+) input tokens")


class ProviderError(Exception):
    """An error response, or an error inside a 200 response."""

    def __init__(self, status: int, body: str, headers: Mapping[str, str]) -> None:
        self.status = status
        self.retry_after = _retry_after(headers, body)
        message, codes = _message_and_codes(body)
        self.message = " ".join(message[:_LONGEST_COMPLAINT].split())
        self.complaint = f"{self.message} {codes}".lower()  # the text to search

    @property
    def rejects_request(self) -> bool:
        """Whether the fault may lie in a setting. Some servers answer a format that they lack with a 500."""
        return self.status in (400, 422) or (self.status >= 500 and "response_format" in self.complaint)

    @property
    def rejects_temperature(self) -> bool:
        """Whether the model takes no temperature. A value out of range, or the mere word, does not count."""
        return bool(_NO_TEMPERATURE.search(self.complaint))

    def output_tokens_that_fit(self, requested: int) -> int | None:
        """A smaller limit to try, where the prompt and `requested` tokens together overflow the window."""
        if not (_TOO_LONG.search(self.complaint) and _COUNTS_OUTPUT.search(self.complaint)):
            return None
        window, prompt = _WINDOW.search(self.complaint), _PROMPT_TOKENS.search(self.complaint)
        room = requested // 2  # recent versions of vLLM give only a lower bound for the prompt
        if window and prompt and int(window[1]) - int(prompt[1] or prompt[2]) < requested:
            room = int(window[1]) - int(prompt[1] or prompt[2])
        return room if room >= _FEWEST_OUTPUT_TOKENS else None


def raise_error_inside(data: Any) -> None:
    """Raise the error that a 200 response holds. OpenRouter sends its status before the model has begun."""
    error = data.get("error")
    if not error or data.get("choices"):
        return
    status = 502
    if isinstance(error, dict) and re.fullmatch(r"[45]\d\d", str(error.get("code"))):
        status = int(error["code"])
    raise ProviderError(status, orjson.dumps(data).decode(), {})


def meaning_of(error: ProviderError, settings: Mapping[str, Any], access: Access) -> Reply | Failure:
    """Classify an error. A prompt turned down for its content or length is a reply with no verdict."""
    status, complaint = error.status, error.complaint
    # The key is masked before the message is cut short, which could leave half of it.
    message = f"HTTP {status}: {access.mask_key(error.message)[:_LONGEST_MESSAGE]}"
    if status == 402 and error.retry_after is not None:  # OpenRouter, while calls in flight hold the credit
        return Failure(message, RetryPolicy.SLOW_DOWN, error.retry_after)
    if status == 402 or (status < 500 and _NO_CREDIT.search(complaint)):
        return Failure(f"The account's quota or credit is spent. {message}", RetryPolicy.STOP)
    if status == 429 and complaint.startswith("request too large"):  # more than a whole minute allows
        return Reply(message, "", Cause.TOO_LONG)
    if status == 429:
        return Failure(message, RetryPolicy.SLOW_DOWN, error.retry_after)
    if status in (400, 403) and _FILTERED.search(complaint):
        return Reply(message, "", Cause.FILTERED)
    if status in (400, 403, 422) and "logprobs" in settings and re.search("log.?prob", complaint):
        return Failure(f"{NO_LOGPROBS} {message}", RetryPolicy.STOP)
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(complaint)):
        return Failure(f"The server refused the API key. {access.key_advice} {message}", RetryPolicy.STOP)
    if status == 413 or (status in (400, 422) and _TOO_LONG.search(complaint)):
        return Reply(message, "", Cause.TOO_LONG)
    if error.rejects_request and "reasoning_effort" in settings and _NO_EFFORT.search(complaint):
        advice = "The model does not take this reasoning effort. Choose another, or leave it out."
        return Failure(f"{advice} {message}", RetryPolicy.STOP)
    if status in (404, 405) or status < 400:
        return Failure(f"Check the model's name and the base URL, {access.url}. {message}", RetryPolicy.STOP)
    if status in (408, 409) or (status >= 500 and not error.rejects_request):
        return Failure(message, RetryPolicy.RETRY, error.retry_after)
    return Failure(message, RetryPolicy.SKIP)


def _message_and_codes(body: str) -> tuple[str, str]:
    """An error's message for people, and its codes for programs. An unknown shape is all message."""
    try:
        data = orjson.loads(body)
        if isinstance(data, list):  # Gemini
            data = data[0]
        error = data.get("error") or data  # early versions of vLLM have no wrapper
        message = str(error["message"])
        codes = " ".join(str(error[name]) for name in ("code", "type", "param") if error.get(name))
        upstream = (error.get("metadata") or {}).get("raw")  # OpenRouter, which gives the cause only here
    except (ValueError, LookupError, TypeError, AttributeError):
        return body, ""
    if not upstream:
        return message, codes
    if not isinstance(upstream, str):
        upstream = orjson.dumps(upstream).decode()
    upstream_message, upstream_codes = _message_and_codes(upstream[:_LONGEST_COMPLAINT])
    return f"{message}: {upstream_message}", f"{codes} {upstream_codes}"


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    """The seconds that the server asks us to wait."""
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    delay = re.search(r'"retryDelay": ?"(\d+(\.\d+)?)s"', body)  # Gemini
    return float(delay[1]) if delay else None
