"""Judging dev traces with candidates, through the one run: cached, retried, and under one cap."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from workbench.calibration.dev_halves import DevTrace
from workbench.calibration.gain import has_failed
from workbench.core.errors import IncompleteRunError
from workbench.core.unknown import SMALL_SHARE
from workbench.core.verdicts import Outcome
from workbench.judges.candidates import prompts_key
from workbench.judges.kinds import judge_for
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
        tasks = [Task(item.trace.id, item.trace) for item in traces if item.trace.id not in known]
        if tasks:
            work = ListedWork(self.store, judge_for(spec), tasks)
            report = run(work, self.options, self._report, self.cap)
            self.count(report.paid + report.cached, report.cost)
            if report.stopped:
                raise IncompleteRunError(report.stopped)
            outcomes = known | work.results
            failed = sum(has_failed(outcomes[item.trace.id]) for item in traces)
            if report.errors and failed > SMALL_SHARE * len(traces):
                raise IncompleteRunError(f"{failed:,} of {len(traces):,} calls failed. {report.last_error}")
            known.update(work.results)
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
        self.count(asked.paid + asked.cached, asked.cost)
        return asked.replies[0]

    def remember(self, spec: JudgeSpec, outcomes: Mapping[str, Outcome]) -> None:
        """Take outcomes, by trace id, that no run could ask for."""
        self._outcomes[prompts_key(spec)].update(outcomes)

    def count(self, calls: int, cost: float | None) -> None:
        """Add a run that spent from the cap."""
        self.calls += calls
        self.cost = None if self.cost is None or cost is None else self.cost + cost

    def _report(self, done: int, _total: int | None, note: str = "") -> None:
        if self._progress:
            trouble = note.partition("\n")[2]
            note = f"{progress_note(self.cost, None)}\n{trouble}".strip()
            self._progress(self.calls + done, self._most_calls, note)
