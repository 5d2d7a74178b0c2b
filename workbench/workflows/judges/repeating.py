"""Judging dev again, to see how often verdicts flip."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Statistic
from workbench.core.intervals import wilson
from workbench.core.labels import Part
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict, Verdict
from workbench.judges.authorship import refuse_self_judging
from workbench.judges.passfail import request_for
from workbench.judges.spec import JudgeSpec
from workbench.models.calls import Request
from workbench.models.options import RunOptions
from workbench.store.db.database import Store
from workbench.store.labelling import modes, splits
from workbench.workflows.judges.editing import current_version
from workbench.workflows.runs.model_calls import CostEstimate, Progress, quote
from workbench.workflows.runs.rejudging import judge_each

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
    store: Store, judge: str, times: int = 1, *, progress: Progress | None = None, **run_options: Any
) -> Stability:
    """Judge dev `times` more, to see how often a verdict flips. The stored verdicts stay as they are."""
    spec, tasks = _to_repeat(store, judge, times)
    outcomes, cost = judge_each(store, spec, tasks, RunOptions(**run_options), progress)
    verdicts: dict[str, list[Verdict]] = {trace.id: [] for trace, _ in tasks}
    for (trace, _), outcome in zip(tasks, outcomes, strict=True):
        if isinstance(outcome.verdict, Verdict):
            verdicts[trace.id].append(outcome.verdict)
    compared = sum(len(given) > 1 for given in verdicts.values())
    flipped = [trace_id for trace_id, given in verdicts.items() if len(set(given)) > 1]
    causes = [each.verdict.cause for each in outcomes if isinstance(each.verdict, NoVerdict)]
    rate = wilson(len(flipped), compared, if_empty="No dev trace got a verdict in two runs.")
    return Stability(times + 1, rate, flipped, len(verdicts) - compared, causes.count(Cause.ERROR), cost)


def quote_repeat(store: Store, judge: str, times: int = 1, **run_options: Any) -> CostEstimate:
    """What `repeat_run` would pay for."""
    spec, tasks = _to_repeat(store, judge, times)
    if spec.endpoint is None:
        return CostEstimate(0, 0.0)
    asked = (request_for(spec, trace, repeat) for trace, repeat in tasks)
    requests = [each for each in asked if isinstance(each, Request)]
    return quote(store, spec.endpoint, requests, RunOptions(**run_options))


def _to_repeat(store: Store, judge: str, times: int) -> tuple[JudgeSpec, list[tuple[Trace, int]]]:
    """Each dev trace with the number of each run. Run 0 is the stored one."""
    if not 1 <= times <= MAX_REPEATS:
        raise WorkbenchError(f"Repeat a run from 1 to {MAX_REPEATS} times.")
    version = current_version(store, judge)
    spec = JudgeSpec.of(version.spec)
    if spec.kind == "recorded":
        raise WorkbenchError(f"{judge!r} holds imported verdicts, so it cannot be run again.")
    with store.read() as db:
        labelled = splits.labelled(db, modes.named(db, version.mode), Part.DEV)
    if not labelled:
        raise WorkbenchError(f"The dev split of {version.mode!r} is empty. Label traces, then split them.")
    refuse_self_judging(spec, (item.trace.model for item in labelled))
    return spec, [(item.trace, repeat) for repeat in range(times + 1) for item in labelled]
