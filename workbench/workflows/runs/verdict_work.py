"""A pass/fail judge's work on a batch, or on a part of the split."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from workbench.core.hashing import trace_key
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict, Outcome, Tally
from workbench.judges.kinds import judge_for
from workbench.judges.kinds.cascade import ASKED_DEAR
from workbench.models.calls import cache_key
from workbench.store.data import batches, scopes
from workbench.store.data.scopes import Scope
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions, members, outcomes, validations
from workbench.store.judges.judge_versions import Version
from workbench.store.runs import pending
from workbench.store.runs.pending import ALL_KEYS
from workbench.workflows.runs.work import Counts, Task, Work

_PAGE = 1000


class VersionWork(Work[str, Trace, Outcome]):
    """A version's stored outcomes, wherever they are. It has nothing new to judge."""

    has_stored_traces = True

    def __init__(self, store: Store, version: Version) -> None:
        super().__init__(store, judge_for(version.spec))
        self.version = version
        self.results_name = f"outcomes {version.id} {version.fingerprint}"

    def counts(self) -> Counts:
        return Counts(0, 0, {})

    def tasks(self, again: Collection[Cause]) -> Iterator[Task[str, Trace]]:
        return iter(())

    def save(self, db: Db, results: Mapping[str, Outcome]) -> None:
        outcomes.save(db, self.version, results)

    def deleted(self, db: Db, trace_ids: Collection[str]) -> Collection[str]:
        """A version goes with the traces that it quotes as examples."""
        return super().deleted(db, trace_ids) if judge_versions.exists(db, self.version) else trace_ids

    def judged_tasks(self) -> Iterator[Task[str, Trace]]:
        keys = ALL_KEYS
        while keys:
            with self.store.read() as db:
                page = pending.judged_page(db, self.version, _PAGE, keys)
            yield from (Task(trace.id, trace) for trace in page)
            keys = _after(page, keys)

    def first_requests(self) -> Iterator[str]:
        """Give the cache keys of the first calls behind its outcomes."""
        judges = [judge for judge in self.judge.plain_judges if judge.endpoints]
        for task in self.judged_tasks() if judges else ():
            calls = (call for judge in judges for call in judge.calls(task.item, ()))
            yield from (cache_key(call.endpoint, call.request) for call in calls)

    def after_rereading(self, db: Db) -> None:
        validations.mark_if_verdicts_changed(db, self.version)


class VerdictWork(VersionWork):
    def __init__(self, store: Store, version: Version, scope: Scope) -> None:
        super().__init__(store, version)
        self.scope = scope

    def tally(self) -> Tally:
        with self.store.read() as db:
            if self.scope.batch:  # it may have grown
                self.scope = Scope.of_batch(batches.named(db, self.scope.name))
            return pending.tally(db, self.version, self.scope)

    def asked_dear(self) -> int | None:
        """Count the traces that a cascade has put to its dear judge. It is None for other judges."""
        if not self.judge.spec.bands:
            return None
        with self.store.read() as db:
            return members.count_critiques(db, self.version, self.scope, ASKED_DEAR)

    def counts(self) -> Counts:
        tally = self.tally()
        return Counts(tally.size, tally.unjudged, tally.causes)

    def tasks(self, again: Collection[Cause]) -> Iterator[Task[str, Trace]]:
        """From the first that was never tried, and round: calls that keep failing cannot hold up the rest."""
        with self.store.read() as db:
            untried = pending.page(db, self.version, self.scope, (), 1)
        start = trace_key(untried[0].id) if untried else ALL_KEYS.stop
        for keys in (range(start, ALL_KEYS.stop), range(ALL_KEYS.start, start)):
            while keys:
                with self.store.read() as db:
                    page = pending.page(db, self.version, self.scope, again, _PAGE, keys)
                yield from (Task(trace.id, trace) for trace in page)
                keys = _after(page, keys)

    def no_verdicts(self) -> Sequence[NoVerdict]:
        with self.store.read() as db:
            return pending.no_verdicts(db, self.version, self.scope)

    def first_tasks(self, count: int) -> Sequence[Task[str, Trace]]:
        with self.store.read() as db:
            return [Task(trace.id, trace) for trace in scopes.sample(db, self.scope, count)]


def _after(page: list[Trace], keys: range) -> range:
    start = trace_key(page[-1].id) + 1 if page else keys.stop
    return range(start, keys.stop)
