"""Sends JSON through either official SDK, and limits the size of what comes back."""

import os
import ssl
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import httpx2
import orjson

from workbench.models.providers.access import Access

Json = dict[str, Any]
MAX_REPLY_MB = 32  # 2,048 tokens with 20 alternatives each come to about a third of this
_TIMEOUT = httpx2.Timeout(None, connect=10)  # the caller limits the time of a whole attempt
_parse_url = lru_cache(httpx2.URL)


class ReplyTooLarge(Exception):
    """A response body passed MAX_REPLY_MB, after decompression."""


class _LimitedClient(httpx2.AsyncClient):
    """The part of an SDK's HTTP client that we replace."""

    def build_request(self, method: str, url: httpx2.URL | str, **parts: Any) -> httpx2.Request:
        """Build the request as the SDK gives it. Merging in the client's defaults costs more than sending."""
        return httpx2.Request(
            method,
            _parse_url(url),
            params=parts.get("params"),
            headers=parts.get("headers"),
            content=parts.get("content"),
            extensions={"timeout": _TIMEOUT.as_dict()},
        )

    async def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        """Read the body up to the limit, whatever the status. A redirect would carry the key off."""
        response = await super().send(request, stream=True, follow_redirects=False)
        body = bytearray()
        try:
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > MAX_REPLY_MB * 1_000_000:
                    body.clear()  # the traceback keeps this frame alive
                    raise ReplyTooLarge
        finally:
            await response.aclose()
        response._content = bytes(body)  # as `aread` does, which has no limit
        return response


def without(settings: Json, name: str) -> Json:
    return {key: value for key, value in settings.items() if key != name}


def client_options(sdk: Any, access: Access) -> Json:
    """The arguments for the client of `sdk`, which is the module `openai` or `anthropic`."""
    http_client = type("HttpClient", (_LimitedClient, sdk.DefaultAioHttpClient), {})
    limits = httpx2.Limits(max_connections=0, keepalive_expiry=5)  # 0 is no limit: the dispatcher sets that
    certificates = _certificates(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
    return {
        "api_key": access.key or "unused",  # with none, the SDK would look for the default key
        "base_url": access.url,
        "http_client": http_client(limits=limits, verify=certificates),
    }


@lru_cache(maxsize=1)
def _certificates(*_where_from: str | None) -> ssl.SSLContext:
    """Load the trusted certificates once, since that costs as much as fifty calls."""
    return httpx2.create_ssl_context()


class Connection:
    """Calls an SDK's client below its typed layer, whose checks of each request cost more than the call."""

    def __init__(self, sdk: Any, client: Any, access: Access, headers: Mapping[str, str | None]) -> None:
        """`headers` replace the SDK's. None leaves one out."""
        self.status_error: type[Any] = sdk.APIStatusError
        self.connection_error: type[Exception] = sdk.APIConnectionError
        self._client = client
        # These describe this machine to the provider, and handling them is a good part of a call's CPU time.
        telemetry = [name for name in client.default_headers if name.lower().startswith("x-stainless")]
        sent = dict.fromkeys([*telemetry, "x-stainless-retry-count", *access.withheld_headers], sdk.omit)
        sent |= {name: value or sdk.omit for name, value in headers.items()}
        sent["Accept-Encoding"] = "gzip"
        self._options = {"headers": sent, "params": access.query, "max_retries": 0, "timeout": _TIMEOUT}

    async def post(self, url: str, body: Json) -> Any:
        content = orjson.dumps(body)
        response = await self._client.post(
            url, cast_to=httpx2.Response, content=content, options=self._options
        )
        return orjson.loads(response.content)

    async def get(self, url: str) -> Any:
        response = await self._client.get(url, cast_to=httpx2.Response, options=self._options)
        return orjson.loads(response.content)

    async def close(self) -> None:
        await self._client.close()
