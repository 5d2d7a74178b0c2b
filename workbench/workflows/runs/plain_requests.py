"""Putting ready-made prompts to a model, where no judge reads the replies."""

from collections.abc import Sequence
from dataclasses import dataclass

from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict
from workbench.judges.protocol import Call, Judge
from workbench.judges.spec import JudgeSpec
from workbench.models.budget import Cap
from workbench.models.calls import Endpoint, Reply, Request
from workbench.models.options import RunOptions
from workbench.models.prices import CRITIQUE_BYTES
from workbench.store.db.database import Store
from workbench.workflows.runs.judging import Progress
from workbench.workflows.runs.run import RunPlan, plan, run
from workbench.workflows.runs.work import ListedWork, Task

_DEFAULTS = RunOptions()


@dataclass(frozen=True, slots=True)
class CallResults:
    replies: list[Reply]  # one for each request, in order; Cause.ERROR where it failed or was never sent
    paid: int
    cached: int
    errors: int
    cost: float | None  # of this run's calls; None where unknown
    stopped: str | None  # why some requests were never sent


class Relay(Judge[Request, Reply]):
    """Stands where a judge would, and hands back the replies."""

    def __init__(self, endpoint: Endpoint, reply_bytes: int = CRITIQUE_BYTES) -> None:
        super().__init__(JudgeSpec(model=endpoint.model))
        self._endpoint, self.reply_bytes = endpoint, reply_bytes

    @property
    def endpoints(self) -> Sequence[Endpoint]:
        return (self._endpoint,)

    def calls(self, item: Request, replies: Sequence[Reply]) -> Sequence[Call]:
        return () if replies else (Call(self._endpoint, item),)

    def read(self, item: Request, replies: Sequence[Reply]) -> Reply:
        return replies[0]

    def traces_in(self, item: Request) -> Sequence[Trace]:
        return ()

    def no_verdict_in(self, result: Reply) -> NoVerdict | None:
        return NoVerdict(result.cause, result.text) if result.cause else None


def ask(
    store: Store,
    endpoint: Endpoint,
    requests: Sequence[Request],
    *,
    options: RunOptions = _DEFAULTS,
    progress: Progress | None = None,
    is_in_project: bool = False,
    cap: Cap | None = None,
) -> CallResults:
    """Get a reply to each request, paying only for those that were never answered before.

    `is_in_project` says that the traces which they are about are stored ones.
    """
    store.create()
    work = ListedWork(store, Relay(endpoint), _tasks(requests), is_in_project=is_in_project)
    report = run(work, options, progress, cap)
    unsent = Reply(f"Not sent. {report.stopped}", "", Cause.ERROR)
    in_order = [work.results.get(at, unsent) for at in range(len(requests))]
    errors = len(requests) - report.paid - report.cached
    return CallResults(in_order, report.paid, report.cached, errors, report.cost, report.stopped)


def quote(
    store: Store,
    endpoint: Endpoint,
    requests: Sequence[Request],
    options: RunOptions = _DEFAULTS,
    *,
    reply_bytes: int = CRITIQUE_BYTES,
) -> RunPlan:
    """What `ask` would pay for."""
    return plan(ListedWork(store, Relay(endpoint, reply_bytes), _tasks(requests)), options)


def _tasks(requests: Sequence[Request]) -> list[Task[int, Request]]:
    return [Task(at, request) for at, request in enumerate(requests)]
