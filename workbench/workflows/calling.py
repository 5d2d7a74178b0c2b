"""Putting traces to a judge outside a run: to see its prompt, to repeat dev, or from a user's own code."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Statistic, Undefined
from workbench.core.intervals import wilson
from workbench.core.labels import Part
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict, Outcome, Verdict
from workbench.judging.authorship import refuse_self_judging
from workbench.judging.calls import Request
from workbench.judging.options import RunOptions
from workbench.judging.passfail import renderer_for, request_for
from workbench.judging.spec import JudgeSpec
from workbench.prompts.templates import PARTS
from workbench.store import judges, modes, splits
from workbench.store.database import Store
from workbench.store.judges import Version
from workbench.workflows.asking import Progress, Quote, quote
from workbench.workflows.judges import current_version
from workbench.workflows.rejudging import judge_each
from workbench.workflows.validation import standing_validation

MAX_REPEATS = 20
STAND_IN = Trace("example", "(the last user turn)", "(the final answer)", ("(the reference)",))


@dataclass(frozen=True, slots=True)
class Stability:
    runs: int
    flip_rate: Statistic  # the share of dev traces that got both Pass and Fail
    flipped: Sequence[str]  # trace ids
    left_out: int  # traces with fewer than two verdicts
    errors: int  # calls that failed or were never sent
    cost: float | None


@dataclass(frozen=True, slots=True)
class PinnedJudge:
    """One version of a judge as a function, whatever becomes of the judge later."""

    store: Store
    version: Version
    validated_models: tuple[str, ...]
    options: RunOptions

    def __call__(self, trace: Trace | str, answer: str | None = None) -> Outcome:
        """Judge a Trace, or a question and its answer."""
        return self.judge_all([Trace("", trace, answer) if isinstance(trace, str) else trace])[0]

    def judge_all(self, traces: Iterable[Trace]) -> list[Outcome]:
        """Judge many traces concurrently."""
        spec, tasks = JudgeSpec.of(self.version.spec), [(trace, 0) for trace in traces]
        refuse_self_judging(spec, (trace.model for trace, _ in tasks))
        outcomes, _ = judge_each(self.store, spec, tasks, self.options)
        return list(map(self._as_validated, outcomes))

    def _as_validated(self, outcome: Outcome) -> Outcome:
        if self.validated_models and outcome.model and outcome.model not in self.validated_models:
            detail = (
                f"The reply came from {outcome.model}, but the judge was validated on "
                f"{', '.join(self.validated_models)}. Validate it again."
            )
            return Outcome(NoVerdict(Cause.ERROR, detail), outcome.critique, model=outcome.model)
        return outcome


def pinned_judge(store: Store, judge: str, version: int | None = None, **run_options: Any) -> PinnedJudge:
    """The validated version of a judge, to call on new traces with the prompt that it was validated on.

    That is the current version if its validation stands, else the latest whose does. Any version can be had
    by its number.
    """
    with store.read() as db:
        wanted = judges.named(db, judge, version)
        if JudgeSpec.of(wanted.spec).kind == "recorded":
            raise WorkbenchError(f"{judge!r} holds imported verdicts, so it cannot judge a new trace.")
        reasons = []
        for candidate in [wanted, *(reversed(judges.history(db, judge)) if version is None else ())]:
            validation = standing_validation(db, candidate)
            if not isinstance(validation, Undefined):
                return PinnedJudge(store, candidate, validation.models, RunOptions(**run_options))
            reasons.append(validation.reason)
    if version is None:
        raise WorkbenchError(f"{reasons[0]} To call it as it is, ask for version={wanted.number}.")
    return PinnedJudge(store, wanted, (), RunOptions(**run_options))


def preview_prompt(
    store: Store, judge: str, trace: str | Trace | None = None, version: int | None = None
) -> str:
    """The exact prompt for a Trace, for a train or dev trace by id, or by default for a dev trace."""
    found = current_version(store, judge)
    with store.read() as db:
        found = found if version is None else judges.named(db, judge, version)
    if not isinstance(trace, Trace):
        known = traces_to_preview(store, found.mode)
        if not (matching := [each for each in known if trace in (None, each.id)]):
            raise WorkbenchError(f"{trace!r} is not a train or dev trace with an answer. Choose one that is.")
        trace = matching[0]
    return prompt_of(JudgeSpec.of(found.spec), trace)


def traces_to_preview(store: Store, mode: str) -> list[Trace]:
    """Those of dev, then those of train; before any split, a stand-in."""
    with store.read() as db:
        found = modes.named(db, mode)
        labelled = [*splits.labelled(db, found, Part.DEV), *splits.labelled(db, found, Part.TRAIN)]
    return [item.trace for item in labelled if item.trace.answer is not None] or [STAND_IN]


def unseen_parts(store: Store, version: Version) -> list[str]:
    """The parts, such as "history", that train and dev traces have and this version's prompt leaves out."""
    spec = JudgeSpec.of(version.spec)
    if spec.kind != "model" or spec.rubric:
        return []
    traces, named = traces_to_preview(store, version.mode), renderer_for(spec).names
    return [part for part in PARTS if part not in named and any(getattr(trace, part) for trace in traces)]


def prompt_of(spec: JudgeSpec, trace: Trace) -> str:
    if spec.kind != "model":
        raise WorkbenchError(f"A {spec.kind} judge has no prompt.")
    request = request_for(spec, trace)
    if isinstance(request, Outcome):
        detail = request.verdict.detail if isinstance(request.verdict, NoVerdict) else ""
        raise WorkbenchError(f"{trace.id!r} gets no prompt. {detail}")
    return request.prompt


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


def quote_repeat(store: Store, judge: str, times: int = 1, **run_options: Any) -> Quote:
    """What `repeat_run` would pay for."""
    spec, tasks = _to_repeat(store, judge, times)
    if spec.endpoint is None:
        return Quote(0, 0.0)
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
