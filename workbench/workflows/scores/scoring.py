"""Running a scorer over a batch."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from workbench.core.hashing import trace_key
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict
from workbench.judges.authorship import refuse_self_judging
from workbench.judges.passfail import request_for
from workbench.judges.spec import JudgeSpec
from workbench.models.calls import Endpoint, Request
from workbench.models.options import RunOptions
from workbench.models.weights import refuse_retrained
from workbench.scoring.overlap import overlap_score
from workbench.scoring.scale import Score
from workbench.store import scores
from workbench.store.data import batches
from workbench.store.data.batches import Batch
from workbench.store.db.database import Store
from workbench.store.db.locks import try_lock
from workbench.store.db.sql import chunks
from workbench.store.scores import Scored, Scorer
from workbench.workflows.runs.model_calls import CostEstimate, ModelCalls, Progress, quote
from workbench.workflows.scores.scorers import rubric_of

_PAGE = 2500
_QUOTE_SAMPLE = 200
_SAVE_EVERY = 100


@dataclass(frozen=True, slots=True)
class ScoreRun:
    new: int = 0  # traces that this run tried
    cached: int = 0  # of those, answered by a stored reply
    errors: int = 0
    cost: float | None = 0.0  # dollars; None where unknown
    problem: str | None = None  # why the run is incomplete


def run_scorer(
    store: Store, scorer: str, batch: str, *, progress: Progress | None = None, **options: Any
) -> ScoreRun:
    """Score the traces of a batch that are not scored yet. The options are those of `run_judge`."""
    found, within = scorer_and_batch(store, scorer, batch)
    spec, chosen, report = JudgeSpec.of(found.spec), RunOptions(**options), progress or (lambda *_: None)
    refuse_retrained(spec.endpoint)
    with store.read() as db:
        before = scores.totals(db, found, within)
    total = before.unscored + sum(n for cause, n in before.causes.items() if _tried_again(cause, chosen))
    if spec.kind == "recorded" or not total:
        return ScoreRun()
    with try_lock(store, f"score {found.id} {within.id}") as alone:
        if not alone:  # a second run would pay twice
            return ScoreRun(problem=f"Another run is scoring {batch!r} with {scorer!r}. Wait for it to end.")
        if spec.endpoint:
            return _ask_model(store, found, within, spec.endpoint, chosen, total, report)
        done = 0
        for traces in chunks(_waiting(store, found, within, chosen)):
            _save(store, found, within, {trace.id: overlap_score(trace) for trace in traces})
            done += len(traces)
            report(done, total, "")
        return ScoreRun(done)


def quote_scorer(store: Store, scorer: str, batch: str, **options: Any) -> CostEstimate:
    """About how many calls `run_scorer` would pay for, and their cost, from a sample. It makes no call."""
    found, within = scorer_and_batch(store, scorer, batch)
    spec, chosen = JudgeSpec.of(found.spec), RunOptions(**options)
    if not (spec.endpoint and within.size):
        return CostEstimate(0, 0.0)
    with store.read() as db:
        sample = scores.page(db, found, within, None, _QUOTE_SAMPLE)
    asked = [request_for(spec, row.trace) for row in sample if _waits(row.score, chosen)]
    part = quote(store, spec.endpoint, [each for each in asked if isinstance(each, Request)], chosen)
    times = within.size / len(sample)
    return CostEstimate(round(part.calls * times), part.cost and part.cost * times)


def scored_batches(store: Store, scorer: str) -> list[str]:
    """The batches in which the scorer's current version has scores."""
    with store.read() as db:
        return scores.batches_of(db, scores.named(db, scorer))


def scorer_and_batch(store: Store, scorer: str, batch: str) -> tuple[Scorer, Batch]:
    with store.read() as db:
        return scores.named(db, scorer), batches.named(db, batch)


def batch_rows(store: Store, scorer: Scorer, batch: Batch, most: int | None = None) -> Iterator[Scored]:
    """The batch with its scores, in a fixed random order."""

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


def _ask_model(
    store: Store,
    scorer: Scorer,
    batch: Batch,
    endpoint: Endpoint,
    options: RunOptions,
    total: int,
    report: Progress,
) -> ScoreRun:
    spec, rubric = JudgeSpec.of(scorer.spec), rubric_of(scorer)
    refuse_self_judging(spec, (trace.model for trace in _waiting(store, scorer, batch, options)))
    unsaved: dict[str, Score] = {}
    run = ScoreRun()

    def record(trace_id: str, score: Score) -> None:
        nonlocal run
        unsaved[trace_id] = score
        run = replace(run, new=run.new + 1)
        if isinstance(score.value, NoVerdict) and score.value.cause is Cause.ERROR:
            run = replace(run, errors=run.errors + 1, problem=f"Some calls failed. {score.value.detail}")
        if len(unsaved) >= _SAVE_EVERY:
            _save(store, scorer, batch, unsaved)
            unsaved.clear()

    def requests() -> Iterator[tuple[str, Request]]:
        for trace in _waiting(store, scorer, batch, options):
            request = request_for(spec, trace)
            if isinstance(request, Request):
                yield trace.id, request
            elif isinstance(request.verdict, NoVerdict):
                record(trace.id, Score(request.verdict))

    with ModelCalls[str](
        store, endpoint, options, lambda reply: isinstance(rubric.score_of(reply).value, NoVerdict)
    ) as asking:
        try:
            for answered in asking.stream(requests()):
                for trace_id, reply in answered:
                    record(trace_id, rubric.score_of(reply))
                report(run.new, total, asking.note(total - run.new))
        finally:
            _save(store, scorer, batch, unsaved)
    if asking.stopped and run.new - run.errors < total:
        run = replace(run, problem=f"The run stopped early. {asking.stopped}")
    return replace(run, cached=asking.cached, cost=asking.cost)


def _waiting(store: Store, scorer: Scorer, batch: Batch, options: RunOptions) -> Iterator[Trace]:
    return (row.trace for row in batch_rows(store, scorer, batch) if _waits(row.score, options))


def _waits(score: Score | None, options: RunOptions) -> bool:
    if score is None:
        return True
    return isinstance(score.value, NoVerdict) and _tried_again(score.value.cause, options)


def _tried_again(cause: Cause, options: RunOptions) -> bool:
    return options.retry or cause is Cause.ERROR


def _save(store: Store, scorer: Scorer, batch: Batch, by_trace: dict[str, Score]) -> None:
    if by_trace:
        with store.write() as db:
            scores.save(db, scorer, batch, by_trace)
