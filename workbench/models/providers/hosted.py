"""A model behind an HTTP API, called from an event loop in a thread of its own.

The caller may then block on the database, or already run a loop as a notebook does.
"""

import asyncio
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from threading import Thread
from typing import Any, Protocol

import aiohttp
import httpx2
import orjson

from workbench.models.calls import Failure, Reply, Request, RetryPolicy
from workbench.models.options import RunOptions
from workbench.models.providers.access import Access
from workbench.models.providers.errors import meaning_of

Json = dict[str, Any]
_SHORTEST_SECRET = 12  # shorter keys are stand-ins such as "none", which a reply may well contain


class Api(Protocol):
    """One provider's request and reply shapes, on its SDK."""

    client: Any
    status_error: type[Any]
    connection_error: type[Exception]

    def settings(self, request: Request) -> Json:
        """What the next call will ask for."""

    async def call(self, request: Request, settings: Json) -> Reply | Failure: ...

    def drop_rejected_setting(self, settings: Json, complaint: str) -> None:
        """From now on, do without a setting that the server complains of."""


def client_options(sdk: Any, access: Access) -> Json:
    """For either SDK's client. Time-outs and retries are ours, and a redirect must not carry the key off."""
    limits = httpx2.Limits(max_connections=0, keepalive_expiry=5)  # 0 is no limit: the runner sets that
    return {
        "api_key": access.key or "unused",  # with none, the SDK would look for the default key
        "base_url": access.url,
        "default_query": access.query,
        "max_retries": 0,
        "timeout": httpx2.Timeout(None, connect=10),
        "http_client": sdk.DefaultAioHttpClient(follow_redirects=False, limits=limits),
    }


async def post(client: Any, url: str, body: Json, headers: Mapping[str, Any]) -> Any:
    """Below the SDK's typed layer, whose checks of each request and reply cost more than the call."""
    options = {"headers": headers}
    response = await client.post(url, cast_to=httpx2.Response, content=orjson.dumps(body), options=options)
    return orjson.loads(response.content)


def _lost(message: str) -> Failure:
    return Failure(message, RetryPolicy.RETRY, may_be_billed=True)


class Hosted:
    shard_size = 1

    def __init__(self, api: Api, access: Access, options: RunOptions) -> None:
        self.capacity = options.concurrency
        self._api, self._access, self._timeout = api, access, options.timeout
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def submit(self, shard: Sequence[Request]) -> Future[list[Reply | Failure]]:
        return asyncio.run_coroutine_threadsafe(self._all(shard), self._loop)

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._shut(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _shut(self) -> None:
        unfinished = asyncio.all_tasks() - {asyncio.current_task()}
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        await self._api.client.close()

    async def _all(self, shard: Sequence[Request]) -> list[Reply | Failure]:
        if len(shard) == 1:
            return [await self._one(shard[0])]
        return await asyncio.gather(*map(self._one, shard))

    async def _one(self, request: Request) -> Reply | Failure:
        started, settings = time.monotonic(), self._api.settings(request)
        result = await self._attempt(request, settings)
        if isinstance(result, Failure):
            if result.retry_policy is RetryPolicy.SKIP and self._api.settings(request) != settings:
                return await self._one(request)
            return replace(result, message=self._without_key(result.message))
        text = self._without_key(result.text) if len(self._access.key) >= _SHORTEST_SECRET else result.text
        return replace(result, text=text, settings=settings, seconds=round(time.monotonic() - started, 3))

    async def _attempt(self, request: Request, settings: Json) -> Reply | Failure:
        try:
            async with asyncio.timeout(self._timeout):
                return await self._api.call(request, settings)
        except self._api.status_error as error:
            body = error.response.text
            if len(self._access.key) >= _SHORTEST_SECRET:  # before the message is cut short, mid-key
                body = self._without_key(body)
            result = meaning_of(error.status_code, body, error.response.headers, self._access)
            if isinstance(result, Failure) and result.retry_policy is RetryPolicy.SKIP:
                self._api.drop_rejected_setting(settings, result.message.lower())
            return result
        except TimeoutError:
            return _lost(f"No reply came within {self._timeout:g} seconds.")
        except (self._api.connection_error, aiohttp.ClientError) as error:
            cause: BaseException = error
            while cause.__cause__ and not isinstance(cause, aiohttp.ClientError):
                cause = cause.__cause__
            if isinstance(cause, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
                return Failure(f"Cannot reach {self._access.url}: {cause}", RetryPolicy.RECONNECT)
            return _lost(f"The connection broke ({type(cause).__name__}).")
        except (ValueError, LookupError, TypeError, AttributeError):
            return _lost("The server's reply is not in the shape that its API defines.")

    def _without_key(self, text: str) -> str:
        return text.replace(self._access.key, "[key]") if self._access.key else text
