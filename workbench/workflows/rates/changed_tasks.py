"""Reading the tasks that a release broke or fixed."""

from collections.abc import Mapping, Sequence

from workbench.calibration.difference import Difference
from workbench.core.errors import WorkbenchError
from workbench.core.tasks import Task, Trial
from workbench.core.verdicts import Verdict
from workbench.reports.changed_tasks import TITLES, Change, ChangedTask, ChangedTasks, JudgedAnswer
from workbench.store.data import trace_lists
from workbench.store.db.database import Store
from workbench.workflows.data.browsing import ListedTrace, read_listed
from workbench.workflows.data.trace_filters import checked_filter
from workbench.workflows.rates.task_joining import task_id

SHOWN = 5  # of the tasks that broke, and of those that were fixed, in a terminal or a summary


def changed_tasks(
    store: Store, difference: Difference, change: Change = "broke", *, start: int = 0, size: int = 20
) -> ChangedTasks:
    """List the tasks that "broke" or were "fixed" in a result of `compare_batches`, the largest change first.

    Each has the answer and the critique from `before` and `after`. As in `list_traces`, what is sealed or
    waits for an audit is left out, and it is recorded that you saw these verdicts.
    """
    rate = difference.batch
    if change not in TITLES:
        raise WorkbenchError(f"{change!r} is not a change to list. Choose from: {', '.join(TITLES)}.")
    if min(start, size) < 0:
        raise WorkbenchError("The number of tasks to list, and where to start, cannot be negative.")
    if difference.tasks is None:
        raise WorkbenchError(f"{rate.batch!r} and {difference.baseline.batch!r} did not run the same tasks.")
    tasks, was, now = difference.tasks.broken_tasks, Verdict.PASS, Verdict.FAIL
    if change == "fixed":
        tasks, was, now = difference.tasks.fixed_tasks, Verdict.FAIL, Verdict.PASS
    with store.read() as db:
        wanted = checked_filter(db, store.user, None, {"judge": rate.judge, "version": rate.version})
        id_of = trace_lists.with_open_verdicts(db, wanted, (key for task in tasks for key in _keys(task)))
    readable = [task for task in tasks if all(key in id_of for key in _keys(task))]
    page = readable[start : start + size]
    examples = [_example(task, was, now) for task in page]
    keys = [trial.key for example in examples for trial in example]
    listed = dict(zip(keys, read_listed(store, wanted, [id_of[key] for key in keys]), strict=True))
    shown = []
    for task, (before, after) in zip(page, examples, strict=True):
        trace = listed[after.key].trace
        answers = _answer(before, task.before, listed), _answer(after, task.after, listed)
        shown.append(ChangedTask(task_id(trace, rate.batch), trace.question, *answers))
    withheld = len(tasks) - len(readable)
    return ChangedTasks(change, rate.batch, difference.baseline.batch, shown, len(readable), withheld)


def first_changes(store: Store, difference: Difference | None, size: int) -> list[ChangedTasks]:
    """List the first tasks that broke, and the first that were fixed, where there are any."""
    if difference is None or not size:
        return []
    counts: dict[Change, int | None] = {"broke": difference.broke, "fixed": difference.fixed}
    return [changed_tasks(store, difference, change, size=size) for change in counts if counts[change]]


def _keys(task: Task) -> list[int]:
    return [trial.key for trial in (*task.before, *task.after)]


def _example(task: Task, was: Verdict, now: Verdict) -> tuple[Trial, Trial]:
    before, after = task.changed_trials()
    return (
        next(trial for trial in before if trial.verdict is was),
        next(trial for trial in after if trial.verdict is now),
    )


def _answer(example: Trial, trials: Sequence[Trial], listed: Mapping[int, ListedTrace]) -> JudgedAnswer:
    read = listed[example.key]
    if read.outcome is None:
        raise WorkbenchError("The verdicts have changed since the batches were compared. Compare them again.")
    passed = sum(trial.verdict is Verdict.PASS for trial in trials)
    return JudgedAnswer(read.trace, read.outcome, len(trials), passed)
