"""Joins two batches task by task. Unlike `align` it refuses nothing: what does not join is counted."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from workbench.core.hashing import digest, trace_key
from workbench.core.tasks import MAX_CONTEXTS_OF_A_QUESTION, JoinedBatches, Matching, Task, Trial
from workbench.core.traces import Trace
from workbench.pairwise.alignment import Output, identity


class Entry(NamedTuple):
    """What the join keeps of a trace. It holds hashes for texts, so that large batches fit in memory."""

    trial: Trial
    task_id: int | None
    is_numbered_trial: bool
    question: int
    setting: int  # the system prompt and the passages, which a release may change
    group: str


def entry(trace: Trace, task_id: str, *, is_numbered_trial: bool = False) -> Entry:
    """Reduce a trace to an entry, which has no verdict yet. `task_id` is empty where the file gave none."""
    bare = trace._replace(system="")
    # Spacing and the encoding of accents depend on what saved the file.
    asked = bare._replace(question=" ".join(unicodedata.normalize("NFC", trace.question).split()))
    attached = "".join(attachment.source for attachment in trace.attachments)
    exchange = trace_key(bare.content_hash)
    content = trace_key(trace.content_hash) if trace.system else exchange
    return Entry(
        Trial(trace_key(trace.id), None, content, exchange),
        trace_key(task_id) if task_id else None,
        is_numbered_trial,
        question=trace_key(identity(Output(asked, task_id, attached)) or trace.id),
        setting=trace_key(digest([trace.system, trace.context])),
        group=trace.group,
    )


def join_tasks(baseline: Sequence[Entry], batch: Sequence[Entry]) -> JoinedBatches:
    """Join by the task ids that both batches have, and the rest by input. Give the entries in key order."""
    shared_ids = _task_ids(baseline) & _task_ids(batch)
    instructions = _instructions(baseline) | _instructions(batch)

    def input_of(item: Entry) -> int:
        if item.question in instructions:
            return item.question ^ item.setting
        return item.question

    sides: dict[int, tuple[list[Entry], list[Entry]]] = defaultdict(lambda: ([], []))
    for side, entries in enumerate((baseline, batch)):
        for item in entries:
            if item.task_id is not None and item.task_id in shared_ids:
                sides[item.task_id][side].append(item)
            else:
                sides[input_of(item)][side].append(item)
    tasks = []
    for key in sorted(sides):
        before, after = sides.pop(key)
        first = (before or after)[0]
        unit = key if first.is_numbered_trial else input_of(first)
        tasks.append(Task(key, unit, first.group, _trials(before), _trials(after)))
    return JoinedBatches(tasks, _matching(tasks))


def _task_ids(entries: Sequence[Entry]) -> set[int | None]:
    """Leave out an id with several questions, which names a kind of task, unless its trials are numbered."""
    asked = {(item.task_id, item.question) for item in entries if not item.is_numbered_trial}
    questions = Counter(task_id for task_id, _ in asked)
    return {item.task_id for item in entries if questions[item.task_id] <= 1}


def _instructions(entries: Sequence[Entry]) -> set[int]:
    """Find the questions that do not say what the task is without their setting."""
    settings = Counter(question for question, _ in {(item.question, item.setting) for item in entries})
    return {question for question, count in settings.items() if count > MAX_CONTEXTS_OF_A_QUESTION}


def _trials(entries: Sequence[Entry]) -> tuple[Trial, ...]:
    return tuple(item.trial for item in entries)


def _matching(tasks: Sequence[Task]) -> Matching:
    return Matching(
        matched=sum(task.is_matched for task in tasks),
        only_in_baseline=sum(not task.after for task in tasks),
        only_in_batch=sum(not task.before for task in tasks),
        unpaired_before=sum(max(len(task.before) - len(task.after), 0) for task in tasks),
        unpaired_after=sum(max(len(task.after) - len(task.before), 0) for task in tasks),
    )
