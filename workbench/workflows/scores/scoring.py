"""Running a scorer over a batch."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Unpack

from workbench.core.hashing import trace_key
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict
from workbench.judges.kinds import scorer_for
from workbench.models.options import RunKeywords, RunOptions
from workbench.scoring.scale import Score
from workbench.store import scores
from workbench.store.data import batches
from workbench.store.data.batches import Batch
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.scores import Scored, Scorer
from workbench.workflows.runs.judging import Progress
from workbench.workflows.runs.run import RunPlan, plan, run
from workbench.workflows.runs.work import Counts, Task, Work

_PAGE = 2500


@dataclass(frozen=True, slots=True)
class ScoreRun:
    new: int = 0  # traces that this run tried
    cached: int = 0  # of those, answered by a stored reply
    errors: int = 0
    cost: float | None = 0.0  # dollars; None where unknown
    problem: str | None = None  # why the run is incomplete


def run_scorer(
    store: Store, scorer: str, batch: str, *, progress: Progress | None = None, **options: Unpack[RunKeywords]
) -> ScoreRun:
    """Score the traces of a batch that are not scored yet. The options are those of `run_judge`."""
    work, chosen = _ScoreWork(store, *scorer_and_batch(store, scorer, batch)), RunOptions(**options)
    if not work.judge.can_run:
        return ScoreRun()
    report = run(work, chosen, progress)
    problem = None
    if report.stopped:
        problem = f"The run stopped early. {report.stopped}"
    elif report.errors:
        problem = f"Some calls failed. {report.last_error}"
    return ScoreRun(report.tried, report.cached, report.errors, report.cost, problem)


def quote_scorer(store: Store, scorer: str, batch: str, **options: Unpack[RunKeywords]) -> RunPlan:
    """Say about how many calls `run_scorer` would pay for, and their cost. It makes no call."""
    return plan(_ScoreWork(store, *scorer_and_batch(store, scorer, batch)), RunOptions(**options))


def scored_batches(store: Store, scorer: str) -> list[str]:
    """Name the batches in which the scorer's current version has scores."""
    with store.read() as db:
        return scores.batches_of(db, scores.named(db, scorer))


def scorer_and_batch(store: Store, scorer: str, batch: str) -> tuple[Scorer, Batch]:
    with store.read() as db:
        return scores.named(db, scorer), batches.named(db, batch)


def batch_rows(store: Store, scorer: Scorer, batch: Batch, most: int | None = None) -> Iterator[Scored]:
    """Read the batch with its scores, in a fixed random order."""

    def rows() -> Iterator[Scored]:
        after = None
        while True:
            with store.read() as db:
                page = scores.page(db, scorer, batch, after, _PAGE)
            yield from page
            if len(page) < _PAGE:
                return
            after = trace_key(page[-1].trace.id)

    return islice(rows(), most)


class _ScoreWork(Work[str, Trace, Score]):
    def __init__(self, store: Store, scorer: Scorer, batch: Batch) -> None:
        super().__init__(store, scorer_for(scorer.spec))
        self.results_name = f"scores {scorer.id} {batch.id}"
        self._scorer, self._batch = scorer, batch

    def counts(self) -> Counts:
        with self.store.read() as db:
            batch = batches.named(db, self._batch.name)  # it may have grown
            totals = scores.totals(db, self._scorer, batch)
        return Counts(batch.size, totals.unscored, totals.causes)

    def tasks(self, again: Collection[Cause]) -> Iterator[Task[str, Trace]]:
        for row in batch_rows(self.store, self._scorer, self._batch):
            score = row.score
            if score is None or (isinstance(score.value, NoVerdict) and score.value.cause in again):
                yield Task(row.trace.id, row.trace)

    def save(self, db: Db, results: Mapping[str, Score]) -> None:
        scores.save(db, self._scorer, self._batch, results)

    def deleted(self, db: Db, trace_ids: Collection[str]) -> Collection[str]:
        """Scores go with their batch, even where another batch keeps the traces."""
        return scores.outside(db, self._batch, trace_ids)

    def first_tasks(self, count: int) -> Sequence[Task[str, Trace]]:
        rows = batch_rows(self.store, self._scorer, self._batch, count)
        return [Task(row.trace.id, row.trace) for row in rows]

    def judged_tasks(self) -> Iterator[Task[str, Trace]]:
        counts = self.counts()
        rows = batch_rows(self.store, self._scorer, self._batch) if counts.unjudged < counts.total else ()
        return (Task(row.trace.id, row.trace) for row in rows if row.score)
