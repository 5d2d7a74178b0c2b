"""Two stored batches, joined by task."""

from workbench.core.tasks import JoinedBatches, task_id_of
from workbench.formats.traces.columns import trial_column
from workbench.formats.traces.row_ids import has_own_id
from workbench.pairwise.task_join import Entry, entry, join_tasks
from workbench.store.data.batches import Batch
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import Version
from workbench.store.rates import task_pairs


def join_batches(db: Db, version: Version, batch: Batch, baseline: Batch) -> JoinedBatches:
    """Join two batches by task id, else by input, with this version's verdicts on both."""
    return join_tasks(_entries(db, version, baseline), _entries(db, version, batch))


def _entries(db: Db, version: Version, batch: Batch) -> list[Entry]:
    entries = []
    for trace, verdict in task_pairs.with_verdicts(db, version, batch):
        if trace.group and trial_column(list(trace.metadata)):  # the import read its task id as the group
            entries.append(entry(trace, verdict, trace.group, is_numbered_trial=True))
        elif has_own_id(trace):
            entries.append(entry(trace, verdict, task_id_of(trace.id, batch.name)))
        else:
            entries.append(entry(trace, verdict, task_id=""))
    return entries
