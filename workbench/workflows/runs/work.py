"""What a run has to judge, and where its results go."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Generic, NamedTuple, TypeVar, cast

from workbench.core.verdicts import Cause, NoVerdict
from workbench.judges.protocol import ItemT, Judge, ResultT
from workbench.store.db.database import Store
from workbench.store.db.sql import Db, chunks
from workbench.store.runs import pending
from workbench.workflows.judges.members import recorded_versions, with_imported_verdicts

KeyT = TypeVar("KeyT")
_LOOKED_UP_AT_ONCE = 200


class Task(NamedTuple, Generic[KeyT, ItemT]):
    key: KeyT  # what its result is stored under
    item: ItemT
    repeat: int = 0  # a deliberate rerun, which gets a reply of its own


class Counts(NamedTuple):
    total: int
    unjudged: int
    causes: Mapping[Cause, int]  # of the results that are no verdict

    def left(self, again: Collection[Cause]) -> int:
        return self.unjudged + sum(self.causes.get(cause, 0) for cause in again)


class Work(ABC, Generic[KeyT, ItemT, ResultT]):
    """A judge and its items. `run` and `plan` do the rest, alike for verdicts, preferences and scores."""

    results_name: str | None = None  # the stored results that must all be read by one reader
    is_in_project = True  # False where users bring the traces
    has_stored_traces = False  # True where each is sure to be the very trace that is stored under its id
    checks_authors = True  # False where judging its own answers is the point

    def __init__(self, store: Store, judge: Judge[ItemT, ResultT]) -> None:
        self.store, self.judge = store, judge

    @abstractmethod
    def counts(self) -> Counts: ...

    @abstractmethod
    def tasks(self, again: Collection[Cause]) -> Iterator[Task[KeyT, ItemT]]:
        """Those with no result, or with no verdict for one of these causes, in a random order."""

    @abstractmethod
    def save(self, db: Db, results: Mapping[KeyT, ResultT]) -> None: ...

    def prepared(self, tasks: Iterable[Task[KeyT, ItemT]]) -> Iterator[Task[KeyT, ItemT]]:
        """Give the traces of a panel or a cascade what was imported for its members."""
        if not self.judge.members:
            yield from tasks
            return
        with self.store.read() as db:
            recorded = recorded_versions(db, self.judge.spec)
        for chunk in chunks(tasks, _LOOKED_UP_AT_ONCE):
            traces = [self.judge.traces_in(task.item)[0] for task in chunk]
            with self.store.read() as db:
                traces = with_imported_verdicts(db, recorded, traces, are_stored=self.has_stored_traces)
            for task, trace in zip(chunk, traces, strict=True):
                yield task._replace(item=cast(ItemT, trace))

    def save_unless_deleted(self, judged: Sequence[tuple[Task[KeyT, ItemT], ResultT]]) -> bool:
        """Store the results, unless any is of a trace that has been deleted. Returns whether it did."""
        trace_ids = {trace.id for task, _ in judged for trace in self.judge.traces_in(task.item)}
        with self.store.write() as db:
            if self.deleted(db, trace_ids):
                return False
            self.save(db, {task.key: result for task, result in judged})
        return True

    def deleted(self, db: Db, trace_ids: Collection[str]) -> Collection[str]:
        """Those of the traces about which nothing may be stored any more."""
        return pending.missing_traces(db, trace_ids) if self.is_in_project else ()

    def no_verdicts(self) -> Sequence[NoVerdict]:
        """Say why each result that is no verdict is none. Only work on a sealed test split is asked."""
        return ()

    def first_tasks(self, count: int) -> Sequence[Task[KeyT, ItemT]]:
        """Give some of its tasks, judged or not. Only work with a `results_name` is asked."""
        return ()

    def judged_tasks(self) -> Iterator[Task[KeyT, ItemT]]:
        """Every task that has a result under `results_name`."""
        return iter(())

    def some_judged_tasks(self, count: int) -> Sequence[Task[KeyT, ItemT]]:
        """Give a few tasks whose stored replies show how much the model writes."""
        return list(islice(self.judged_tasks(), count))

    def after_rereading(self, db: Db) -> None:
        """Withdraw whatever rested on results that a new reader has changed."""
        return


class ListedWork(Work[KeyT, ItemT, ResultT]):
    """Tasks whose results go to the caller. Only their replies are stored."""

    def __init__(
        self,
        store: Store,
        judge: Judge[ItemT, ResultT],
        tasks: Sequence[Task[KeyT, ItemT]],
        *,
        is_in_project: bool = True,
        checks_authors: bool = True,
    ) -> None:
        super().__init__(store, judge)
        self.is_in_project, self.checks_authors = is_in_project, checks_authors
        self.listed = tasks
        self.results: dict[KeyT, ResultT] = {}

    def counts(self) -> Counts:
        return Counts(len(self.listed), len(self.listed) - len(self.results), {})

    def tasks(self, again: Collection[Cause]) -> Iterator[Task[KeyT, ItemT]]:
        return iter(self.listed)

    def no_verdicts(self) -> Sequence[NoVerdict]:
        reasons = map(self.judge.no_verdict_in, self.results.values())
        return [reason for reason in reasons if reason is not None]

    def save(self, db: Db, results: Mapping[KeyT, ResultT]) -> None:
        self.results.update(results)

    def save_unless_deleted(self, judged: Sequence[tuple[Task[KeyT, ItemT], ResultT]]) -> bool:
        """With no transaction, so that a judge in users' own code never waits for a writer."""
        self.results.update((task.key, result) for task, result in judged)
        return True
