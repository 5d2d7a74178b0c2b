"""A validated judge as a function, for users' own code."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from pydantic import BaseModel

from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Undefined
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict, Outcome, models_in
from workbench.formats.tables.sources import BadRowError
from workbench.formats.traces.row_chats import chat_in
from workbench.judges.kinds import judge_for
from workbench.judges.protocol import PassFailJudge
from workbench.models.options import RunKeywords, RunOptions
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions, validations
from workbench.store.judges.judge_versions import Version
from workbench.store.runs import pending
from workbench.workflows.judges.releasing import released_version
from workbench.workflows.judges.staleness import current_validation
from workbench.workflows.runs.run import read_again_if_outdated, run_to_the_end
from workbench.workflows.runs.verdict_work import VersionWork
from workbench.workflows.runs.work import ListedWork, Task

Messages = Sequence[Any]  # as a chat API takes them


@dataclass(frozen=True, slots=True)
class PinnedJudge:
    """One version of a judge as a function, whatever becomes of the judge later."""

    store: Store
    version: Version
    judge: PassFailJudge
    validated_models: tuple[str, ...]
    options: RunOptions

    def __call__(self, trace: Trace | Messages | str, answer: str | None = None) -> Outcome:
        """Judge a Trace, a list of messages, or a question and its answer. `answer` may follow messages."""
        if isinstance(trace, str):
            trace = Trace("", trace, answer)
        elif answer is not None and not isinstance(trace, Trace):
            trace = [*trace, {"role": "assistant", "content": answer}]
        return self.judge_all([trace])[0]

    def judge_all(self, traces: Iterable[Trace | Messages]) -> list[Outcome]:
        """Judge many traces, or lists of messages, concurrently."""
        tasks = [Task(position, _as_trace(trace)) for position, trace in enumerate(traces)]
        work = _PinnedWork(self, tasks)
        run_to_the_end(work, self.options)
        others = set(models_in(outcome.model for outcome in work.results.values())) - set(
            self.validated_models
        )
        if self.validated_models and others:
            with self.store.write() as db:  # so that the next validation asks them
                validations.note_pinned_models(db, self.version, others)
        return [self._as_validated(work.results[task.key]) for task in tasks]

    def _as_validated(self, outcome: Outcome) -> Outcome:
        if self.validated_models and not set(models_in([outcome.model])) <= set(self.validated_models):
            detail = (
                f"The reply came from {outcome.model}, but the judge was validated on "
                f"{', '.join(self.validated_models)}. Validate it again."
            )
            return Outcome(NoVerdict(Cause.ERROR, detail), outcome.critique, model=outcome.model)
        return outcome


def _as_trace(given: Trace | Messages) -> Trace:
    """Read messages as an import does, so that they get the prompt that the judge was validated with."""
    if isinstance(given, Trace):
        return given
    if not isinstance(given, list | tuple) or not given:
        raise WorkbenchError("Give the judge a Trace, a list of messages, or a question and its answer.")
    # An SDK's reply is often appended to the list as it is.
    messages = [message.model_dump() if isinstance(message, BaseModel) else message for message in given]
    try:
        chat = chat_in({"messages": messages}, {})
    except BadRowError as error:
        raise WorkbenchError(f"The conversation cannot be read: {error}") from None
    return Trace("", **{name: value for name, value in chat._asdict().items() if name in Trace._fields})


class _PinnedWork(ListedWork[int, Trace, Outcome]):
    def __init__(self, pinned: PinnedJudge, tasks: Sequence[Task[int, Trace]]) -> None:
        super().__init__(pinned.store, pinned.judge, tasks, is_in_project=False)
        self._version = pinned.version
        self._stored_ids = {task.item.id for task in tasks}
        with self.store.read() as db:
            if self._has_lost_its_examples(db):
                raise WorkbenchError("This judge version is deleted, with its examples. Pin another one.")
            self._stored_ids.difference_update(pending.missing_traces(db, self._stored_ids))

    def deleted(self, db: Db, trace_ids: Collection[str]) -> Collection[str]:
        if self._has_lost_its_examples(db):
            return trace_ids
        return pending.missing_traces(db, self._stored_ids.intersection(trace_ids))

    def _has_lost_its_examples(self, db: Db) -> bool:
        return bool(self.judge.spec.all_examples) and not judge_versions.exists(db, self._version)


def pinned_judge(
    store: Store, judge: str, version: int | None = None, **options: Unpack[RunKeywords]
) -> PinnedJudge:
    """Return the validated version of a judge, to call on new traces with the very same prompt.

    That is the released version, whose validation must stand. Before any release it is the current version if
    its validation stands, else the latest whose does. Any version can be had by its number.
    """
    chosen = RunOptions(**options)
    with store.read() as db:
        wanted, *others = _candidates(db, judge, version)
    if not judge_for(wanted.spec).can_run:
        raise WorkbenchError(f"{judge!r} holds imported verdicts, so it cannot judge a new trace.")
    reasons = []
    for candidate in [wanted, *others]:
        read_again_if_outdated(VersionWork(store, candidate))
        with store.read() as db:
            validation = current_validation(db, candidate)
        if not isinstance(validation, Undefined):
            return PinnedJudge(store, candidate, judge_for(candidate.spec), validation.models, chosen)
        reasons.append(validation.reason)
    if version is None:
        raise WorkbenchError(f"{reasons[0]} To call it as it is, ask for version={wanted.number}.")
    return PinnedJudge(store, wanted, judge_for(wanted.spec), (), chosen)


def _candidates(db: Db, judge: str, number: int | None) -> list[Version]:
    if number is not None:
        return [judge_versions.named(db, judge, number)]
    released = released_version(db, judge)
    if released:
        return [released]
    return [judge_versions.named(db, judge), *reversed(judge_versions.history(db, judge))]
