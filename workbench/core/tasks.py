"""A task: something that the product was asked in two batches, with its answers in each."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from workbench.core.hashing import digest
from workbench.core.verdicts import Verdict

# A question asked of more documents than this is an instruction, such as "Summarise this".
MAX_CONTEXTS_OF_A_QUESTION = 20


def id_in_batch(task_id: str, batch: str) -> str:
    """Name a batch's answer to a task whose id another batch's answer has. Stored ids depend on it."""
    return f"{task_id}@{batch}"


def task_id_of(trace_id: str, batch: str) -> str:
    """Undo `id_in_batch`."""
    return trace_id.removesuffix(f"@{batch}")


def draw_order(before: int, after: int, seed: int = 0) -> str:
    """Place a pair of traces, by their keys, in the random order in which an audit draws."""
    return digest([seed, before, after])


class Trial(NamedTuple):
    """One trace of a task. Its verdict may be a test trace's, so only totals may be shown."""

    key: int
    verdict: Verdict | None  # None where the judge gave none, or has not run
    content: int  # a hash of the whole trace
    exchange: int  # a hash of all but its system prompt

    @property
    def likeness(self) -> tuple[int, Verdict | None]:
        return self.exchange, self.verdict


class TaskPair(NamedTuple):
    """The baseline's answer to a task, and the batch's."""

    task: "Task"
    before: Trial
    after: Trial

    @property
    def is_identical(self) -> bool:
        """Whether the two differ by exactly 0, whatever a judge says of them.

        A new system prompt can make the same answer wrong, so under one the verdicts must agree as well.
        """
        return self.before.content == self.after.content or self.before.likeness == self.after.likeness


class Task(NamedTuple):
    key: int  # key order is a fixed random order
    unit: int  # shared by tasks with one input, which are worth one independent task together
    group: str  # as the file named it, if it did
    before: tuple[Trial, ...]  # in key order; several if the task was tried repeatedly
    after: tuple[Trial, ...]

    @property
    def is_matched(self) -> bool:
        return bool(self.before and self.after)

    def pairs(self) -> Iterator[TaskPair]:
        """Pair as many trials as the batch with fewer has, identical answers with each other."""
        count = min(len(self.before), len(self.after))
        if count == 1:
            yield TaskPair(self, self.before[0], self.after[0])
            return
        waiting = defaultdict(list)
        for trial in self.before[:count]:
            waiting[trial.exchange].append(trial)
        changed = []
        for trial in self.after[:count]:
            if waiting[trial.exchange]:
                yield TaskPair(self, waiting[trial.exchange].pop(), trial)
            else:
                changed.append(trial)
        left = sorted((trial for trials in waiting.values() for trial in trials), key=lambda trial: trial.key)
        for before, after in zip(left, changed, strict=True):
            yield TaskPair(self, before, after)

    def changed_trials(self) -> tuple[Sequence[Trial], Sequence[Trial]]:
        """Return each batch's trials without the identical pairs, which cancel if both have as many."""
        if len(self.before) != len(self.after):
            return self.before, self.after
        changed = [pair for pair in self.pairs() if not pair.is_identical]
        return [pair.before for pair in changed], [pair.after for pair in changed]


@dataclass(frozen=True, slots=True)
class Matching:
    """How many tasks two batches share, and how many traces are in no pair."""

    matched: int
    only_in_baseline: int
    only_in_batch: int
    unpaired_before: int  # traces: those of unmatched tasks, and trials beyond the other batch's number
    unpaired_after: int

    @property
    def unmatched(self) -> int:
        return self.only_in_baseline + self.only_in_batch

    @property
    def is_paired(self) -> bool:
        """Whether the batches are runs of the same tasks, and do not just share some by chance."""
        return self.matched > min(self.only_in_baseline, self.only_in_batch)


@dataclass(frozen=True, slots=True)
class JoinedBatches:
    tasks: Sequence[Task]  # matched or not, in key order
    matching: Matching

    def with_verdicts(self, by_key: Mapping[int, Verdict]) -> "JoinedBatches":
        def judged(trials: Sequence[Trial]) -> tuple[Trial, ...]:
            return tuple(
                [Trial(key, by_key.get(key), content, exchange) for key, _, content, exchange in trials]
            )

        tasks = [
            Task(task.key, task.unit, task.group, judged(task.before), judged(task.after))
            for task in self.tasks
        ]
        return JoinedBatches(tasks, self.matching)

    def pairs(self) -> Iterator[TaskPair]:
        """Yield every pair of answers, in an order that is random and yet the same each time."""
        for task in self.tasks:
            yield from task.pairs()
