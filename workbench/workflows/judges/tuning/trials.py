"""Judging dev traces with candidates, through the one run: cached, retried, and under one cap."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from workbench.calibration.dev_halves import DevTrace
from workbench.core.errors import IncompleteRunError
from workbench.core.unknown import SMALL_SHARE
from workbench.core.verdicts import Cause, NoVerdict, Outcome
from workbench.judges.candidates import prompts_key
from workbench.judges.kinds import judge_for
from workbench.judges.parsing.reader import EMPTY_REPLY
from workbench.judges.spec import JudgeSpec
from workbench.judges.thresholds import threshold_of
from workbench.models.budget import Cap
from workbench.models.calls import Endpoint, Reply, Request
from workbench.models.options import RunOptions
from workbench.reports.runs import progress_note
from workbench.store.db.database import Store
from workbench.workflows.runs.judging import Progress
from workbench.workflows.runs.plain_requests import ask
from workbench.workflows.runs.run import run
from workbench.workflows.runs.work import ListedWork, Task

_FEW_EMPTY_REPLIES = 4
_EMPTY = Outcome(NoVerdict(Cause.ERROR, EMPTY_REPLY))  # so that a rival gains nothing by it


class FailedCallsError(IncompleteRunError):
    """Too many of one candidate's calls failed, though nothing stopped the run."""


class Trials:
    """Every call of one tuning. Only replies are stored, so no candidate becomes a version by being tried."""

    def __init__(
        self, store: Store, options: RunOptions, cap: Cap, progress: Progress | None, most_calls: int
    ) -> None:
        self.store, self.options, self.cap = store, options, cap
        self.calls = 0  # that the search has needed, whether paid for now or answered by a stored reply
        self.cost: float | None = 0.0
        self._progress, self._most_calls = progress, most_calls
        self._outcomes: dict[str, dict[str, Outcome]] = defaultdict(dict)  # by prompts, then by trace id

    @property
    def candidates_tried(self) -> int:
        return sum(map(bool, self._outcomes.values()))

    def judge(self, spec: JudgeSpec, traces: Sequence[DevTrace]) -> list[Outcome]:
        """Give each trace's outcome, or raise IncompleteRunError at the cap or a failing model."""
        known = self._outcomes[prompts_key(spec)]
        new = [item for item in traces if item.trace.id not in known]
        if new:
            outcomes = known | self._answered(spec, new)
            details = _errors(outcomes[item.trace.id] for item in traces)
            if len(details) > SMALL_SHARE * len(traces):
                raise FailedCallsError(f"{len(details):,} of {len(traces):,} calls failed. {details[-1]}")
            known.update(outcomes)
        threshold = threshold_of(spec)
        as_read = [known[item.trace.id] for item in traces]
        return list(map(threshold.applied, as_read)) if threshold else as_read

    def ask(self, endpoint: Endpoint, request: Request) -> Reply:
        """Put a ready-made prompt to a model. The reply has Cause.ERROR if it failed or was not sent."""
        asked = ask(
            self.store,
            endpoint,
            [request],
            options=self.options,
            progress=self._report,
            is_in_project=True,
            cap=self.cap,
        )
        self._count(asked.paid + asked.cached, asked.cost)
        return asked.replies[0]

    def remember(self, spec: JudgeSpec, outcomes: Mapping[str, Outcome]) -> None:
        """Take outcomes, by trace id, that no run could ask for."""
        self._outcomes[prompts_key(spec)].update(outcomes)

    def _answered(self, spec: JudgeSpec, traces: Sequence[DevTrace]) -> dict[str, Outcome]:
        """A server in trouble may send empty replies. These are stored, so a spate of them is asked again."""
        outcomes = self._run(spec, traces, self.options)
        if spec.provider == "hf":  # it has no server, so an empty reply is the prompt's doing
            return outcomes
        spate = max(len(traces) / 2, _FEW_EMPTY_REPLIES)
        empty = [item for item in traces if _is_empty(outcomes[item.trace.id])]
        if len(empty) > spate:
            outcomes |= self._run(spec, empty, replace(self.options, retry=True))
            empty = [item for item in empty if _is_empty(outcomes[item.trace.id])]
        if len(empty) > spate:
            raise FailedCallsError(f"{len(empty):,} of the model's {len(traces):,} replies were empty.")
        return outcomes | {item.trace.id: _EMPTY for item in empty}

    def _run(self, spec: JudgeSpec, traces: Sequence[DevTrace], options: RunOptions) -> dict[str, Outcome]:
        work = ListedWork(self.store, judge_for(spec), [Task(item.trace.id, item.trace) for item in traces])
        report = run(work, options, self._report, self.cap)
        self._count(report.paid + report.cached, report.cost)
        if report.stopped:
            raise IncompleteRunError(report.stopped)
        return dict(work.results)

    def _count(self, calls: int, cost: float | None) -> None:
        self.calls += calls
        self.cost = None if self.cost is None or cost is None else self.cost + cost

    def _report(self, done: int, _total: int | None, note: str = "") -> None:
        if self._progress:
            trouble = note.partition("\n")[2]
            note = f"{progress_note(self.cost, None)}\n{trouble}".strip()
            self._progress(self.calls + done, self._most_calls, note)


def _is_empty(outcome: Outcome) -> bool:
    verdict = outcome.verdict
    if not isinstance(verdict, NoVerdict):
        return False
    return verdict.cause is Cause.UNPARSED and verdict.detail.strip() in ("", EMPTY_REPLY)


def _errors(outcomes: Iterable[Outcome]) -> list[str]:
    """Say why each failed call failed. Empty replies are counted apart."""
    verdicts = (outcome.verdict for outcome in outcomes if outcome is not _EMPTY)
    return [each.detail for each in verdicts if isinstance(each, NoVerdict) and each.cause is Cause.ERROR]
