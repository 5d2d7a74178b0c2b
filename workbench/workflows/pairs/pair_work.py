"""A comparison judge's work: each pair in each order that its policy needs."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice

from workbench.core.garbage import no_collections
from workbench.core.verdicts import Cause, NoVerdict
from workbench.judges.kinds import pair_judge_for
from workbench.judges.kinds.model_pair import PairExample
from workbench.judges.protocol import PairJudge, TwoAnswers
from workbench.pairwise.matches import Preference
from workbench.pairwise.orders import swaps
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.pairs import comparisons, pair_labels
from workbench.store.pairs.comparisons import Comparison, Pair, Showing
from workbench.workflows.runs.work import Counts, Task, Work


def judge_of(store: Store, comparison: Comparison) -> PairJudge:
    return pair_judge_for(comparison.judge, _examples(store, comparison))


class PairWork(Work[Showing, TwoAnswers, Preference]):
    @no_collections()
    def __init__(self, store: Store, comparison: Comparison, pairs: Sequence[Pair], runs: int = 1) -> None:
        examples = _examples(store, comparison)
        super().__init__(store, pair_judge_for(comparison.judge, examples))
        self.results_name = f"preferences {comparison.id} {comparison.fingerprint}"
        self._comparison = comparison
        self._quoted_ids = {trace.id for example in examples for trace in (example.first, example.second)}
        self._tasks = [
            _task(pair, Showing(pair.key, swapped, run))
            for pair in pairs
            if pair.score_by_rule is None
            for swapped in swaps(comparison.order, pair.question_id, pair.model_a, pair.model_b)
            for run in range(runs)
        ]
        self._results: dict[Showing, float | NoVerdict] = {}  # as `counts` last found them
        self._before_rereading: dict[Showing, float | NoVerdict] = {}

    def counts(self) -> Counts:
        with self.store.read() as db:
            self._results = comparisons.shares_of(db, self._comparison)
        results = [self._results[task.key] for task in self._tasks if task.key in self._results]
        causes = Counter(result.cause for result in results if isinstance(result, NoVerdict))
        return Counts(len(self._tasks), len(self._tasks) - len(results), dict(causes))

    def no_verdicts(self) -> Sequence[NoVerdict]:
        with self.store.read() as db:
            stored = comparisons.preferences_of(
                db, self._comparison, {task.key.pair_key for task in self._tasks}
            )
        results = (stored[task.key].first for task in self._tasks if task.key in stored)
        return [result for result in results if isinstance(result, NoVerdict)]

    def tasks(self, again: Collection[Cause]) -> Iterator[Task[Showing, TwoAnswers]]:
        for task in self._tasks:
            result = self._results.get(task.key)
            if result is None or (isinstance(result, NoVerdict) and result.cause in again):
                yield task

    def save(self, db: Db, results: Mapping[Showing, Preference]) -> None:
        comparisons.save_preferences(db, self._comparison, results)

    def deleted(self, db: Db, trace_ids: Collection[str]) -> Collection[str]:
        """Any reply may quote the examples."""
        deleted = super().deleted(db, {*trace_ids, *self._quoted_ids})
        return deleted if self._quoted_ids.isdisjoint(deleted) else trace_ids

    def first_tasks(self, count: int) -> Sequence[Task[Showing, TwoAnswers]]:
        return self._tasks[:count]

    def judged_tasks(self) -> Iterator[Task[Showing, TwoAnswers]]:
        with self.store.read() as db:
            stored = self._before_rereading = comparisons.shares_of(db, self._comparison)
            pairs = comparisons.pairs_of(db, self._comparison, scheduled=False) if stored else []
        by_key = {pair.key: pair for pair in pairs}
        return (_task(by_key[showing.pair_key], showing) for showing in stored)

    def some_judged_tasks(self, count: int) -> Sequence[Task[Showing, TwoAnswers]]:
        return list(islice((task for task in self._tasks if task.key in self._results), count))

    def after_rereading(self, db: Db) -> None:
        if _shares(comparisons.shares_of(db, self._comparison)) != _shares(self._before_rereading):
            comparisons.save(db, self._comparison.name, rereadings=self._comparison.rereadings + 1)


def _shares(results: Mapping[Showing, float | NoVerdict]) -> dict[Showing, float]:
    return {showing: result for showing, result in results.items() if not isinstance(result, NoVerdict)}


def _task(pair: Pair, showing: Showing) -> Task[Showing, TwoAnswers]:
    return Task(showing, (pair.b, pair.a) if showing.swapped else (pair.a, pair.b), showing.run)


def _examples(store: Store, comparison: Comparison) -> list[PairExample]:
    """The winner comes first and second in turn, so that the examples teach no side."""
    if not comparison.examples:
        return []
    with store.read() as db:
        labelled = pair_labels.examples(db, comparison)
    examples = []
    for position, (pair, score_a, reason) in enumerate(labelled):
        share = 1.0 - position % 2
        first, second = (pair.a, pair.b) if score_a == share else (pair.b, pair.a)
        examples.append(PairExample(first, second, share, reason))
    return examples
