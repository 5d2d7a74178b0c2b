"""Running a pass/fail judge over dev, a batch or the sealed test split."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Unpack

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Part
from workbench.core.verdicts import Cause
from workbench.models.budget import Cap
from workbench.models.options import RunKeywords, RunOptions
from workbench.store.data import batches, scopes
from workbench.store.data.scopes import Scope
from workbench.store.db.database import Store
from workbench.store.judges import judge_versions
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.workflows.judges.releasing import released_version
from workbench.workflows.judges.versions import next_version, version_to_run
from workbench.workflows.runs.judging import Progress
from workbench.workflows.runs.run import RunPlan, plan, run
from workbench.workflows.runs.verdict_work import VerdictWork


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
    cost: float | None  # of this run, in dollars; None where unknown
    settings: Mapping[str, Any]  # those that took effect in its calls
    stopped: str | None  # why the run ended early
    last_error: str | None
    asked_dear: int | None = None  # of all the traces, those that a cascade has put to its dear judge

    @property
    def complete(self) -> bool:
        return not (self.remaining or self.errors or self.stopped)


def run_judge(
    store: Store,
    judge: str,
    on: str | None = None,
    *,
    version: int | None = None,
    progress: Progress | None = None,
    **options: Unpack[RunKeywords],
) -> RunResult:
    """Judge the traces of a batch, or else of dev, that the judge has not judged yet.

    A batch gets the released version and dev the current one, unless `version` names another.
    "dev" also names that part of the split, unless a batch has the name. Failed calls are tried again and,
    with `retry`, so is every trace with no verdict. Costs are in dollars, and prices for a million tokens.
    """
    chosen, scope = RunOptions(**options), _scope(store, judge, on)
    wanted = _fixed_version(store, judge, scope, version) or version_to_run(store, judge)
    work = VerdictWork(store, wanted, scope)
    tally = work.tally()
    if not (work.judge.can_run or tally.passed + tally.flagged):
        raise WorkbenchError(
            f"{judge!r} holds imported verdicts, and has none on {scope.name!r}. "
            "Import them with --judge and --verdict."
        )
    return run_work(work, chosen, progress)


def plan_run(
    store: Store,
    judge: str,
    on: str | None = None,
    *,
    version: int | None = None,
    **options: Unpack[RunKeywords],
) -> RunPlan:
    """What `run_judge` has left to do, and about what that would cost. It makes no call."""
    scope = _scope(store, judge, on)
    wanted = _fixed_version(store, judge, scope, version) or next_version(store, judge)
    return plan(VerdictWork(store, wanted, scope), RunOptions(**options))


def work_on_part(store: Store, version: Version, part: Part) -> VerdictWork:
    with store.read() as db:
        return VerdictWork(store, version, Scope.of_part(modes.named(db, version.mode), part))


def run_work(
    work: VerdictWork, options: RunOptions, progress: Progress | None, cap: Cap | None = None
) -> RunResult:
    report = run(work, options, progress, cap)
    after = work.tally()
    return RunResult(
        work.version.judge,
        work.version.number,
        work.scope.name,
        total=after.size,
        judged=report.judged,
        cached=report.known + report.cached,
        no_verdict=after.no_verdict,
        errors=after.causes.get(Cause.ERROR, 0),
        remaining=after.unjudged,
        causes=after.causes,
        models=after.models,
        cost=report.cost,
        settings=report.settings,
        stopped=report.stopped,
        last_error=report.last_error,
        asked_dear=work.asked_dear(),
    )


def _fixed_version(store: Store, judge: str, scope: Scope, number: int | None) -> Version | None:
    """Find the version that was asked for or, on a batch, released. Neither follows a new definition."""
    with store.read() as db:
        if number is not None:
            return judge_versions.named(db, judge, number)
        return released_version(db, judge) if scope.batch else None


def _scope(store: Store, judge: str, on: str | None) -> Scope:
    with store.read() as db:
        version = judge_versions.named(db, judge)
        if on is not None and (on not in (Part.DEV, Part.TEST) or _is_batch(on, batches.listed(db))):
            return Scope.of_batch(batches.named(db, on))
        if on == Part.TEST:
            raise WorkbenchError("The test split is sealed. Validate the judge to open it, or run it on dev.")
        scope = Scope.of_part(modes.named(db, version.mode), Part.DEV)
        if not scopes.sample(db, scope, 1):
            raise WorkbenchError(
                f"{version.mode!r} has no dev traces yet. Label some traces, then split them."
            )
        return scope


def _is_batch(name: str, stored: list[batches.Batch]) -> bool:
    return any(batch.name == name for batch in stored)
