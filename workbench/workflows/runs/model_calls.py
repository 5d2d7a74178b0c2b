"""The one way to put prompts to a model: cached, retried and capped."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, Self, TypeVar

from workbench.core.errors import WorkbenchError
from workbench.core.verdicts import Cause
from workbench.models.budget import Budget
from workbench.models.calls import Endpoint, Reply, Request, cache_key
from workbench.models.dispatcher import Dispatcher
from workbench.models.options import RunOptions
from workbench.models.prices import CRITIQUE_BYTES, dollars, likely_use, price_of
from workbench.models.providers import open_backend
from workbench.models.weights import refuse_retrained, with_weights
from workbench.store.db.database import Store
from workbench.store.runs import replies

T = TypeVar("T")
Progress = Callable[..., None]  # (done, total, note); it may raise, to end the work
DEFAULTS = RunOptions()
_LOOK_AHEAD = 128  # requests looked up in the cache at once


@dataclass(frozen=True, slots=True)
class CallResults:
    replies: list[Reply]  # one for each request, in order; Cause.ERROR where it failed or was never sent
    paid: int
    cached: int
    errors: int
    cost: float | None  # of this run's calls; None where unknown
    stopped: str | None  # why some requests were never sent


@dataclass(frozen=True, slots=True)
class CostEstimate:
    calls: int
    cost: float | None  # a guess from the prompts' length; None where the price is unknown


def has_no_verdict(reply: Reply) -> bool:
    return reply.cause is not None


def ask(
    store: Store,
    endpoint: Endpoint,
    requests: Sequence[Request],
    *,
    options: RunOptions = DEFAULTS,
    progress: Progress | None = None,
    unusable: Callable[[Reply], bool] = has_no_verdict,
) -> CallResults:
    """Get a reply to each request, paying only for those that were never answered before.

    With `options.retry`, stored replies that are `unusable` are asked for again.
    """
    found: dict[int, Reply] = {}
    with ModelCalls[int](store, endpoint, options, unusable) as asking:
        for answered in asking.stream(enumerate(requests)):
            found.update(answered)
            if progress:
                progress(len(found), len(requests), asking.note(len(requests) - len(found)))
    unsent = Reply(f"Not sent. {asking.stopped}", "", Cause.ERROR)
    ordered = [found.get(i, unsent) for i in range(len(requests))]
    errors = len(requests) - asking.paid - asking.cached
    return CallResults(ordered, asking.paid, asking.cached, errors, asking.cost, asking.stopped)


def quote(
    store: Store,
    endpoint: Endpoint,
    requests: Sequence[Request],
    options: RunOptions = DEFAULTS,
    *,
    reply_bytes: int = CRITIQUE_BYTES,
) -> CostEstimate:
    """What `ask` would pay for. It makes no call."""
    endpoint = with_weights(endpoint)
    by_key = {cache_key(endpoint, request): request for request in requests}
    with store.read() as db:
        stored = replies.find(db, by_key)
    new = [
        request
        for key, request in by_key.items()
        if key not in stored or (options.retry and stored[key].fields["cause"])
    ]
    if not new:
        return CostEstimate(0, 0.0)
    price = price_of(endpoint, options)
    uses = (likely_use(endpoint, request, reply_bytes) for request in new)
    return CostEstimate(len(new), sum(map(price, uses)) if price else None)


class ModelCalls(Generic[T]):
    """`ask` for more requests than fit in memory. Each comes with a tag, which its reply comes back with."""

    def __init__(
        self, store: Store, endpoint: Endpoint, options: RunOptions, unusable: Callable[[Reply], bool]
    ) -> None:
        if options.scheduler:
            store.user.require_owner("send a run to a cluster")
        refuse_retrained(endpoint)
        self.paid = self.cached = 0
        self.settings: Mapping[str, Any] = {}  # those that took effect in the latest call
        self._store, self._options, self._unusable = store, options, unusable
        self._endpoint = with_weights(endpoint)
        self._runner: Dispatcher | None = None  # opened at the first miss: a cached run needs no key or model
        self._waiting: dict[str, tuple[Request, list[T]]] = {}
        self._began = time.time()
        self._pace_from: tuple[float, int] | None = None  # when the first replies came, and how many
        store.create()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """However the run ends, calls in flight are paid for: wait for them and keep their replies."""
        if runner := self._runner:
            stopped, runner.stopped = runner.stopped, "The run was interrupted."
            deadline = time.monotonic() + self._options.timeout  # a cluster can be left with no worker
            try:
                while runner.busy and time.monotonic() < deadline:
                    self._keep(runner.step())
            finally:
                runner.stopped = stopped
                runner.backend.close()

    @property
    def stopped(self) -> str | None:
        return self._runner.stopped if self._runner else None

    @property
    def cost(self) -> float | None:
        return self._runner.budget.spent if self._runner else 0.0

    def note(self, left: int) -> str:
        """The cost so far and the time left, in words."""
        spent = "cost unknown" if self.cost is None else f"{dollars(self.cost)} spent"
        now = time.monotonic()
        since, paid_then = self._pace_from or (now, 0)
        if self.paid == paid_then or now - since < 1:
            return spent
        seconds = left * (now - since) / (self.paid - paid_then)
        span = f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:,.0f} min"
        return f"{spent}, about {span} left"

    def stream(self, tagged: Iterable[tuple[T, Request]]) -> Iterator[list[tuple[T, Reply]]]:
        """Yields replies once they are stored, and an empty list several times a second while none come."""
        rest, more = iter(tagged), True
        while True:
            if more and (self._runner is None or self._runner.wants_more):
                chunk = list(islice(rest, _LOOK_AHEAD))
                more = len(chunk) == _LOOK_AHEAD
                yield self._look_up(chunk)
            elif self._runner and self._runner.busy:
                yield self._keep(self._runner.step())
            else:
                return

    def _look_up(self, chunk: Sequence[tuple[T, Request]]) -> list[tuple[T, Reply]]:
        """Returns the cached replies, and queues the other requests."""
        keys = [cache_key(self._endpoint, request) for _, request in chunk]
        with self._store.read() as db:
            stored = replies.find(db, keys)
            replies.release_pages(db)
        answered = []
        for key, (tag, request) in zip(keys, chunk, strict=True):
            if key in self._waiting:
                self._waiting[key][1].append(tag)
            elif key in stored and (reply := self._reusable(stored[key])):
                answered.append((tag, reply))
            else:
                self._open(request).add(key, request)
                self._waiting[key] = (request, [tag])
        self.cached += len(answered)
        return answered

    def _reusable(self, stored: replies.Stored) -> Reply | None:
        cause = stored.fields["cause"]
        fields: dict[str, Any] = stored.fields | {"cause": cause and Cause(cause)}
        reply = Reply(**fields)
        return None if self._options.retry and stored.time < self._began and self._unusable(reply) else reply

    def _open(self, request: Request) -> Dispatcher:
        if self._runner is None:
            if request.labels and self._endpoint.provider == "anthropic":
                raise WorkbenchError("Anthropic gives no log-probabilities. Judge by text instead.")
            budget = Budget(self._endpoint, self._options)
            self._runner = Dispatcher(open_backend(self._endpoint, self._options), budget)
        return self._runner

    def _keep(self, finished: Mapping[str, Reply]) -> list[tuple[T, Reply]]:
        """Store a step's replies in one commit."""
        answered, paid = [], {}
        for key, reply in finished.items():
            request, tags = self._waiting.pop(key)
            answered += [(tag, reply) for tag in tags]
            if reply.cause is not Cause.ERROR:
                paid[key] = (reply, request.about)
                self.cached += len(tags) - 1
                self.settings = reply.settings or self.settings
        if paid:
            with self._store.write() as db:
                replies.save(db, paid)
            self.paid += len(paid)
            self._pace_from = self._pace_from or (time.monotonic(), self.paid)
        return answered
