"""A model behind an HTTP API, called from an event loop in a thread of its own.

The caller may then block on the database, or already run a loop as a notebook does.
"""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from threading import Thread
from typing import Protocol

import aiohttp
import httpx2

from workbench.core.verdicts import Cause
from workbench.models.calls import Endpoint, Failure, Reply, Request, RetryPolicy
from workbench.models.options import RunOptions
from workbench.models.providers.access import Access, access_to
from workbench.models.providers.errors import ProviderError, meaning_of
from workbench.models.providers.sdk import MAX_REPLY_MB, Connection, Json, ReplyTooLarge

_SHORTEST_SECRET = 12  # shorter keys are stand-ins such as "none", which a reply may well contain
_LONGEST_FAILURE = 1000  # characters
_TOO_LARGE = Failure(
    f"The server's reply passed the limit of {MAX_REPLY_MB} MB, and was dropped. "
    "Check the base URL, or lower the judge's token limit.",
    RetryPolicy.STOP,
    may_be_billed=True,
)


class Api(Protocol):
    """One provider's request and reply shapes, on its SDK."""

    connection: Connection

    def settings(self, request: Request) -> Json:
        """What to ask for, until the server rejects some of it."""

    def drop_rejected_setting(self, settings: Json, error: ProviderError) -> Json:
        """The settings with the one that the error names dropped or adapted. The same, if it names none."""

    async def call(self, request: Request, settings: Json) -> Reply | Failure: ...

    async def shutdown_date(self) -> str | None:
        """When the model leaves the API, as the provider writes it."""


class Hosted:
    """The back end for `openai:` and `anthropic:` models."""

    shard_size = 1

    def __init__(self, endpoint: Endpoint, options: RunOptions) -> None:
        self.capacity = options.concurrency
        self._timeout = options.timeout
        self._access = access_to(endpoint)
        self._api = _open_api(endpoint, self._access)
        self._accepted_settings: dict[tuple[bool, bool], Json] = {}  # by (has a schema, has labels)
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def submit(self, shard: Sequence[Request]) -> Future[list[Reply | Failure]]:
        return asyncio.run_coroutine_threadsafe(self._answer_all(shard), self._loop)

    def shutdown_date(self) -> str | None:
        return asyncio.run_coroutine_threadsafe(self._api.shutdown_date(), self._loop).result(self._timeout)

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._cancel_and_disconnect(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _cancel_and_disconnect(self) -> None:
        unfinished = asyncio.all_tasks() - {asyncio.current_task()}
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        await self._api.connection.close()
        await self._loop.shutdown_asyncgens()

    async def _answer_all(self, shard: Sequence[Request]) -> list[Reply | Failure]:
        if len(shard) == 1:
            return [await self._answer(shard[0])]
        return await asyncio.gather(*map(self._answer, shard))

    async def _answer(self, request: Request) -> Reply | Failure:
        """Call the model, and again at once with other settings for as long as the server rejects one.

        Later calls do without a setting only if that ended the rejections. An error that merely quotes a
        trace therefore changes nothing. A token limit lowered to fit the window is for this prompt alone.
        """
        started = time.monotonic()
        kind = (bool(request.schema), bool(request.labels))
        first_settings = settings = self._accepted_settings.get(kind) or self._api.settings(request)
        room = None
        while True:
            limit_name = "max_tokens" if "max_tokens" in settings else "max_completion_tokens"
            sent = settings | {limit_name: room or settings[limit_name]}
            result = await self._attempt(request, sent)
            if not isinstance(result, ProviderError) or not result.rejects_request:
                break
            smaller_limit = result.output_tokens_that_fit(sent[limit_name])
            adapted = self._api.drop_rejected_setting(settings, result)
            if smaller_limit:
                room = smaller_limit
            elif adapted != settings:
                settings = adapted
            else:
                return self._finish(result, sent, started)
        # A busy server has not confirmed the change, so that does not undo settings that have worked.
        if kind not in self._accepted_settings or (isinstance(result, Reply) and settings != first_settings):
            self._accepted_settings[kind] = settings
        if isinstance(result, Reply) and room and result.cause is Cause.TRUNCATED:
            reason = f"The prompt left room for only {room:,} tokens of reply. Raise the context length."
            result = replace(result, text=reason, cause=Cause.TOO_LONG)
        return self._finish(result, sent, started)

    def _finish(
        self, result: Reply | Failure | ProviderError, settings: Json, started: float
    ) -> Reply | Failure:
        """Classify an error, mask the key if the server echoed it, and record how the reply was got."""
        if isinstance(result, ProviderError):
            result = meaning_of(result, settings, self._access)
        if isinstance(result, Failure):
            return replace(result, message=self._access.mask_key(result.message)[:_LONGEST_FAILURE])
        text = result.text
        if len(self._access.key) >= _SHORTEST_SECRET:
            text = self._access.mask_key(text)
        return replace(result, text=text, settings=settings, seconds=round(time.monotonic() - started, 3))

    async def _attempt(self, request: Request, settings: Json) -> Reply | Failure | ProviderError:
        connection = self._api.connection
        try:
            async with asyncio.timeout(self._timeout):
                return await self._api.call(request, settings)
        except connection.status_error as error:
            return ProviderError(error.status_code, error.response.text, error.response.headers)
        except ProviderError as error:
            return error
        except TimeoutError:
            return _lost(f"No reply came within {self._timeout:g} seconds.")
        except (connection.connection_error, aiohttp.ClientError, httpx2.HTTPError, ReplyTooLarge) as error:
            return self._connection_failure(error)
        except (ValueError, LookupError, TypeError, AttributeError):
            return _lost("The server's reply is not in the shape that its API defines.")

    def _connection_failure(self, error: BaseException) -> Failure:
        while error.__cause__ and not isinstance(error, aiohttp.ClientError):
            error = error.__cause__
        if isinstance(error, ReplyTooLarge):
            return _TOO_LARGE
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            return Failure(f"Cannot reach {self._access.url}: {error}", RetryPolicy.RECONNECT)
        return _lost(f"The connection broke ({type(error).__name__}).")


def _lost(message: str) -> Failure:
    return Failure(message, RetryPolicy.RETRY, may_be_billed=True)


def _open_api(endpoint: Endpoint, access: Access) -> Api:
    """Import only the SDK that is needed, because each takes a second or more."""
    if endpoint.provider == "anthropic":
        from workbench.models.providers.anthropic_messages import Messages

        return Messages(endpoint, access)
    from workbench.models.providers.openai_chat import Chat

    return Chat(endpoint, access)
