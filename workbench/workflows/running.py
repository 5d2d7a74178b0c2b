"""Running a pass/fail judge over dev, a batch or the sealed test split."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.hashing import trace_key
from workbench.core.labels import Part
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict, Outcome, Tally
from workbench.judging.authorship import same_model
from workbench.judging.calls import Endpoint, Request
from workbench.judging.options import RunOptions
from workbench.judging.passfail import local_judge, outcome_of, request_for
from workbench.judging.spec import JudgeSpec
from workbench.store import batches, modes, outcomes, pending
from workbench.store.database import Store
from workbench.store.judges import Version
from workbench.store.locks import try_lock
from workbench.store.pending import ALL_KEYS, Scope
from workbench.store.sql import Db
from workbench.workflows.asking import Asking, Progress, quote

_PAGE = 1000
_SAMPLE = 200  # traces behind a cost estimate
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


@dataclass(frozen=True, slots=True)
class RunPlan:
    total: int
    to_judge: int
    causes: Mapping[Cause, int]  # of the outcomes so far that are no verdict
    cost: float | None  # an estimate in dollars; None where the price is unknown


def run_judge(
    store: Store, judge: str, on: str = "dev", *, progress: Progress | None = None, **options: Any
) -> RunResult:
    """Judge the traces of dev, or of a batch, that the judge's current version has not judged yet.

    Earlier errors are tried again. The options are `concurrency`, `max_cost`, `input_price`, `output_price`,
    `retry` (other traces with no verdict too), `timeout` and `scheduler`.
    """
    from workbench.workflows.judges import current_version

    return run_version(store, current_version(store, judge), on, progress=progress, **options)


def run_version(
    store: Store, version: Version, on: str, *, progress: Progress | None = None, **options: Any
) -> RunResult:
    """`run_judge` for any version, current or not."""
    with store.read() as db:
        scope = _scope(db, version, on)
    return _Run(store, version, scope, RunOptions(**options), progress).finish()


def judge_part(
    store: Store, version: Version, part: Part, *, progress: Progress | None = None, **options: Any
) -> RunResult:
    """Judge a whole part of the split, or raise. It shows no verdict, so a test split stays sealed."""
    with store.read() as db:
        scope = Scope.of_part(modes.named(db, version.mode), part)
    result = _Run(store, version, scope, RunOptions(**options), progress).finish()
    if result.stopped or (result.errors and result.errors == result.total):
        why = result.stopped or result.last_error
        raise WorkbenchError(f"The {part.value} split could not be judged. {why} What was judged is kept.")
    return result


def plan_run(store: Store, judge: str, on: str = "dev", **options: Any) -> RunPlan:
    """What `run_judge` has left to do, and about what that would cost. It makes no call."""
    from workbench.workflows.judges import current_version

    return plan_version(store, current_version(store, judge), on, **options)


def plan_version(store: Store, version: Version, on: str, **options: Any) -> RunPlan:
    chosen, spec = RunOptions(**options), JudgeSpec.of(version.spec)
    with store.read() as db:
        scope = _scope(db, version, on)
        tally = pending.tally(db, version, scope)
        total, to_judge = _size(tally), _to_judge(tally, chosen)
        if not (spec.endpoint and to_judge):
            return RunPlan(total, to_judge, tally.causes, 0.0)
        # Picking out the few that are left of a large batch would mean reading all of it.
        exact = total <= 10 * _SAMPLE
        sample = (
            pending.page(db, version, scope, _again(chosen), _SAMPLE)
            if exact
            else pending.first(db, scope, _SAMPLE)
        )
    requests = [each for trace in sample if isinstance(each := request_for(spec, trace), Request)]
    if not exact and to_judge < total:  # the sample's own replies say nothing of the traces that are left
        requests = [replace(request, repeat=-1) for request in requests]
    cost = quote(store, spec.endpoint, requests, chosen).cost
    return RunPlan(total, to_judge, tally.causes, cost and cost * to_judge / len(sample))


def _scope(db: Db, version: Version, on: str) -> Scope:
    if on == Part.DEV:
        scope = Scope.of_part(modes.named(db, version.mode), Part.DEV)
        if not pending.first(db, scope, 1):
            raise WorkbenchError(
                f"{version.mode!r} has no dev traces yet. Label some traces, then split them."
            )
        return scope
    if on == Part.TEST and on not in (batch.name for batch in batches.listed(db)):
        raise WorkbenchError("The test split is sealed. Validate the judge to open it, or run it on dev.")
    return Scope.of_batch(batches.named(db, on))


def _again(options: RunOptions) -> frozenset[Cause]:
    return frozenset(Cause if options.retry else [Cause.ERROR])


def _to_judge(tally: Tally, options: RunOptions) -> int:
    return tally.unjudged + sum(tally.causes.get(cause, 0) for cause in _again(options))


def _size(tally: Tally) -> int:
    return tally.passed + tally.flagged + tally.no_verdict + tally.unjudged


class _Run:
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
            self._total = _size(before)
            self._done = known = self._total - _to_judge(before, self._options)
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
            total=_size(after),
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
        self._refuse_self_judging()
        with Asking[str](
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

    def _refuse_self_judging(self) -> None:
        if self._spec.allow_self_judging:
            return
        for trace in self._traces():
            if same_model(self._spec.model, trace.model):
                raise WorkbenchError(
                    f"{trace.model} wrote some of these answers, and a model tends to favour its own. Choose "
                    "another model, or allow self-judging in the judge's settings, which reports then state."
                )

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
        for keys in (range(start, ALL_KEYS.stop), range(ALL_KEYS.start, start)):
            while keys:
                with self._store.read() as db:
                    page = pending.page(db, self._version, self._scope, _again(self._options), _PAGE, keys)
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
