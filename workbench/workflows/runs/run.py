"""The one run and the one plan, for verdicts, preferences, scores, probes and repeats.

A plan is a run that sends nothing, so it counts the very calls that the run would make.
"""

import math
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from statistics import fmean
from typing import Any, NamedTuple

from workbench.core.errors import IncompleteRunError, WorkbenchError
from workbench.core.verdicts import Cause
from workbench.judges.authorship import refuse_self_judging
from workbench.judges.protocol import Call
from workbench.judges.reader import reader_fingerprint
from workbench.models.budget import Cap
from workbench.models.calls import Endpoint
from workbench.models.options import RunOptions
from workbench.models.prices import likely_use, price_of
from workbench.models.weights import refuse_retrained
from workbench.store.db.locks import try_lock
from workbench.store.runs import readers
from workbench.workflows.runs.judging import Judging, Progress
from workbench.workflows.runs.model_calls import DELETED
from workbench.workflows.runs.work import Counts, ListedWork, Work

_QUOTED, _QUOTED_FROM = 200, 2000  # a quote rests on so many tasks, spread over the first so many
_MEASURED = 50  # stored replies, whose length a quote takes for that of the next


@dataclass(frozen=True, slots=True)
class RunPlan:
    total: int
    to_judge: int
    causes: Mapping[Cause, int]  # of the results so far that are no verdict
    calls: int = 0  # that have no stored reply; an estimate for more than 200 tasks
    cost: float | None = 0.0  # a guess in dollars, from the prompts' length; None where the price is unknown
    unasked: Mapping[Cause, int] = field(
        default_factory=dict
    )  # will get no verdict and no call; estimated too
    note: str = ""  # such as when a cascade asks its dear judge


class Report(NamedTuple):
    """What one run did."""

    after: Counts
    known: int  # tasks that needed no judging
    tried: int
    cached: int  # of those tried, answered by stored replies
    errors: int  # of those tried
    paid: int  # calls
    cost: float | None
    settings: Mapping[str, Any]
    stopped: str | None  # why it ended early
    last_error: str | None

    @property
    def judged(self) -> int:
        return self.tried - self.cached - self.errors

    def was_retry_in_vain(self, before: Counts) -> bool:
        """Whether it asked again for results that were no verdict, and they are as they were `before`."""
        return self.tried > 0 and self.after == before


def run(
    work: Work[Any, Any, Any], options: RunOptions, progress: Progress | None = None, cap: Cap | None = None
) -> Report:
    """Judge what is left of the work. Every reply is kept, so running it again goes on from there.

    Runs that are given one `cap` spend from it together.
    """
    judge, again = work.judge, _causes_to_retry(options)
    for endpoint in judge.endpoints:
        refuse_retrained(endpoint)
    asked_at = time.time()
    with _in_turn(work, progress):
        read_again_if_outdated(work)
        before = work.counts()
        left = before.left(again)
        if work.checks_authors and judge.endpoints:
            writers = (trace.model for task in work.tasks(again) for trace in judge.traces_in(task.item))
            refuse_self_judging(judge, writers)
        judging = Judging(
            work, options, progress, known=before.total - left, total=before.total, cap=cap, asked_at=asked_at
        )
        judging.go_through(work.tasks(again) if left else ())
    calls = judging.calls
    if calls.stopped == DELETED:
        raise WorkbenchError(f"The run has stopped. {DELETED}")
    return Report(
        after=work.counts() if left else before,
        known=before.total - left,
        tried=judging.tried,
        cached=judging.cached,
        errors=judging.errors,
        paid=calls.paid,
        cost=calls.cost,
        settings=calls.settings,
        stopped=calls.stopped if judging.tried - judging.errors < left else None,
        last_error=judging.last_error,
    )


def run_to_the_end(
    work: ListedWork[Any, Any, Any], options: RunOptions, progress: Progress | None = None
) -> Report:
    """`run`, for callers that need a result for every task."""
    report = run(work, options, progress)
    if report.stopped:
        raise IncompleteRunError(report.stopped)
    return report


def plan(work: Work[Any, Any, Any], options: RunOptions, quoted: set[str] | None = None) -> RunPlan:
    """What `run` has left to do, and about what that would cost. It makes no call and writes nothing.

    Plans that are given one set as `quoted` count a call that they share only once.
    """
    counts, again = work.counts(), _causes_to_retry(options)
    left = counts.left(again)
    if options.retry and _is_outdated(work):  # the new reader may find no verdict in any stored reply
        candidates, head = counts.total, work.first_tasks(_QUOTED_FROM)
    elif left and work.judge.endpoints:
        candidates, head = left, list(islice(work.tasks(again), _QUOTED_FROM))
    else:
        return RunPlan(counts.total, left, counts.causes, note=work.judge.quote_note)
    # Spread out, since a killed run leaves stored replies at the head of what is left.
    for sample in (head[:: math.ceil(len(head) / _QUOTED) or 1], head):
        judging = Judging(work, options, is_dry=True, saves=False)
        judging.go_through(sample)
        # A small sample undercounts repeated exchanges.
        has_repeats = len(judging.calls.unsent) < len(sample) - judging.tried
        if not has_repeats or len(sample) == len(head):
            break
    judging.add_likely_calls()
    unsent = [call for key, call in judging.calls.unsent.items() if key not in (quoted or ())]
    if quoted is not None:
        quoted.update(judging.calls.unsent)
    reply_lengths = _usual_reply_lengths(work) if unsent else {}
    cost = likely_cost(unsent, options, work.judge.reply_bytes, reply_lengths)
    scale = candidates / max(len(sample), 1)
    unasked = {cause: round(count * scale) for cause, count in judging.unasked.items()}
    calls, note = round(len(unsent) * scale), work.judge.quote_note
    return RunPlan(counts.total, left, counts.causes, calls, cost and cost * scale, unasked, note)


def read_again_if_outdated(work: Work[Any, Any, Any]) -> None:
    """Read the judge's stored replies again if the reader has changed, before new results join the old."""
    if not (work.results_name and _is_outdated(work)):
        return
    Judging(work, RunOptions(), is_dry=True).go_through(work.judged_tasks())
    with work.store.write() as db:
        work.after_rereading(db)
        readers.save(db, work.results_name, reader_fingerprint())


def read_stored_replies(work: Work[Any, Any, Any]) -> None:
    """Give a result to each task whose replies are stored. It makes no call."""
    read_again_if_outdated(work)
    Judging(work, RunOptions(), is_dry=True).go_through(work.tasks(()))


def _is_outdated(work: Work[Any, Any, Any]) -> bool:
    if not (work.results_name and work.judge.endpoints):
        return False
    with work.store.read() as db:
        return readers.fingerprint_of(db, work.results_name) != reader_fingerprint()


def _causes_to_retry(options: RunOptions) -> frozenset[Cause]:
    """A failed call is always work still to do."""
    return frozenset(Cause) if options.retry else frozenset([Cause.ERROR])


def likely_cost(
    calls: list[Call],
    options: RunOptions,
    reply_bytes: int,
    reply_lengths: Mapping[Endpoint, int] | None = None,
) -> float | None:
    """`reply_lengths` are measured, in tokens. For any other model, `reply_bytes` is the guess."""
    prices = {endpoint: price_of(endpoint, options) for endpoint in {call.endpoint for call in calls}}
    cost, reply_lengths = 0.0, reply_lengths or {}
    for call in calls:
        price = prices[call.endpoint]
        if price is None:
            return None
        use = likely_use(call.endpoint, call.request, reply_bytes)
        cost += price(replace(use, output_tokens=reply_lengths.get(call.endpoint, use.output_tokens)))
    return cost


def _usual_reply_lengths(work: Work[Any, Any, Any]) -> dict[Endpoint, int]:
    """The mean tokens of each model's stored replies to this judge, reasoning included."""
    judging = Judging(work, RunOptions(), is_dry=True, saves=False)
    judging.go_through(work.some_judged_tasks(_MEASURED))
    return {endpoint: round(fmean(lengths)) for endpoint, lengths in judging.calls.stored_lengths.items()}


@contextmanager
def _in_turn(work: Work[Any, Any, Any], progress: Progress | None) -> Iterator[None]:
    """Two runs of one judge could pay twice for a trace that they share, so the second waits.

    Calls from users' own code never wait.
    """
    if not work.is_in_project:
        yield
        return
    while True:
        with try_lock(work.store, f"run {work.judge.spec.fingerprint}") as taken:
            if taken:
                yield
                return
        if progress:
            progress(0, None, "waiting for another run of this judge")
        time.sleep(0.2)
