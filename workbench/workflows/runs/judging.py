"""Taking each task from its calls to its result, a few at a time, so that memory does not grow."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic

from workbench.core.garbage import rare_collections
from workbench.core.verdicts import Cause
from workbench.judges.protocol import Call, ItemT, LikelyCall, ResultT
from workbench.models.budget import Cap
from workbench.models.calls import Endpoint, Reply
from workbench.models.options import RunOptions
from workbench.reports.runs import progress_note
from workbench.store.runs import replies
from workbench.workflows.runs.model_calls import DELETED, ModelCalls
from workbench.workflows.runs.work import KeyT, Task, Work

# (done, total, note), where a second line of the note says what goes wrong. To end the work, it raises.
Progress = Callable[..., None]
_SAVE_EVERY_SECONDS = 1.0
_SAVE_EVERY_RESULTS = 5000


@dataclass(slots=True)
class _OpenTask(Generic[KeyT, ItemT]):
    task: Task[KeyT, ItemT]
    afresh: Sequence[Call] = ()  # whose stored replies held no verdict, and are asked for again
    calls: list[Call] = field(default_factory=list)
    any_sent: bool = False
    replies: dict[int, Reply] = field(default_factory=dict)  # by the number of their call


class Judging(Generic[KeyT, ItemT, ResultT]):
    """With `is_dry`, only stored replies are used, and a task that lacks one gets no result."""

    def __init__(
        self,
        work: Work[KeyT, ItemT, ResultT],
        options: RunOptions,
        progress: Progress | None = None,
        *,
        known: int = 0,
        total: int = 0,
        cap: Cap | None = None,
        asked_at: float | None = None,
        is_dry: bool = False,
        saves: bool = True,
    ) -> None:
        self.calls = ModelCalls[tuple[_OpenTask[KeyT, ItemT], int]](
            work.store, work.judge.endpoints, options, work.deleted, cap=cap, asked_at=asked_at, is_dry=is_dry
        )
        self.tried = self.cached = self.errors = 0
        self.unasked: Counter[Cause] = Counter()  # tasks that got no verdict without a call
        self.last_error: str | None = None
        self._work, self._judge, self._retries, self._saves = work, work.judge, options.retry, saves
        self._progress, self._known, self._total = progress, known, total
        self._unsaved: list[tuple[Task[KeyT, ItemT], ResultT]] = []
        self._later: dict[KeyT, tuple[_OpenTask[KeyT, ItemT], Sequence[LikelyCall]]] = {}  # for a quote
        self._saved_at = time.monotonic()
        self._first_paid: tuple[float, int] | None = None  # when, and how many tasks were done by then

    def go_through(self, tasks: Iterable[Task[KeyT, ItemT]]) -> None:
        calls = self.calls
        try:
            with rare_collections(), calls:
                for task in self._work.prepared(tasks):
                    self._advance(_OpenTask(task))
                    while calls.is_full and calls.is_busy:
                        self._take_replies()
                    if self._save_if_due():
                        self._report()
                    if calls.stopped:
                        break
                while calls.is_busy:
                    self._take_replies()
        finally:
            self._save()
        self._report()

    def add_likely_calls(self) -> None:
        """End a quote with the expected share of the calls that hang on replies still to come."""
        due: dict[Endpoint, float] = defaultdict(lambda: 0.5)
        for open_task, likely in self._later.values():
            for call, chance in likely:
                due[call.endpoint] += chance
                if due[call.endpoint] >= 1:
                    due[call.endpoint] -= 1
                    self._add(open_task, call)
        self.calls.step()

    def _advance(self, open_task: _OpenTask[KeyT, ItemT]) -> None:
        """Make the task's next calls or, if it needs none, record its result."""
        task = open_task.task
        received = [open_task.replies[number] for number in range(len(open_task.calls))]
        calls = self._judge.calls(task.item, received)
        for call in calls:
            self._add(open_task, call)
        if not self._saves:
            likely = self._judge.later_calls(task.item, received) if calls else ()
            self._later[task.key] = (open_task, likely)
        if calls:
            return
        if self._judge.runs_code and not self._saves:  # users' code may cost money, which a quote must not
            self.tried += 1
            return
        result = self._judge.read(task.item, received)
        no_verdict = self._judge.no_verdict_in(result)
        is_cached = bool(received) and not open_task.any_sent
        if no_verdict is not None and is_cached and self._retries and not open_task.afresh:
            blamed = self._judge.replies_to_retry(task.item, received)
            afresh = [call for call, reply in zip(open_task.calls, received, strict=True) if reply in blamed]
            if afresh:
                self._advance(_OpenTask(task, afresh))
                return
        self._unsaved.append((task, result))
        self.tried += 1
        self.cached += is_cached
        if no_verdict is not None and not received:
            self.unasked[no_verdict.cause] += 1
        if no_verdict is not None and no_verdict.cause is Cause.ERROR:
            self.errors += 1
            self.last_error = no_verdict.detail

    def _add(self, open_task: _OpenTask[KeyT, ItemT], call: Call) -> None:
        tag = (open_task, len(open_task.calls))
        self.calls.add(tag, self._about(open_task.task, call), afresh=call in open_task.afresh)
        open_task.calls.append(call)

    def _about(self, task: Task[KeyT, ItemT], call: Call) -> Call:
        """Name the traces in the prompt, so that deleting any of them finds the reply."""
        traces = self._judge.traces_in(task.item)
        names = [*call.request.about, *(trace.id for trace in traces)]
        if not self._work.is_in_project:
            names += [alias for trace in traces for alias in replies.aliases_of(trace)]
        repeat = call.request.repeat + task.repeat
        return Call(call.endpoint, replace(call.request, about=tuple(names), repeat=repeat))

    def _take_replies(self) -> None:
        for answer in self.calls.step():
            open_task, number = answer.tag
            open_task.replies[number] = answer.reply
            open_task.any_sent |= answer.was_sent
            if len(open_task.replies) == len(open_task.calls):
                self._advance(open_task)
        if self.calls.paid and self._first_paid is None:
            self._first_paid = time.monotonic(), self._done
        self._save_if_due()  # until then, the stored replies stand in for their results
        self._report()

    def _save_if_due(self) -> bool:
        is_due = time.monotonic() - self._saved_at > _SAVE_EVERY_SECONDS
        if not is_due and len(self._unsaved) < _SAVE_EVERY_RESULTS:
            return False
        self._save()
        return True

    def _save(self) -> None:
        unsaved, self._unsaved = self._unsaved, []
        if unsaved and self._saves and not self._work.save_unless_deleted(unsaved):
            self.calls.stop(DELETED)
        self._saved_at = time.monotonic()

    @property
    def _done(self) -> int:
        """A task whose call failed is still to do."""
        return self._known + self.tried - self.errors

    def _report(self) -> None:
        if not self._progress:
            return
        note = ""
        if self._judge.endpoints:
            note = f"{progress_note(self.calls.cost, self._seconds_left())}\n{self.calls.trouble}".strip()
        self._progress(self._done, self._total, note)

    def _seconds_left(self) -> float | None:
        if self._first_paid is None:
            return None
        since, done_then = self._first_paid
        elapsed = time.monotonic() - since
        if self._done == done_then or elapsed < 1:
            return None
        return (self._total - self._done) * elapsed / (self._done - done_then)
