"""The batch that an import's rows go to. They join it together, once all are read."""

from workbench.core.hashing import trace_key
from workbench.formats.traces.key_set import KeySet
from workbench.formats.traces.row_ids import RowIds
from workbench.store.data import batches, imports
from workbench.store.data.batches import Batch
from workbench.store.db.sql import Db, chunks
from workbench.workflows.data.intake.options import Imported
from workbench.workflows.data.intake.verdicts import VerdictMerger


class FileBatch:
    def __init__(self, db: Db, name: str, *, is_wanted: bool) -> None:
        self._db, self._name = db, name
        self.before = batches.find(db, name)  # as the import found it
        self.is_wanted = is_wanted  # not while the rows only add labels or verdicts to stored traces
        self.ids = RowIds()  # of every row's trace
        self.labellers: dict[str, tuple[str, ...]] = {}  # by trace id, where rows with no id name theirs
        self._passed_over = KeySet()

    def note_passed_over(self, content_hash: str) -> None:
        """Remember that a row has this content, and yet is not the trace whose id is this hash."""
        if self.before and self.before.may_hold_stand_ins:
            self._passed_over.add(trace_key(content_hash))

    def save(self, result: Imported, verdicts: VerdictMerger | None) -> None:
        if not self.is_wanted:
            return
        db, batch = self._db, batches.ensure(self._db, self._name)
        if not (result.known or result.verdicts or result.no_verdict or result.scores):  # nothing to count
            batches.enrol(db, batch, self.ids.keys)
        elif verdicts and verdicts.added.total() == len(self.ids.keys) and not result.known:
            batches.enrol(db, batch, self.ids.keys)
            batches.add_to_tallies(db, batch, verdicts.version.id, verdicts.added)
        elif batch.size:
            batches.join_keys(db, batch, self.ids.keys)
        else:
            batches.fill(db, batch, self.ids.keys)
        result.batch, result.batch_rows = batch.name, len(self.ids.keys)
        joined = batches.named(db, batch.name)
        result.batch_gained = joined.size - batch.size
        result.replaced = self._remove_stand_ins(joined)
        result.batch_size = joined.size - result.replaced

    def _remove_stand_ins(self, batch: Batch) -> int:
        """Take out the traces of earlier batches that stood in for rows which now have their own.

        That is certain only where the file accounts for everything else in the batch.
        """
        unclaimed = (key for key in self._passed_over if key not in self.ids.keys)
        stand_ins = [key for keys in chunks(unclaimed) for key in imports.borrowed(self._db, batch, keys)]
        if len(self.ids.keys) + len(stand_ins) < batch.size:
            return 0
        batches.leave(self._db, batch, stand_ins)
        return len(stand_ins)
