"""How a batch differs from its baseline."""

from collections.abc import Sequence

from workbench.calibration.difference import Difference, difference
from workbench.calibration.headline import NextStep
from workbench.calibration.task_counts import TaskCounts
from workbench.core.errors import WorkbenchError
from workbench.store.data import batches
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.store.rates import lost_audits, paired_audits
from workbench.store.rates.paired_audits import Sides
from workbench.workflows.judges.releasing import version_for_batch
from workbench.workflows.rates.estimating import pass_rate_of
from workbench.workflows.rates.task_counting import task_counts


def compare_batches(store: Store, judge: str, batch: str, baseline: str) -> Difference:
    """Subtract the baseline's pass rate from the batch's, task by task if they ran the same tasks.

    It counts the tasks that `broke` and were `fixed`, and `changed_tasks` lists them.
    """
    with store.read() as db:
        return difference_by(db, version_for_batch(db, judge, batches.named(db, batch)), batch, baseline)


def difference_by(db: Db, version: Version, batch: str, baseline: str) -> Difference:
    """Compare by this version's verdicts. A baseline that it has not judged keeps its own version's rate."""
    return differences_by(db, [version], batch, baseline)[0]


def differences_by(db: Db, versions: Sequence[Version], batch: str, baseline: str) -> list[Difference]:
    """Compare by each version in turn. They share one join, since that reads every trace."""
    sides = sides_named(db, batch, baseline)
    counts = task_counts(db, versions, sides)
    return [_difference(db, version, sides, tasks) for version, tasks in zip(versions, counts, strict=True)]


def _difference(db: Db, version: Version, sides: Sides, tasks: TaskCounts | None) -> Difference:
    after, before = sides
    rate_before = pass_rate_of(db, version, before)
    if rate_before.next_step is NextStep.RUN:
        rate_before = pass_rate_of(db, version_for_batch(db, version.judge, before), before)
    mode = modes.named(db, version.mode)
    audit = paired_audits.current(db, mode, sides)
    lost_labels = lost_audits.labels_owed(db, mode, *sides.as_stored, audit)
    return difference(pass_rate_of(db, version, after), rate_before, tasks, audit, lost_labels)


def sides_named(db: Db, batch: str, baseline: str) -> Sides:
    if batch == baseline:
        raise WorkbenchError("The baseline is the batch itself. Name another batch.")
    return Sides(batches.named(db, batch), batches.named(db, baseline))
