"""Two batches of the same tasks, reduced to the counts that their difference rests on."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from workbench.calibration.groups import connected
from workbench.core.tasks import JoinedBatches, Matching, Task, Trial, draw_order
from workbench.core.verdicts import Verdict


class Unit(NamedTuple):
    """One independent task, or several that stand or fall together. Every field is a number of traces."""

    size: float
    changed: float = 0  # of the answers, those that are not identical in both batches
    passes_gained: float = 0  # by the judge's verdicts on the changed answers
    unknown_before: float = 0  # changed answers that are missing from the baseline, or have no verdict
    unknown_after: float = 0


Units = Counter[Unit]


@dataclass(frozen=True, slots=True)
class TaskCounts:
    matching: Matching
    identical: int  # tasks whose answers are the same in both batches
    judge_flips: int  # pairs of identical answers that the judge gave opposite verdicts
    no_verdict: int  # tasks in both batches, of which a changed answer has no verdict
    unmatched_share: float
    units: Units = field(repr=False)
    known_units: Units = field(repr=False)  # without the tasks that cannot be compared
    # These tell verdicts, some of them sealed. The largest change is first.
    broken_tasks: Sequence[Task] = field(repr=False)
    fixed_tasks: Sequence[Task] = field(repr=False)

    @property
    def tasks(self) -> int:
        return self.matching.matched + self.matching.unmatched

    @property
    def independent(self) -> int:
        return self.units.total()

    @property
    def changed_share(self) -> float:
        whole = sum_of(self.units)
        return whole.changed / whole.size

    @property
    def unknown_share(self) -> float:
        """How far the bounds on what is unknown widen the difference."""
        whole = sum_of(self.units)
        return (whole.unknown_before + whole.unknown_after) / whole.size

    def as_json(self) -> dict[str, int]:
        joined = ("matched", "only_in_baseline", "only_in_batch")
        judged = ("independent", "identical", "no_verdict", "judge_flips")
        counts = {name: getattr(self.matching, name) for name in joined}
        return counts | {name: getattr(self, name) for name in judged}


def sum_of(units: Units) -> Unit:
    return _total([Unit(*(count * traces for traces in unit)) for unit, count in units.items()])


def count_tasks(joined: JoinedBatches) -> TaskCounts:
    """A task broke if a smaller share of its trials passes than before. With a larger one it was fixed."""
    tasks = joined.tasks
    changes = _changes(tasks)
    units, known_units = Units(), Units()
    for together in independent_units(tasks):
        units[_total([changes[at].bounded for at in together])] += 1
        known = _total([changes[at].known for at in together])
        if known.size:
            known_units[known] += 1
    gains = [(change.known, task) for change, task in zip(changes, tasks, strict=True)]
    moved = [(known.passes_gained / known.size, task) for known, task in gains if known.passes_gained]
    # Among equal changes, a list shows first what an audit draws last.
    moved.sort(key=lambda item: (abs(item[0]), _last_drawn(item[1])), reverse=True)
    matched = [change.bounded for change, task in zip(changes, tasks, strict=True) if task.is_matched]
    return TaskCounts(
        joined.matching,
        identical=sum(not unit.changed for unit in matched),
        judge_flips=sum(change.judge_flips for change in changes),
        no_verdict=sum(bool(unit.unknown_before or unit.unknown_after) for unit in matched),
        unmatched_share=1 - _total(matched).size / sum(change.bounded.size for change in changes),
        units=units,
        known_units=known_units,
        broken_tasks=[task for gain, task in moved if gain < 0],
        fixed_tasks=[task for gain, task in moved if gain > 0],
    )


def independent_units(tasks: Sequence[Task]) -> list[list[int]]:
    """Group the positions of the tasks that share an input or a group, and so stand or fall together."""
    return connected(map(_marks, tasks))


class _Change(NamedTuple):
    bounded: Unit
    known: Unit
    judge_flips: int = 0


def _changes(tasks: Sequence[Task]) -> list[_Change]:
    """A task with one trial in each batch can change in few ways, and each is worked out once."""
    changes, known = [], {}
    for task in tasks:
        if len(task.before) != 1 or len(task.after) != 1:
            changes.append(_change(task))
            continue
        before, after = task.before[0], task.after[0]
        way = (
            before.verdict,
            after.verdict,
            before.content == after.content,
            before.exchange == after.exchange,
        )
        if way not in known:
            known[way] = _change(task)
        changes.append(known[way])
    return changes


def _change(task: Task) -> _Change:
    before, after = task.changed_trials()
    if not task.is_matched:
        size = changed = float(len(before) + len(after))
    else:
        size, changed = (len(task.before) + len(task.after)) / 2, (len(before) + len(after)) / 2
    flips = sum(
        pair.is_identical and {pair.before.verdict, pair.after.verdict} == set(Verdict)
        for pair in task.pairs()
    )
    if not changed:
        return _Change(Unit(size), Unit(size), flips)
    passed_before, judged_before = _shares(before)
    passed_after, judged_after = _shares(after)
    bounded = Unit(
        size,
        changed,
        passes_gained=changed * (passed_after - passed_before),
        unknown_before=changed * (1 - judged_before),
        unknown_after=changed * (1 - judged_after),
    )
    if not (judged_before and judged_after):
        return _Change(bounded, Unit(size - changed), flips)
    gain = round(passed_after / judged_after - passed_before / judged_before, 9)
    return _Change(bounded, Unit(size, changed, changed * gain), flips)


def _shares(trials: Sequence[Trial]) -> tuple[float, float]:
    """Return the shares of the trials that passed, and that have a verdict."""
    count = max(len(trials), 1)
    passed = sum(trial.verdict is Verdict.PASS for trial in trials)
    return passed / count, sum(trial.verdict is not None for trial in trials) / count


def _last_drawn(task: Task) -> str:
    return max(draw_order(pair.before.key, pair.after.key) for pair in task.pairs())


def _marks(task: Task) -> Iterator[Hashable]:
    yield task.unit
    if task.group:
        yield task.group


def _total(units: Sequence[Unit]) -> Unit:
    if len(units) == 1:
        return units[0]
    return Unit(*map(sum, zip(Unit(0), *units, strict=True)))
