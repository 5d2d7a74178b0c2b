"""Judging pairs of answers: a comparison's own, or any others with its judge."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict
from workbench.formats.system_outputs import Systems
from workbench.judges.pair_judge import PairExample, PairFunction, local_pair_judge, request_maker
from workbench.judges.parsing.preferences import read_preference
from workbench.judges.spec import JudgeSpec
from workbench.models.calls import Reply, Request
from workbench.models.options import RunOptions, run_options_among
from workbench.models.weights import refuse_retrained
from workbench.pairwise.matches import Preference
from workbench.pairwise.orders import swaps
from workbench.store.db.database import Store
from workbench.store.db.sql import chunks
from workbench.store.pairs import comparisons, pair_labels
from workbench.store.pairs.comparisons import Comparison, Pair, Showing
from workbench.workflows.pairs.comparisons import DEFAULT_NAME, comparison_named, set_up_comparison
from workbench.workflows.runs.model_calls import DEFAULTS, ModelCalls, Progress, quote
from workbench.workflows.runs.rejudging import StoppedError

Task = tuple[Trace, Trace, int]  # the answer shown first, the one shown second, and the run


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
        return not (self.errors or self.remaining)


@dataclass(frozen=True, slots=True)
class ComparisonPlan:
    pairs: int
    showings: int
    to_judge: int
    cost: float | None  # a guess; None where the price is unknown
    causes: Mapping[Cause, int]  # of the showings so far that have no verdict


class _Spent(NamedTuple):
    cached: int = 0
    cost: float | None = 0.0
    stopped: str | None = None


def compare(
    store: Store,
    systems: Systems = (),
    model: str | PairFunction | None = None,
    *,
    name: str = DEFAULT_NAME,
    progress: Progress | None = None,
    **settings: Any,
) -> ComparisonRun:
    """Join systems' outputs by question, and judge the pairs that are not judged yet.

    `systems` are files, or a mapping from a name to a file or traces; `batches` names imported ones. They
    join the comparison `name`, which keeps whatever is not given. `model` is "openai:ID", "anthropic:ID",
    "hf:ID", "overlap" (with the reference), or a function of two Traces. That returns "A", "B", "tie" or
    A's share of the win, alone or with a critique.

    Who meets whom: `schedule` ("all", "baseline" or "sample"), `baseline`, `sample`, `order` ("agree", "both"
    or "random") and `by_row_order`. The judge: `criteria`, `template`, `weighted`, `examples` (how many),
    `base_url`, `key_env`, `temperature`, `max_tokens` and `allow_self_judging`. New criteria for labelled
    pairs need `same_meaning`: true keeps the labels, false asks for new ones. The run: RunOptions' fields.
    """
    options = run_options_among(settings)
    comparison = set_up_comparison(store, systems, model, name=name, **settings)
    return run_comparison(store, comparison.name, progress=progress, **options)


def run_comparison(
    store: Store, comparison: str | None = None, *, progress: Progress | None = None, **options: Any
) -> ComparisonRun:
    """Judge the pairs of a comparison that are not judged yet. The options are RunOptions' fields."""
    found = comparison_named(store, comparison)
    refuse_retrained(JudgeSpec.of(found.judge).endpoint)
    with store.read() as db:
        pairs = comparisons.pairs_of(db, found)
    return run_pairs(store, found, pairs, 1, RunOptions(**options), progress)


def plan_comparison(store: Store, comparison: str | None = None, **options: Any) -> ComparisonPlan:
    """What `run_comparison` would judge, and what that would cost. It makes no call."""
    found, limits = comparison_named(store, comparison), RunOptions(**options)
    with store.read() as db:
        pairs = comparisons.pairs_of(db, found)
    done, tasks = _work(store, found, pairs, 1, limits)
    cost: float | None = 0.0
    if tasks and (endpoint := JudgeSpec.of(found.judge).endpoint):
        request = _request_maker(store, found)
        some = [request(*task) for task in list(tasks.values())[:500]]  # key order is a random order
        cost = quote(store, endpoint, [each for each in some if isinstance(each, Request)], limits).cost
        cost = cost and cost * len(tasks) / len(some)
    return ComparisonPlan(len(pairs), len(done) + len(tasks), len(tasks), cost, _causes(done))


def judge_pairs(
    store: Store,
    comparison: str | None,
    pairs: Sequence[tuple[Trace, Trace]],
    *,
    options: RunOptions = DEFAULTS,
    progress: Progress | None = None,
) -> list[Preference]:
    """Put any (first, second) answers, identical ones too, to a comparison's judge. Only replies are kept."""
    found: dict[int, Preference] = {}
    tasks = [(first, second, 0) for first, second in pairs]
    spent = _judge(store, comparison_named(store, comparison), tasks, options, progress, found.update)
    if spent.stopped:
        raise StoppedError(spent.stopped)
    return [found[at] for at in range(len(pairs))]


def run_pairs(
    store: Store,
    comparison: Comparison,
    pairs: Sequence[Pair],
    runs: int,
    options: RunOptions,
    progress: Progress | None,
) -> ComparisonRun:
    done, tasks = _work(store, comparison, pairs, runs, options)
    showings, earlier = list(tasks), len(done)

    def keep(by_position: Mapping[int, Preference]) -> None:
        new = {showings[at]: preference for at, preference in by_position.items()}
        with store.write() as db:
            comparisons.save_preferences(db, comparison, new)
        done.update(new)

    spent = _judge(store, comparison, list(tasks.values()), options, progress, keep) if tasks else _Spent()
    causes = _causes(done)
    failed = [each.first for each in done.values() if isinstance(each.first, NoVerdict)]
    errors = [each.detail for each in failed if each.cause is Cause.ERROR]
    return ComparisonRun(
        comparison=comparison.name,
        pairs=len(pairs),
        identical=sum(pair.identical for pair in pairs),
        judged=len(done) - earlier - spent.cached - len(errors),
        cached=earlier + spent.cached,
        no_verdict=len(failed) - len(errors),
        errors=len(errors),
        remaining=earlier + len(tasks) - len(done),
        causes=causes,
        cost=spent.cost,
        stopped=spent.stopped,
        last_error=errors[-1] if errors else None,
    )


def _causes(done: Mapping[Showing, Preference]) -> dict[Cause, int]:
    return dict(Counter(each.first.cause for each in done.values() if isinstance(each.first, NoVerdict)))


def _work(
    store: Store, comparison: Comparison, pairs: Sequence[Pair], runs: int, options: RunOptions
) -> tuple[dict[Showing, Preference], dict[Showing, Task]]:
    """The showings that are settled, and those to judge."""
    with store.read() as db:
        stored = comparisons.preferences_of(db, comparison)
    done, tasks = {}, {}
    for pair in pairs:
        if pair.score_by_rule is not None:
            continue
        for swapped in swaps(comparison.order, *pair[1:4]):
            for run in range(runs):
                known = stored.get(showing := Showing(pair.key, swapped, run))
                first = known.first if known else NoVerdict(Cause.ERROR)
                if isinstance(first, NoVerdict) and (options.retry or first.cause is Cause.ERROR):
                    tasks[showing] = (pair.b, pair.a, run) if swapped else (pair.a, pair.b, run)
                else:
                    done[showing] = stored[showing]
    return done, tasks


def _request_maker(
    store: Store, comparison: Comparison
) -> Callable[[Trace, Trace, int], Request | Preference]:
    with store.read() as db:
        examples = pair_labels.examples(db, comparison)
    # The winner comes first and second in turn, so that the examples teach no side.
    shown = [
        PairExample(*((pair.a, pair.b) if score == share else (pair.b, pair.a)), share, reason)
        for at, (pair, score, reason) in enumerate(examples)
        for share in [1.0 - at % 2]
    ]
    return request_maker(JudgeSpec.of(comparison.judge), shown)


def _judge(
    store: Store,
    comparison: Comparison,
    tasks: Sequence[Task],
    options: RunOptions,
    progress: Progress | None,
    keep: Callable[[Mapping[int, Preference]], None],
) -> _Spent:
    """Hands the preferences to `keep` as they come, by their task's position."""
    spec, done = JudgeSpec.of(comparison.judge), 0
    ready: dict[int, Preference] = {}

    def flush(note: str = "") -> None:
        nonlocal done
        if ready:
            keep(ready)
            done += len(ready)
            ready.clear()
        if progress:
            progress(done, len(tasks), note)

    if spec.endpoint is None:
        judge = local_pair_judge(spec)
        for chunk in chunks(enumerate(tasks), 200):
            ready.update((at, judge(first, second)) for at, (first, second, _) in chunk)
            flush()
        return _Spent()

    def read(reply: Reply) -> Preference:
        return read_preference(reply, weighted=spec.answers == "probability")

    def requests() -> Iterator[tuple[int, Request]]:
        for at, task in enumerate(tasks):
            if isinstance(request := make(*task), Request):
                yield at, request
            else:
                ready[at] = request

    make = _request_maker(store, comparison)
    with ModelCalls[int](store, spec.endpoint, options, lambda reply: read(reply).share is None) as asking:
        for replies in asking.stream(requests()):
            ready.update((at, read(reply)) for at, reply in replies)
            flush(asking.note(len(tasks) - done))
    flush()
    return _Spent(asking.cached, asking.cost, asking.stopped)
