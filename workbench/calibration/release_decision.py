"""Whether a release may ship and, where the evidence is too thin to tell, how much more it takes."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from workbench.calibration.difference import Difference, shared_test, unpaired_change
from workbench.calibration.paired_audit import PairedAudit
from workbench.calibration.planning import MOST_JUDGED, audit_option, labels_for_change
from workbench.calibration.task_counts import TaskCounts
from workbench.calibration.task_difference import paired_change
from workbench.core.estimate import Estimate

MAX_DROP = 0.10


class Decision(StrEnum):
    DROP_RULED_OUT = "drop ruled out"
    WORSE = "worse"
    UNDECIDED = "undecided"


@dataclass(frozen=True, slots=True)
class Needed:
    """What would settle it, if the new evidence is like that at hand."""

    more: int
    of: Literal["tasks", "traces", "labels"]


def decide(difference: Difference, max_drop: float) -> Decision:
    if difference.finding == "worse" or difference.drop_by_verdicts:
        return Decision.WORSE
    if difference.bounds and difference.bounds.low >= -max_drop:
        return Decision.DROP_RULED_OUT
    return Decision.UNDECIDED


def needed_to_decide(difference: Difference, max_drop: float) -> Needed | None:
    """Forecast what shows a drop or rules one out, whichever comes first. None if nothing in reach does."""
    batch, baseline, tasks = difference.batch, difference.baseline, difference.tasks
    if difference.bounds is None:
        return None
    if difference.audit and difference.audited:
        return _for_paired_audit(difference.audit.quoted, tasks, max_drop)
    if tasks and difference.unchanged and 0 < max_drop < 1:
        # The interval's ends lie at 1 - 0.025^(1 / n) for n independent tasks.
        growth = math.log1p(difference.bounds.low) / math.log1p(-max_drop)
        return Needed(max(math.ceil(tasks.tasks * (growth - 1)), 1), "tasks")
    test = shared_test(batch, baseline)
    if test is None or not difference.shares_calibration:
        return _audit_labels(difference, difference.bounds, max_drop)
    if tasks:
        total = _least_to_decide(
            lambda n: paired_change(test, tasks.units, tasks.known_units, growth=n / tasks.tasks),
            tasks.tasks,
            max_drop,
        )
        return Needed(total - tasks.tasks, "tasks") if total else None
    sizes = (batch.size, baseline.size)
    total = _least_to_decide(lambda n: unpaired_change(test, batch, baseline, n), min(sizes), max_drop)
    return Needed(sum(max(total - size, 0) for size in sizes), "traces") if total else None


def _least_to_decide(forecast: Callable[[int], Estimate], now: int, max_drop: float) -> int | None:
    def decides(n: int) -> bool:
        change = forecast(n)
        return change.low >= -max_drop or change.high < 0

    sizes = range(now + 1, now + MOST_JUDGED)
    at = bisect_left(sizes, True, key=decides)
    return sizes[at] if at < len(sizes) else None


def _for_paired_audit(audit: PairedAudit, tasks: TaskCounts | None, max_drop: float) -> Needed | None:
    """Where even every pair's labels would not do, the width falls with the root of the number of tasks."""
    width = 2 * max(audit.change.value + max_drop, -audit.change.value)
    labels = labels_for_change(audit, width)
    if labels and audit.drawn < audit.drawable:
        return Needed(max(labels - audit.drawn, 2), "labels")
    if tasks is None or audit.unknown_share or not width:
        return None
    growth = (audit.forecast(audit.drawable).width / width) ** 2
    return Needed(max(math.ceil(tasks.tasks * (growth - 1)), 1), "tasks")


def _audit_labels(difference: Difference, bounds: Estimate, max_drop: float) -> Needed | None:
    """The two rates' errors add in squares, so each may take up 1 / sqrt(2) of the room."""
    room = max(bounds.value + max_drop, -bounds.value)
    labels = 0
    for side in (difference.batch, difference.baseline):
        width = room * math.sqrt(2)
        if isinstance(side.pass_rate, Estimate) and side.pass_rate.width > width:
            more = audit_option(side.planned_audit, width).more
            if more is None:
                return None
            labels += more
    return Needed(labels, "labels") if labels else None
