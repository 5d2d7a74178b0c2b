"""Running every judge on a batch, under one quote and one cap."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from workbench.core.errors import WorkbenchError
from workbench.core.verdicts import Cause
from workbench.judges.kinds import judge_for
from workbench.judges.spec import JudgeSpec
from workbench.models.budget import Budget, Cap
from workbench.models.options import RunKeywords, RunOptions
from workbench.store.data import batches
from workbench.store.data.scopes import Scope
from workbench.store.db.database import Store
from workbench.store.judges import judge_versions, validations
from workbench.store.judges.judge_versions import Version
from workbench.workflows.data.listing import list_judges
from workbench.workflows.judges.releasing import release_state_in, released_version
from workbench.workflows.judges.versions import next_version, version_to_run
from workbench.workflows.runs.judging import Progress
from workbench.workflows.runs.model_calls import DELETED
from workbench.workflows.runs.run import RunPlan, plan
from workbench.workflows.runs.running import RunResult, run_work
from workbench.workflows.runs.verdict_work import VerdictWork


@dataclass(frozen=True, slots=True)
class RunResults:
    batch: str
    runs: Sequence[RunResult]
    failed: Mapping[str, str]  # why each of these judges could not run
    left_out: Sequence[str] = ()  # the dear judges of cascades

    @property
    def cost(self) -> float | None:
        return _total_cost(result.cost for result in self.runs)

    @property
    def complete(self) -> bool:
        return not self.failed and all(result.complete for result in self.runs)

    @property
    def problem(self) -> str | None:
        """What kept each judge from finishing."""
        reasons = {result.judge: result.stopped or result.last_error for result in self.runs}
        return " ".join(f"{judge}: {why}" for judge, why in {**reasons, **self.failed}.items() if why) or None

    def as_json(self) -> dict[str, Any]:
        names = ("batch", "runs", "failed", "left_out", "cost", "complete", "problem")
        return {name: getattr(self, name) for name in names}


def run_judges(
    store: Store, on: str, *, progress: Progress | None = None, **options: Unpack[RunKeywords]
) -> RunResults:
    """Run every judge on a batch, each in its released version or, if it has none, its current one.

    `max_cost` caps all of them together. A judge that cannot run is named in `failed`, and the rest go on.
    Judges whose verdicts come from files are left out. So is the dear judge of a cascade, which that asks
    where it needs to, unless it is released or validated and the cascade has not come as far.
    """
    chosen = RunOptions(**options)
    cap, works = Cap(chosen.max_cost), works_on(store, on, version_to_run)
    if not works:
        raise WorkbenchError("There is no judge to run. Those that hold imported verdicts cannot be run.")
    for work in works:  # a cap that cannot be kept is refused before anything is spent
        if cap.dollars is not None and plan(work, chosen).calls:
            for endpoint in work.judge.endpoints:
                Budget(endpoint, chosen, cap)
    runs, failed = [], {}
    for position, work in enumerate(works):
        judge = work.version.judge
        report = progress and _as_part_of_all(progress, judge, position, len(works), work.counts().total)
        try:
            runs.append(run_work(work, chosen, report, cap))
        except WorkbenchError as error:
            if DELETED in str(error):
                raise
            failed[judge] = str(error)
    return RunResults(on, runs, failed, _dear_judges(store))


def plan_runs(store: Store, on: str, **options: Unpack[RunKeywords]) -> RunPlan:
    """What `run_judges` has left to do, counting a trace once for each judge, and about what that costs."""
    quoted: set[str] = set()
    plans = [plan(work, RunOptions(**options), quoted) for work in works_on(store, on)]
    return RunPlan(
        total=sum(part.total for part in plans),
        to_judge=sum(part.to_judge for part in plans),
        causes=sum((Counter(part.causes) for part in plans), Counter[Cause]()),
        calls=sum(part.calls for part in plans),
        cost=_total_cost(part.cost for part in plans),
        unasked=sum((Counter(part.unasked) for part in plans), Counter[Cause]()),
        note=" ".join(dict.fromkeys(part.note for part in plans if part.note)),
    )


def works_on(
    store: Store, batch: str, unreleased: Callable[[Store, str], Version] = next_version
) -> list[VerdictWork]:
    """List the work of each judge that can run. `unreleased` gives the version of one that has no release."""
    dear = _dear_judges(store)
    judges = [version.judge for version in list_judges(store) if version.judge not in dear]
    with store.read() as db:
        scope = Scope.of_batch(batches.named(db, batch))
        released = {judge: released_version(db, judge) for judge in judges}
    versions = [released[judge] or unreleased(store, judge) for judge in judges]
    works = [VerdictWork(store, version, scope) for version in versions]
    return [work for work in works if work.judge.can_run]


def _dear_judges(store: Store) -> list[str]:
    """Name the judges that would undo a cascade's saving, unless a gate or the scorecard reads them."""
    with store.read() as db:
        states = [release_state_in(db, version.judge) for version in judge_versions.listed(db)]
        validated = validations.validated_ids(db)
    standing = {
        state.current.judge: (state.released is not None, (state.released or state.current).id in validated)
        for state in states
        if judge_for(state.current.spec).can_run
    }
    dear = set()
    for state in states:
        spec = JudgeSpec.of((state.released or state.current).spec)
        if spec.bands:
            cheap, behind = ({member.judge, *member.spec.member_names} for member in spec.members)
            names = (behind - cheap) & standing.keys()
            dear |= {name for name in names if standing[name] <= standing[state.current.judge]}
    return sorted(dear)


def _as_part_of_all(progress: Progress, judge: str, position: int, judges: int, size: int) -> Progress:
    def report(done: int, _total: int | None, note: str = "") -> None:
        words = f"{judge} ({position + 1} of {judges})"
        progress(position * size + done, judges * size, f"{words}: {note}" if note else words)

    return report


def _total_cost(costs: Iterable[float | None]) -> float | None:
    amounts = list(costs)
    return None if None in amounts else sum(amount or 0.0 for amount in amounts)
