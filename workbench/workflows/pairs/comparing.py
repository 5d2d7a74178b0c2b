"""Judging pairs of answers: a comparison's own, or any others with its judge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Unpack

from workbench.core.keywords import only
from workbench.core.verdicts import Cause
from workbench.formats.system_outputs import Systems
from workbench.judges.functions import PairFunction
from workbench.judges.protocol import TwoAnswers
from workbench.models.options import RunKeywords, RunOptions
from workbench.pairwise.matches import Preference
from workbench.store.db.database import Store
from workbench.store.db.rehearsal import rehearsal
from workbench.store.pairs import comparisons
from workbench.store.pairs.comparisons import Comparison, Pair
from workbench.workflows.pairs.comparisons import ComparisonSettings, set_up_comparison
from workbench.workflows.pairs.listing import comparison_named
from workbench.workflows.pairs.pair_work import PairWork, judge_of
from workbench.workflows.runs.judging import Progress
from workbench.workflows.runs.run import plan, run, run_to_the_end
from workbench.workflows.runs.work import ListedWork, Task


@dataclass(frozen=True, slots=True)
class ComparisonRun:
    """The counts are of showings: a pair that is judged in both orders has two."""

    comparison: str
    pairs: int
    identical: int  # pairs that draw with no call
    judged: int
    cached: int  # judged before, or answered from stored replies
    no_verdict: int
    errors: int
    remaining: int  # never sent
    causes: Mapping[Cause, int]
    cost: float | None
    stopped: str | None
    last_error: str | None

    @property
    def complete(self) -> bool:
        return not (self.errors or self.remaining or self.stopped)


@dataclass(frozen=True, slots=True)
class ComparisonPlan:
    pairs: int
    showings: int
    to_judge: int
    calls: int  # that have no stored reply
    cost: float | None  # a guess; None where the price is unknown
    causes: Mapping[Cause, int]  # of the showings so far that have no verdict
    unasked: Mapping[Cause, int]  # of the showings to judge that will get no verdict and no call


class CompareKeywords(ComparisonSettings, RunKeywords, total=False):
    """How a comparison is set up, and how it is run."""


def compare(
    store: Store,
    systems: Systems = (),
    model: str | PairFunction | None = None,
    *,
    progress: Progress | None = None,
    **settings: Unpack[CompareKeywords],
) -> ComparisonRun:
    """Join systems' outputs by question, and judge the pairs that are not judged yet.

    `systems` are files, or a mapping from a name to a file or traces. `batches` are imported ones, or a
    mapping from a name to one. To name only some in a list, give those as (name, source). They join the
    comparison `name`, which keeps whatever is not given. `model` is "openai:ID", "anthropic:ID", "hf:ID",
    "overlap" (with the reference), or a function of two Traces. That returns "A", "B", "tie" or A's share of
    the win, alone or with a critique.

    `schedule` is "all", "baseline" or "sample", and `order` is "agree", "both" or "random". `examples` is how
    many labelled pairs the judge is shown. New criteria for labelled pairs need `same_meaning`: true keeps
    the labels, false asks for new ones. The run's options are those of `run_judge`.
    """
    options = RunOptions(**only(RunKeywords, settings))
    comparison = set_up_comparison(store, systems, model, **only(ComparisonSettings, settings))
    return run_pairs(store, comparison, _scheduled(store, comparison), 1, options, progress)


def plan_compare(
    store: Store,
    systems: Systems = (),
    model: str | PairFunction | None = None,
    **settings: Unpack[CompareKeywords],
) -> ComparisonPlan:
    """Say what `compare` would judge with the same arguments, and at what cost. It changes nothing."""
    with rehearsal(store) as trial:
        comparison = set_up_comparison(trial, systems, model, **only(ComparisonSettings, settings))
        return plan_comparison(trial, comparison.name, **only(RunKeywords, settings))


def run_comparison(
    store: Store,
    comparison: str | None = None,
    *,
    progress: Progress | None = None,
    **options: Unpack[RunKeywords],
) -> ComparisonRun:
    """Judge the pairs of a comparison that are not judged yet. The options are those of `run_judge`."""
    stored = comparison_named(store, comparison)
    return run_pairs(store, stored, _scheduled(store, stored), 1, RunOptions(**options), progress)


def plan_comparison(
    store: Store, comparison: str | None = None, **options: Unpack[RunKeywords]
) -> ComparisonPlan:
    """Say what `run_comparison` would judge, and what that would cost. It makes no call."""
    stored = comparison_named(store, comparison)
    pairs = _scheduled(store, stored)
    ahead = plan(PairWork(store, stored, pairs), RunOptions(**options))
    return ComparisonPlan(
        len(pairs), ahead.total, ahead.to_judge, ahead.calls, ahead.cost, ahead.causes, ahead.unasked
    )


def judge_pairs(
    store: Store,
    comparison: str | None,
    pairs: Sequence[TwoAnswers],
    *,
    options: RunOptions | None = None,
    progress: Progress | None = None,
) -> list[Preference]:
    """Put any (first, second) answers, identical ones too, to a comparison's judge. Only replies are kept."""
    judge = judge_of(store, comparison_named(store, comparison))
    tasks = [Task(position, pair) for position, pair in enumerate(pairs)]
    work = ListedWork(store, judge, tasks, is_in_project=False, checks_authors=False)
    run_to_the_end(work, options or RunOptions(), progress)
    return [work.results[task.key] for task in tasks]


def run_pairs(
    store: Store,
    comparison: Comparison,
    pairs: Sequence[Pair],
    runs: int,
    options: RunOptions,
    progress: Progress | None,
) -> ComparisonRun:
    report = run(PairWork(store, comparison, pairs, runs), options, progress)
    causes = report.after.causes
    errors = causes.get(Cause.ERROR, 0)
    return ComparisonRun(
        comparison=comparison.name,
        pairs=len(pairs),
        identical=sum(pair.identical for pair in pairs),
        judged=report.judged,
        cached=report.known + report.cached,
        no_verdict=sum(causes.values()) - errors,
        errors=errors,
        remaining=report.after.unjudged,
        causes=causes,
        cost=report.cost,
        stopped=report.stopped,
        last_error=report.last_error,
    )


def _scheduled(store: Store, comparison: Comparison) -> list[Pair]:
    with store.read() as db:
        return comparisons.pairs_of(db, comparison)
