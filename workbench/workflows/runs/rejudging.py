"""Judging a few traces, or altered copies of them, where only the replies are kept."""

from collections.abc import Sequence

from workbench.core.errors import WorkbenchError
from workbench.core.traces import Trace
from workbench.core.verdicts import NoVerdict, Outcome
from workbench.judges.passfail import local_judge, outcome_of, request_for
from workbench.judges.spec import JudgeSpec
from workbench.models.calls import Request
from workbench.models.options import RunOptions
from workbench.store.db.database import Store
from workbench.workflows.runs.model_calls import Progress, ask


class StoppedError(WorkbenchError):
    """The calls stopped early, as at a spending cap. The replies so far are stored."""


def judge_each(
    store: Store,
    spec: JudgeSpec,
    tasks: Sequence[tuple[Trace, int]],
    options: RunOptions,
    progress: Progress | None = None,
) -> tuple[list[Outcome], float | None]:
    """The outcome of each (trace, repeat), and what they cost."""
    if spec.endpoint is None:
        judge = local_judge(spec)
        return [judge(trace) for trace, _ in tasks], 0.0
    asked = [request_for(spec, trace, repeat) for trace, repeat in tasks]
    answers = ask(
        store,
        spec.endpoint,
        [each for each in asked if isinstance(each, Request)],
        options=options,
        progress=progress,
        unusable=lambda reply: isinstance(outcome_of(spec, reply).verdict, NoVerdict),
    )
    if answers.stopped:
        raise StoppedError(answers.stopped)
    given = (outcome_of(spec, reply) for reply in answers.replies)
    return [next(given) if isinstance(each, Request) else each for each in asked], answers.cost
