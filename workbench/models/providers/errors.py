"""What an HTTP error from a provider means for the call and for the run."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

import orjson

from workbench.core.verdicts import Cause
from workbench.models.calls import Failure, Reply, RetryPolicy
from workbench.models.providers.access import Access

_NO_CREDIT = re.compile(r"insufficient_quota|billing_\w+|credit balance|usage limits|spend_limit", re.I)
_BAD_KEY = re.compile(r"api.key.(not.valid|invalid)|(invalid|valid|incorrect).api.key", re.I)
_FILTERED = re.compile(r"content_filter|content.(management.)?policy|invalid_prompt|was flagged", re.I)
_TOO_LONG = re.compile(
    r"context.(length|size|window|limit)|(prompt|input) is too long|string_above_max_length"
    r"|exceeds the maximum number of tokens|maximum model length",
    re.I,
)


def meaning_of(status: int, body: str, headers: Mapping[str, str], access: Access) -> Reply | Failure:
    """A prompt that the provider turns down for its content or length is a reply with no verdict."""
    said = f"HTTP {status}: {_message(body)}"
    if status == 402 or (status < 500 and _NO_CREDIT.search(body)):
        return Failure(f"The account's quota or credit is spent. {said}", RetryPolicy.STOP)
    if status == 429:
        return Failure(said, RetryPolicy.SLOW_DOWN, _retry_after(headers))
    if status in (400, 403) and _FILTERED.search(body):
        return Reply(said, "", Cause.FILTERED)
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(body)):
        return Failure(f"The server refused the API key. {access.key_advice} {said}", RetryPolicy.STOP)
    if status == 413 or (status in (400, 422) and _TOO_LONG.search(body)):
        return Reply(said, "", Cause.TOO_LONG)
    if status in (404, 405) or status < 400:
        return Failure(f"Check the model's name and the base URL, {access.url}. {said}", RetryPolicy.STOP)
    # Some servers answer a format that they lack with a 500.
    if status in (408, 409) or (status >= 500 and "response_format" not in body):
        return Failure(said, RetryPolicy.RETRY, _retry_after(headers))
    return Failure(said, RetryPolicy.SKIP)


def _message(body: str) -> str:
    with suppress(ValueError, LookupError, TypeError):
        body = str(orjson.loads(body)["error"]["message"])
    return " ".join(body[:2000].split())[:300]


def _retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
