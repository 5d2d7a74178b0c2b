"""Two stored batches, joined by task."""

import math

from workbench.core.garbage import no_collections
from workbench.core.tasks import JoinedBatches, task_id_of
from workbench.core.traces import Trace
from workbench.formats.tables.json_values import as_text
from workbench.formats.traces.columns import task_column, trial_column
from workbench.formats.traces.row_ids import has_own_id
from workbench.pairwise.task_join import Entry, entry, join_tasks
from workbench.store.data.batches import Batch
from workbench.store.db.sql import Db
from workbench.store.rates import task_pairs

_MATCHES = 100  # that the first samples are expected to have, if all tasks are shared


@no_collections()
def join_batches(db: Db, batch: Batch, baseline: Batch) -> JoinedBatches:
    """Join two batches by task id, else by input. The trials have no verdicts yet."""
    return join_tasks(_entries(db, baseline), _entries(db, batch))


def join_if_paired(db: Db, batch: Batch, baseline: Batch) -> JoinedBatches | None:
    """Join runs of the same tasks. Large batches that are not are told from samples, and never read whole."""
    smaller, larger = sorted((batch.size, baseline.size))
    if not smaller:
        return None
    size = round(max(math.sqrt(_MATCHES * larger), _MATCHES * larger / smaller))
    while size < larger / 4:
        sampled = join_tasks(*(_entries(db, side, size) for side in (baseline, batch))).matching
        tasks = sampled.matched + min(sampled.only_in_baseline, sampled.only_in_batch)
        # If half of the tasks are shared, the samples have twice this many in common.
        if sampled.matched < tasks * size / larger / 4:
            return None
        size *= 4  # popular questions match at once, and then hardly grow with the samples
    joined = join_batches(db, batch, baseline)
    return joined if joined.matching.is_paired else None


def _entries(db: Db, batch: Batch, limit: int | None = None) -> list[Entry]:
    return [
        entry(trace, task_id(trace, batch.name), is_numbered_trial=_is_numbered_trial(trace))
        for trace in task_pairs.in_key_order(db, batch, limit)
    ]


def task_id(trace: Trace, batch: str) -> str:
    """Return the id that the batch's file gave the trace's task, if it gave one."""
    if _is_numbered_trial(trace):
        return trace.group
    column = task_column(trace.metadata)
    if column and as_text(trace.metadata[column]):
        return as_text(trace.metadata[column])
    return task_id_of(trace.id, batch) if has_own_id(trace) else ""


def _is_numbered_trial(trace: Trace) -> bool:
    """Where a column numbers the trials, an import reads the task's id as the group."""
    return bool(trace.group and trial_column(trace.metadata))
