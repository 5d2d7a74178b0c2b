"""Keeps a back end busy within the limits: concurrency, retries, rate limits and the spending cap."""

import heapq
import random
import time
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue

from workbench.core.errors import WorkbenchError
from workbench.core.verdicts import Cause
from workbench.models.budget import Budget
from workbench.models.calls import Backend, Failure, Reply, Request, RetryPolicy
from workbench.models.prices import dollars

ATTEMPTS = {
    RetryPolicy.RETRY: 5,
    RetryPolicy.RECONNECT: 5,
    RetryPolicy.SLOW_DOWN: 10,
    RetryPolicy.SKIP: 1,
    RetryPolicy.STOP: 1,
}
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 600
ERRORS_IN_A_ROW = 100  # after which the fault is taken to be the server's, not the traces'


@dataclass(order=True, slots=True)
class _Call:
    due: float
    key: str = field(compare=False)
    request: Request = field(compare=False)
    attempts: int = field(default=0, compare=False)
    held: float = field(default=0.0, compare=False)
    sent: float = field(default=0.0, compare=False)


class Dispatcher:
    """Sends queued requests to a back end, and retries those that fail.

    Calls go out only inside `step`. A caller that stores each step's replies before taking the next can
    therefore never lose more than the calls in flight.
    """

    def __init__(self, backend: Backend, budget: Budget) -> None:
        self.backend = backend
        self.budget = budget
        self.stopped: str | None = None  # why no more calls go out
        self.failed_attempts = 0
        self.last_failure = ""
        self._heard_at = time.monotonic()  # when the model last answered, or the wait for it began
        self.in_flight = 0  # requests
        self._others_in_flight = False
        self._shards = 0  # in flight
        self._unsent: deque[_Call] = deque()
        self._retries: list[_Call] = []
        self._finished_shards: SimpleQueue[tuple[list[_Call], Future[list[Reply | Failure]]]] = SimpleQueue()
        self._limit = float(backend.capacity)
        self._slowed_at = 0.0
        self._has_result = False  # until then one call goes alone, so that a bad key costs no more
        self._errors_in_a_row = 0
        self._last_billed_failure: Failure | None = None

    def add(self, key: str, request: Request) -> None:
        self._unsent.append(_Call(0.0, key, request))

    @property
    def wants_more(self) -> bool:
        return not self.stopped and len(self._unsent) < self.backend.capacity

    @property
    def busy(self) -> bool:
        return bool(self._shards or (not self.stopped and (self._unsent or self._retries)))

    @property
    def silence(self) -> float:
        """The seconds for which calls have been in flight, with nothing coming back."""
        return time.monotonic() - self._heard_at if self.in_flight else 0.0

    def step(self, patience: float = 0.2, *, others_in_flight: bool = False) -> dict[str, Reply]:
        """Send what may be sent, and return the replies and final errors that arrive next.

        Other models' calls in flight hold back some of the cap, so a full cap is then no reason to stop.
        """
        self._others_in_flight = others_in_flight
        self._send()
        if not self.busy:
            return {}
        if self._retries and not self._retry_is_due():
            patience = min(patience, max(0.0, self._retries[0].due - time.monotonic()))
        finished = {}
        with suppress(Empty):
            while True:
                calls, future = self._finished_shards.get(timeout=patience)
                patience = 0
                self.in_flight -= len(calls)
                self._shards -= 1
                results = future.result()
                if len(results) != len(calls):
                    raise WorkbenchError(f"The model gave {len(results)} replies to {len(calls)} prompts.")
                self._has_result, self._heard_at = True, time.monotonic()
                for call, result in zip(calls, results, strict=True):
                    if isinstance(result, Reply):
                        finished[call.key] = self._settle(call, result)
                    elif not self._schedule_retry(call, result):
                        finished[call.key] = self._give_up(result)
        return finished

    def _send(self) -> None:
        while not self.stopped and (self._has_result or not self.in_flight):
            size = min(self.backend.shard_size, int(self._limit)) if self._has_result else 1
            if self.in_flight + size > self._limit:
                return
            calls: list[_Call] = []
            for call in islice(iter(self._take_next_call, None), size):
                calls.append(call)
                self.in_flight += 1
            if not calls:
                return
            future = self.backend.submit([call.request for call in calls])
            if not self._shards:
                self._heard_at = time.monotonic()
            self._shards += 1
            future.add_done_callback(partial(self._on_shard_done, calls))

    def _on_shard_done(self, calls: list[_Call], future: Future[list[Reply | Failure]]) -> None:
        self._finished_shards.put((calls, future))

    def _retry_is_due(self) -> bool:
        return bool(self._retries) and self._retries[0].due <= time.monotonic()

    def _take_next_call(self) -> _Call | None:
        """The next call to send, with its cost held back. None if there is none, or no room in the cap."""
        is_retry = self._retry_is_due()
        if is_retry:
            call = self._retries[0]
        elif self._unsent and len(self._retries) < self.backend.capacity:
            call = self._unsent[0]
        else:
            return None
        held = self.budget.hold(call.request)
        if held is None:
            if not (self.in_flight or self._others_in_flight):
                self._stop_at_cap()
            return None
        call.held, call.sent = held, time.monotonic()
        call.attempts += 1
        return heapq.heappop(self._retries) if is_retry else self._unsent.popleft()

    def _stop_at_cap(self) -> None:
        if self.budget.cap.is_out_of_calls:
            self.stopped = f"The cap of {self.budget.cap.calls:,} calls is reached. Retries count as calls."
            return
        self.stopped = f"One more call could pass the spending cap of {dollars(self.budget.cap.dollars)}."
        if self._last_billed_failure:
            self.stopped += (
                " Calls that brought no reply count against it, as they may be billed. "
                f"The last of them: {self._last_billed_failure.message}"
            )

    def _settle(self, call: _Call, reply: Reply) -> Reply:
        """Add the reply's cost, and regain some of the concurrency that rate limits took."""
        self._errors_in_a_row = 0
        self._limit = min(self.backend.capacity, self._limit + 0.25)
        return replace(reply, cost=self.budget.settle(call.held, reply))

    def _schedule_retry(self, call: _Call, failure: Failure) -> bool:
        """Account for a failed attempt, and queue another if its policy allows one."""
        now = time.monotonic()
        self.failed_attempts += 1
        self.last_failure = failure.message
        if failure.may_be_billed:
            self._last_billed_failure = failure
        else:
            self.budget.release(call.held)
        # Calls sent before the last slow-down say nothing of the present limit.
        if failure.retry_policy is RetryPolicy.SLOW_DOWN and call.sent > self._slowed_at:
            self._limit, self._slowed_at = max(1.0, self._limit / 2), now
        pause = failure.retry_after
        if pause is None:
            pause = min(30, FIRST_PAUSE_SECONDS * 2 ** (call.attempts - 1)) * random.uniform(0.5, 1)
        if pause > LONGEST_PAUSE_SECONDS:
            self.stopped = f"The provider asks for a pause of {pause / 60:,.0f} minutes. {failure.message}"
            return False
        if call.attempts >= ATTEMPTS[failure.retry_policy]:
            return False
        call.due = now + pause
        heapq.heappush(self._retries, call)
        return True

    def _give_up(self, failure: Failure) -> Reply:
        """Turn a call's last failure into its reply, and stop the run if other calls would fail too."""
        self._errors_in_a_row += 1
        if failure.retry_policy in (RetryPolicy.STOP, RetryPolicy.RECONNECT):
            self.stopped = self.stopped or failure.message
        elif self._errors_in_a_row >= ERRORS_IN_A_ROW:
            self.stopped = self.stopped or f"{ERRORS_IN_A_ROW} calls in a row failed. {failure.message}"
        return Reply(failure.message, "", Cause.ERROR)
