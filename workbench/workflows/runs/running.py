"""Running a pass/fail judge over dev, a batch or the sealed test split."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from workbench.core.errors import IncompleteRunError, WorkbenchError
from workbench.core.labels import Part
from workbench.core.plain import counted
from workbench.core.unknown import SMALL_SHARE
from workbench.core.verdicts import Cause
from workbench.judges.passfail import request_for
from workbench.judges.spec import JudgeSpec
from workbench.models.calls import Request
from workbench.models.options import RunOptions
from workbench.models.weights import refuse_retrained
from workbench.store.data import batches, scopes
from workbench.store.data.scopes import Scope
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.store.runs import pending
from workbench.workflows.judges.editing import current_version
from workbench.workflows.runs.judge_run import JudgeRun, RunResult, causes_to_retry, left_to_judge
from workbench.workflows.runs.model_calls import Progress, quote

_SAMPLE = 200  # traces behind a cost estimate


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
    return run_version(store, current_version(store, judge), on, progress=progress, **options)


def run_version(
    store: Store, version: Version, on: str, *, progress: Progress | None = None, **options: Any
) -> RunResult:
    """`run_judge` for any version, current or not."""
    with store.read() as db:
        scope = _scope(db, version, on)
        tally = pending.tally(db, version, scope)
    spec = JudgeSpec.of(version.spec)
    refuse_retrained(spec.endpoint)
    if spec.kind == "recorded" and not tally.passed + tally.flagged:
        raise WorkbenchError(
            f"{version.judge!r} holds imported verdicts, and has none on {on!r}. "
            "Import them with --judge and --verdict."
        )
    return JudgeRun(store, version, scope, RunOptions(**options), progress).finish()


def judge_part(
    store: Store, version: Version, part: Part, *, progress: Progress | None = None, **options: Any
) -> RunResult:
    """Judge a whole part of the split, or raise. It shows no verdict, so a test split stays sealed.

    Failed calls are work still to do. A few that fail again on a second try count as no verdict.
    """
    with store.read() as db:
        scope = Scope.of_part(modes.named(db, version.mode), part)
        failed_before = pending.tally(db, version, scope).causes.get(Cause.ERROR, 0)
    result = JudgeRun(store, version, scope, RunOptions(**options), progress).finish()
    keeps_failing = result.errors == failed_before <= SMALL_SHARE * result.total
    if result.stopped or (result.errors and not keeps_failing):
        left = result.errors + result.remaining
        raise IncompleteRunError(
            f"The {part.value} split could not be judged, so it stays sealed: {left:,} of its "
            f"{counted(result.total, 'trace')} are still to do. {result.stopped or result.last_error} "
            "What was judged is kept: validate again to go on."
        )
    return result


def plan_run(store: Store, judge: str, on: str = "dev", **options: Any) -> RunPlan:
    """What `run_judge` has left to do, and about what that would cost. It makes no call."""
    return plan_version(store, current_version(store, judge), on, **options)


def plan_version(store: Store, version: Version, on: str, **options: Any) -> RunPlan:
    with store.read() as db:
        scope = _scope(db, version, on)
    return _plan(store, version, scope, RunOptions(**options))


def plan_part(store: Store, version: Version, part: Part, **options: Any) -> RunPlan:
    with store.read() as db:
        scope = Scope.of_part(modes.named(db, version.mode), part)
    return _plan(store, version, scope, RunOptions(**options))


def _plan(store: Store, version: Version, scope: Scope, chosen: RunOptions) -> RunPlan:
    spec = JudgeSpec.of(version.spec)
    with store.read() as db:
        tally = pending.tally(db, version, scope)
        total, to_judge = tally.size, left_to_judge(tally, chosen)
        if not (spec.endpoint and to_judge):
            return RunPlan(total, to_judge, tally.causes, 0.0)
        # Picking out the few that are left of a large batch would mean reading all of it.
        exact = total <= 10 * _SAMPLE
        sample = (
            pending.page(db, version, scope, causes_to_retry(chosen), _SAMPLE)
            if exact
            else scopes.sample(db, scope, _SAMPLE)
        )
    requests = [each for trace in sample if isinstance(each := request_for(spec, trace), Request)]
    if not exact and to_judge < total:  # the sample's own replies say nothing of the traces that are left
        requests = [replace(request, repeat=-1) for request in requests]
    cost = quote(store, spec.endpoint, requests, chosen).cost
    return RunPlan(total, to_judge, tally.causes, cost and cost * to_judge / len(sample))


def _scope(db: Db, version: Version, on: str) -> Scope:
    if on == Part.DEV:
        scope = Scope.of_part(modes.named(db, version.mode), Part.DEV)
        if not scopes.sample(db, scope, 1):
            raise WorkbenchError(
                f"{version.mode!r} has no dev traces yet. Label some traces, then split them."
            )
        return scope
    if on == Part.TEST and on not in (batch.name for batch in batches.listed(db)):
        raise WorkbenchError("The test split is sealed. Validate the judge to open it, or run it on dev.")
    return Scope.of_batch(batches.named(db, on))
