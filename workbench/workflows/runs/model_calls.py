"""The one way to put prompts to models: cached, retried and capped."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Generic, NamedTuple, Self, TypeVar

from workbench.core.errors import WorkbenchError
from workbench.core.verdicts import Cause
from workbench.judges.protocol import Call
from workbench.models.budget import Budget, Cap
from workbench.models.calls import Endpoint, Reply, cache_key
from workbench.models.dispatcher import Dispatcher
from workbench.models.options import RunOptions
from workbench.models.providers import open_backend
from workbench.models.weights import with_weights
from workbench.reports.runs import trouble_sentence
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.runs import replies

TagT = TypeVar("TagT")
DELETED = "Some of its traces, or its judge, were deleted during the run."
_LOOK_AHEAD = 128  # calls looked up in the cache at once
_MOST_HELD = 5000  # tags that wait for a reply; many can share one
_PATIENCE_SECONDS = 0.2
GRACE_SECONDS = 3.0  # how long an interrupted run waits for its calls in flight


class Answer(NamedTuple, Generic[TagT]):
    tag: TagT
    reply: Reply
    was_sent: bool  # False where it cost nothing, since the reply was there already


class ModelCalls(Generic[TagT]):
    """Takes calls, each with a tag that its reply comes back with. A reply is stored before it is handed on.

    With `is_dry`, it answers from the stored replies only, and collects the other calls in `unsent`.
    """

    def __init__(
        self,
        store: Store,
        endpoints: Sequence[Endpoint],
        options: RunOptions,
        deleted: Callable[[Db, Collection[str]], Collection[str]],
        *,
        cap: Cap | None = None,
        asked_at: float | None = None,
        is_dry: bool = False,
    ) -> None:
        if options.scheduler and not is_dry:
            store.user.require_owner("send a run to a cluster")
        self.paid = 0
        self.settings: Mapping[str, Any] = {}  # those that took effect in the latest call
        self.stopped: str | None = None  # why no more calls go out
        self.unsent: dict[str, Call] = {}
        self.stored_lengths: defaultdict[Endpoint, list[int]] = defaultdict(list)  # in tokens; only if dry
        self._store, self._options, self._deleted, self._is_dry = store, options, deleted, is_dry
        self._with_weights = {endpoint: with_weights(endpoint) for endpoint in endpoints}
        # Opened at the first miss, so that a cached run needs no key or model.
        self._dispatchers: dict[Endpoint, Dispatcher] = {}
        self._queued: list[tuple[TagT, Call, bool]] = []
        self._waiting: dict[str, tuple[Call, list[TagT]]] = {}
        self._cap = cap or Cap(options.max_cost)
        self._asked_at = asked_at or time.time()
        self._held = 0  # tags in `_waiting`

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Calls in flight are paid for: keep the replies that have come, or that come in a few seconds."""
        stopped = self.stopped
        self.stop("The run was interrupted.")
        deadline = time.monotonic() + GRACE_SECONDS
        try:
            while self.is_busy and time.monotonic() < deadline:
                self.step()
            self.step()  # those that came while the last were being stored
        finally:
            self.stopped = stopped
            for dispatcher in self._dispatchers.values():
                dispatcher.backend.close()

    @property
    def cost(self) -> float | None:
        amounts = [dispatcher.budget.spent for dispatcher in self._dispatchers.values()]
        return None if None in amounts else sum(amount or 0.0 for amount in amounts) + 0.0

    @property
    def trouble(self) -> str:
        """What is going wrong with the calls, in words. It is empty while nothing is."""
        dispatchers = self._dispatchers.values()
        return trouble_sentence(
            sum(dispatcher.failed_attempts for dispatcher in dispatchers),
            " ".join(dispatcher.last_failure for dispatcher in dispatchers),
            max((dispatcher.silence for dispatcher in dispatchers), default=0.0),
        )

    @property
    def is_busy(self) -> bool:
        has_queued = bool(self._queued) and not self.stopped
        return has_queued or any(dispatcher.busy for dispatcher in self._dispatchers.values())

    @property
    def is_full(self) -> bool:
        return len(self._queued) >= _LOOK_AHEAD or self._held >= _MOST_HELD or not self._want_more()

    def add(self, tag: TagT, call: Call, *, afresh: bool = False) -> None:
        """With `afresh`, a reply that was stored before the run was asked for will not do."""
        self._queued.append((tag, call, afresh))

    def stop(self, reason: str) -> None:
        self.stopped = self.stopped or reason
        for dispatcher in self._dispatchers.values():
            dispatcher.stopped = self.stopped

    def step(self) -> list[Answer[TagT]]:
        """The next replies. While none come, it returns an empty list several times a second."""
        busy = [dispatcher for dispatcher in self._dispatchers.values() if dispatcher.busy]
        if self._queued and not self.stopped and (not busy or self._want_more()):
            return self._look_up()
        finished: dict[str, Reply] = {}
        for dispatcher in busy:
            others_in_flight = any(other.in_flight for other in busy if other is not dispatcher)
            finished |= dispatcher.step(_PATIENCE_SECONDS / len(busy), others_in_flight=others_in_flight)
            if dispatcher.stopped:
                self.stop(dispatcher.stopped)
        return self._keep(finished)

    def _want_more(self) -> bool:
        return all(dispatcher.wants_more for dispatcher in self._dispatchers.values())

    def _look_up(self) -> list[Answer[TagT]]:
        """Returns the stored replies to the queued calls, and sends the others."""
        queued, self._queued = self._queued, []
        keys = [cache_key(self._with_weights[call.endpoint], call.request) for _, call, _ in queued]
        with self._store.read() as db:
            stored = replies.find(db, keys)
            replies.release_pages(db)
        answers = []
        for key, (tag, call, afresh) in zip(keys, queued, strict=True):
            if key in self._waiting:
                self._waiting[key][1].append(tag)
                self._held += 1
            elif key in stored and not (afresh and stored[key].time < self._asked_at):
                reply = _as_reply(stored[key].fields)
                answers.append(Answer(tag, reply, was_sent=False))
                if self._is_dry and reply.output_tokens:
                    self.stored_lengths[call.endpoint].append(reply.output_tokens)
            elif self._is_dry:
                self.unsent[key] = call
            else:
                self._dispatcher_for(call).add(key, call.request)
                self._waiting[key] = (call, [tag])
                self._held += 1
        return answers

    def _dispatcher_for(self, call: Call) -> Dispatcher:
        if call.endpoint not in self._dispatchers:
            endpoint, options = self._with_weights[call.endpoint], self._options
            if call.request.labels and endpoint.provider == "anthropic":
                raise WorkbenchError("Anthropic gives no log-probabilities. Judge by text instead.")
            budget = Budget(endpoint, options, self._cap)
            self._dispatchers[call.endpoint] = Dispatcher(open_backend(endpoint, options), budget)
        return self._dispatchers[call.endpoint]

    def _keep(self, finished: Mapping[str, Reply]) -> list[Answer[TagT]]:
        """Store a step's replies in one commit."""
        answers, paid = [], {}
        for key, reply in finished.items():
            call, tags = self._waiting.pop(key)
            self._held -= len(tags)
            has_failed = reply.cause is Cause.ERROR
            answers += [Answer(tag, reply, was_sent=has_failed or at == 0) for at, tag in enumerate(tags)]
            if not has_failed:
                paid[key] = (reply, call.request.about)
                self.settings = reply.settings or self.settings
        if paid:
            self.paid += len(paid)
            with self._store.write() as db:
                deleted = set(self._deleted(db, {id_ for _, about in paid.values() for id_ in about}))
                replies.save(db, {key: entry for key, entry in paid.items() if deleted.isdisjoint(entry[1])})
            if deleted:
                self.stop(DELETED)
        return answers


def _as_reply(fields: dict[str, Any]) -> Reply:
    cause = fields["cause"]
    return Reply(**{**fields, "cause": cause and Cause(cause)})
