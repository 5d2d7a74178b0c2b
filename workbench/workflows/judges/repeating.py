"""Judging dev again, to see how often verdicts flip."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Unpack

from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Statistic
from workbench.core.intervals import wilson
from workbench.core.labels import Part
from workbench.core.traces import Trace
from workbench.core.unknown import SMALL_SHARE
from workbench.core.verdicts import Outcome, Verdict
from workbench.judges.kinds import judge_for
from workbench.models.options import RunKeywords, RunOptions
from workbench.store.db.database import Store
from workbench.store.labelling import modes, splits
from workbench.workflows.judges.versions import next_version
from workbench.workflows.runs.judging import Progress
from workbench.workflows.runs.run import RunPlan, plan, run_to_the_end
from workbench.workflows.runs.work import ListedWork, Task

MAX_REPEATS = 20


@dataclass(frozen=True, slots=True)
class Stability:
    runs: int
    flip_rate: Statistic  # the share of dev traces that got both Pass and Fail
    flipped: Sequence[str]  # trace ids
    left_out: int  # traces with fewer than two verdicts
    errors: int  # calls that failed or were never sent
    cost: float | None


def repeat_run(
    store: Store,
    judge: str,
    times: int = 1,
    *,
    progress: Progress | None = None,
    **options: Unpack[RunKeywords],
) -> Stability:
    """Judge dev `times` more, to see how often a verdict flips. The stored verdicts stay as they are.

    Repeats that were made before count among the `times`, and are not paid for again.
    """
    work = _repeats(store, judge, times)
    report = run_to_the_end(work, RunOptions(**options), progress)
    verdicts: dict[str, list[Verdict]] = {task.item.id: [] for task in work.listed}
    for (trace_id, _), outcome in work.results.items():
        if isinstance(outcome.verdict, Verdict):
            verdicts[trace_id].append(outcome.verdict)
    compared = sum(len(given) > 1 for given in verdicts.values())
    flipped = [trace_id for trace_id, given in verdicts.items() if len(set(given)) > 1]
    rate = wilson(len(flipped), compared, if_empty="No dev trace got a verdict in two runs.")
    return Stability(times + 1, rate, flipped, len(verdicts) - compared, report.errors, report.cost)


def quote_repeat(store: Store, judge: str, times: int = 1, **options: Unpack[RunKeywords]) -> RunPlan:
    """Say what `repeat_run` would pay for."""
    quote = plan(_repeats(store, judge, times), RunOptions(**options))
    traces_unasked = {cause: round(count / (times + 1)) for cause, count in quote.unasked.items()}
    return replace(quote, unasked=traces_unasked)


def stored_repeats(store: Store, judge: str) -> int:
    """Count the repeats that have been made, a few failed calls aside. New ones come on top of these."""
    work = _repeats(store, judge, MAX_REPEATS)
    for run in range(1, MAX_REPEATS + 1):
        tasks = [task for task in work.listed if task.repeat == run]
        if plan(ListedWork(store, work.judge, tasks), RunOptions()).calls > SMALL_SHARE * len(tasks):
            return run - 1
    return MAX_REPEATS


def _repeats(store: Store, name: str, times: int) -> ListedWork[tuple[str, int], Trace, Outcome]:
    """Make the work of judging each dev trace in each run. Run 0 is the stored one."""
    if not 1 <= times <= MAX_REPEATS:
        raise WorkbenchError(f"Repeat a run from 1 to {MAX_REPEATS} times.")
    version = next_version(store, name)
    judge = judge_for(version.spec)
    if not judge.can_run:
        raise WorkbenchError(f"{name!r} holds imported verdicts, so it cannot be run again.")
    with store.read() as db:
        labelled = splits.labelled(db, modes.named(db, version.mode), Part.DEV)
    if not labelled:
        raise WorkbenchError(f"The dev split of {version.mode!r} is empty. Label traces, then split them.")
    tasks = [Task((item.trace.id, run), item.trace, run) for run in range(times + 1) for item in labelled]
    return ListedWork(store, judge, tasks)
