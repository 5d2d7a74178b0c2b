"""Putting batches in the order of their traces' times."""

from dataclasses import dataclass

from workbench.store.data import batches
from workbench.store.data.batches import Batch
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.pairs import comparisons
from workbench.store.rates import pools
from workbench.workflows.data.listing import list_modes
from workbench.workflows.rates.evidence import is_labelled_set

_SAMPLE = 64  # traces of each batch, however large it is


@dataclass(frozen=True, slots=True)
class DatedBatch:
    batch: Batch
    early: str  # a quarter of its traces are before this time
    middle: str
    late: str
    is_dated_by_import: bool

    def is_clearly_before(self, other: "DatedBatch") -> bool:
        return self.middle < other.early or self.late < other.middle


def in_time_order(db: Db) -> list[DatedBatch]:
    """List the batches, oldest first. Those of about the same times keep the order of their import.

    Two runs of one set of tasks can carry the same times, and no chance of the sample may swap them.
    """
    ordered: list[DatedBatch] = []
    for batch in batches.listed(db):
        dated, position = _dated(db, batch), len(ordered)
        while position and dated.is_clearly_before(ordered[position - 1]):
            position -= 1
        ordered.insert(position, dated)
    return ordered


def latest_batch(store: Store, *, before: str | None = None) -> str | None:
    """Name the production batch that is last in time, of all or of those `before` the one named."""
    modes = list_modes(store)
    with store.read() as db:
        not_production = comparisons.batch_names(db) - {before}
        ordered = [dated for dated in in_time_order(db) if dated.batch.name not in not_production]
        stored = [dated.batch for dated in ordered]
        if before is not None:
            stored = stored[: stored.index(batches.named(db, before))]
        else:
            # An old import's date is later than the times in a newer one, which it must not displace.
            newest = max((batch.id for batch in stored), default=None)
            stored = [one.batch for one in ordered if not one.is_dated_by_import or one.batch.id == newest]
        for batch in reversed(stored):
            if not any(is_labelled_set(db, mode, batch) for mode in modes):
                return batch.name
    return None


def _dated(db: Db, batch: Batch) -> DatedBatch:
    known = sorted(pools.sample_of_times(db, batch, _SAMPLE))
    times = known or [batch.time]
    early, middle, late = (times[quarters * len(times) // 4] for quarters in (1, 2, 3))
    return DatedBatch(batch, early, middle, late, is_dated_by_import=not known)
