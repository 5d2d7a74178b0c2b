"""What changed between two batches, task by task. That takes every trace, so the latest counts are kept."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache

from workbench.calibration.task_counts import TaskCounts, count_tasks
from workbench.core.garbage import no_collections
from workbench.core.hashing import digest
from workbench.core.verdicts import Verdict
from workbench.store.data import editions
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import Version
from workbench.store.rates import task_pairs
from workbench.store.rates.paired_audits import Sides
from workbench.workflows.rates.task_joining import join_if_paired

_MOST_KEPT = 8  # pairs of batches


@dataclass
class _Kept:
    is_paired: bool | None = None  # until it is known
    by_version: dict[int, tuple[str, TaskCounts]] = field(default_factory=dict)  # with the verdicts' hash


@lru_cache(maxsize=_MOST_KEPT)
def _kept_for(*sides: Hashable) -> _Kept:
    return _Kept()


@no_collections()
def task_counts(db: Db, versions: Iterable[Version], sides: Sides) -> list[TaskCounts | None]:
    """Count by each version's verdicts. All are None unless the batches are runs of the same tasks."""
    kept = _kept_for(*((side, editions.of(db, side.id)) for side in sides))
    join = cache(lambda: join_if_paired(db, sides.batch, sides.baseline))
    if kept.is_paired is None:
        kept.is_paired = join() is not None
    counts_by_hash = dict(kept.by_version.values())  # versions that have not run share theirs

    def counts_by(version: Version) -> TaskCounts:
        verdicts = task_pairs.verdicts_on(db, version, sides)
        hashed = _hash_of(verdicts)
        if hashed not in counts_by_hash:
            joined = join()
            assert joined is not None
            counts_by_hash[hashed] = count_tasks(joined.with_verdicts(verdicts))
        kept.by_version[version.id] = hashed, counts_by_hash[hashed]
        return counts_by_hash[hashed]

    return [counts_by(version) if kept.is_paired else None for version in versions]


def _hash_of(verdicts: Mapping[int, Verdict]) -> str:
    return digest([sorted(key for key in verdicts if verdicts[key] is verdict) for verdict in Verdict])
