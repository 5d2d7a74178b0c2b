"""One run of a pass/fail judge, a page of traces at a time, so that its memory does not grow."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from workbench.core.hashing import trace_key
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict, Outcome, Tally
from workbench.judges.authorship import refuse_self_judging
from workbench.judges.passfail import local_judge, outcome_of, request_for
from workbench.judges.spec import JudgeSpec
from workbench.models.calls import Endpoint, Request
from workbench.models.options import RunOptions
from workbench.store.data import batches
from workbench.store.data.scopes import Scope
from workbench.store.db.database import Store
from workbench.store.db.locks import try_lock
from workbench.store.judges import outcomes
from workbench.store.judges.judge_versions import Version
from workbench.store.runs import pending
from workbench.store.runs.pending import ALL_KEYS
from workbench.workflows.runs.model_calls import ModelCalls, Progress

_PAGE = 1000
_SAVE_EVERY_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class RunResult:
    judge: str
    version: int
    on: str
    total: int
    judged: int  # by this run, errors aside
    cached: int  # judged before, or answered by a stored reply
    no_verdict: int  # of all the traces, errors included
    errors: int
    remaining: int
    causes: Mapping[Cause, int]
    models: tuple[str, ...]  # as the provider named them
    cost: float | None = 0.0  # of this run, in dollars; None where unknown
    settings: Mapping[str, Any] = field(default_factory=dict)  # those that took effect in its calls
    stopped: str | None = None  # why the run ended early
    last_error: str | None = None

    @property
    def complete(self) -> bool:
        return not (self.remaining or self.errors or self.stopped)


def causes_to_retry(options: RunOptions) -> frozenset[Cause]:
    return frozenset(Cause if options.retry else [Cause.ERROR])


def left_to_judge(tally: Tally, options: RunOptions) -> int:
    return tally.unjudged + sum(tally.causes.get(cause, 0) for cause in causes_to_retry(options))


class JudgeRun:
    def __init__(
        self, store: Store, version: Version, scope: Scope, options: RunOptions, progress: Progress | None
    ) -> None:
        self._store, self._version, self._scope, self._options = store, version, scope, options
        self._progress = progress or (lambda *_: None)
        self._spec = JudgeSpec.of(version.spec)
        self._unsaved: dict[str, Outcome] = {}
        self._saved_at = time.monotonic()
        self._total = self._done = self._errors = 0
        self._last_error: str | None = None

    def finish(self) -> RunResult:
        with self._alone():
            before = self._tally()
            self._total = before.size
            self._done = known = self._total - left_to_judge(before, self._options)
            how: dict[str, Any] = {"cached": 0}
            try:
                if known < self._total and self._spec.endpoint:
                    how = self._ask_model(self._spec.endpoint)
                elif known < self._total:
                    self._judge_here()
            finally:
                self._save()
        after = self._tally()
        cached = known + how.pop("cached")
        return RunResult(
            self._version.judge,
            self._version.number,
            self._scope.name,
            total=after.size,
            judged=self._done - cached - self._errors,
            cached=cached,
            no_verdict=after.no_verdict,
            errors=after.causes.get(Cause.ERROR, 0),
            remaining=after.unjudged,
            causes=after.causes,
            models=after.models,
            last_error=self._last_error,
            **how,
        )

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Two runs over the same traces would pay twice, so the second waits for the first."""
        while True:
            with try_lock(self._store, f"run {self._version.id} {self._scope.name}") as taken:
                if taken:
                    yield
                    return
            self._progress(0, None, "waiting for another run of this judge")
            time.sleep(0.2)

    def _judge_here(self) -> None:
        judge = local_judge(self._spec)
        for trace in self._traces():
            self._record(trace.id, judge(trace))
            if self._due():
                self._save()
                self._progress(self._done, self._total, "")

    def _ask_model(self, endpoint: Endpoint) -> dict[str, Any]:
        spec = self._spec
        refuse_self_judging(self._spec, (trace.model for trace in self._traces()))
        with ModelCalls[str](
            self._store,
            endpoint,
            self._options,
            unusable=lambda reply: isinstance(outcome_of(spec, reply).verdict, NoVerdict),
        ) as asking:
            for answered in asking.stream(self._requests()):
                for trace_id, reply in answered:
                    self._record(trace_id, outcome_of(spec, reply))
                if self._due():  # until then, the stored replies stand in for their outcomes
                    self._save()
                self._progress(self._done, self._total, asking.note(self._total - self._done))
        stopped = asking.stopped if self._done - self._errors < self._total else None
        return {"cached": asking.cached, "cost": asking.cost, "settings": asking.settings, "stopped": stopped}

    def _requests(self) -> Iterator[tuple[str, Request]]:
        for trace in self._traces():
            request = request_for(self._spec, trace)
            if isinstance(request, Request):
                yield trace.id, request if request.about else replace(request, about=(trace.id,))
            else:
                self._record(trace.id, request)
                if self._due():
                    self._save()

    def _traces(self) -> Iterator[Trace]:
        """From the first that was never tried, and round: calls that keep failing cannot hold up the rest."""
        with self._store.read() as db:
            untried = pending.page(db, self._version, self._scope, (), 1)
        start = trace_key(untried[0].id) if untried else ALL_KEYS.stop
        again = causes_to_retry(self._options)
        for keys in (range(start, ALL_KEYS.stop), range(ALL_KEYS.start, start)):
            while keys:
                with self._store.read() as db:
                    page = pending.page(db, self._version, self._scope, again, _PAGE, keys)
                yield from page
                keys = range(trace_key(page[-1].id) + 1 if len(page) == _PAGE else keys.stop, keys.stop)

    def _record(self, trace_id: str, outcome: Outcome) -> None:
        self._unsaved[trace_id] = outcome
        self._done += 1
        if isinstance(outcome.verdict, NoVerdict) and outcome.verdict.cause is Cause.ERROR:
            self._errors += 1
            self._last_error = outcome.verdict.detail

    def _due(self) -> bool:
        return len(self._unsaved) >= 5 * _PAGE or time.monotonic() - self._saved_at > _SAVE_EVERY_SECONDS

    def _save(self) -> None:
        if self._unsaved:
            with self._store.write() as db:
                outcomes.save(db, self._version, self._unsaved)
        self._unsaved, self._saved_at = {}, time.monotonic()

    def _tally(self) -> Tally:
        with self._store.read() as db:
            if self._scope.batch:  # it may have grown
                self._scope = Scope.of_batch(batches.named(db, self._scope.name))
            return pending.tally(db, self._version, self._scope)
