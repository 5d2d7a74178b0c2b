"""The queues that hunt for failures. They are costly, so each makes a list that serves for a while."""

from itertools import islice
from typing import TYPE_CHECKING

from workbench.calibration.groups import outline, outline_groups
from workbench.calibration.placement import in_reserve
from workbench.core.labels import Mode
from workbench.core.traces import Trace
from workbench.core.verdicts import Verdict
from workbench.store.data.batches import Batch
from workbench.store.db.sql import Db, chunks
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import hunting, parts, queues, splits

if TYPE_CHECKING:
    from workbench.calibration.similarity import Pool

SHORTLIST = 500
POOL = 3000  # the unlabelled traces that the similarity model ranks
SEEDS = 300  # the most labels of each class that it learns from


def matching(db: Db, mode: Mode, labeller: str, batch: Batch | None, text: str) -> list[str]:
    return list(islice(hunting.containing(db, mode, labeller, batch, text), SHORTLIST))


def flagged(
    db: Db, mode: Mode, labeller: str, batch: Batch | None, judge: Version, count: int = SHORTLIST
) -> list[str]:
    """List the traces that a judge failed, without any mode's test traces and their twins.

    A twin's flag would give a test verdict away, and it fits no part.
    Those that can serve dev come first. The others get no part until the random order reaches them.
    """
    test = list(map(outline, parts.sealed_traces(db)))
    reserve = splits.reserve_of(db, mode)
    first: list[str] = []
    last: list[str] = []
    for chunk in chunks(hunting.flagged_by(db, mode, labeller, batch, judge), SHORTLIST):
        apart = (group for group in outline_groups([*test, *map(outline, chunk)]) if min(group) >= len(test))
        for trace in (chunk[index - len(test)] for index in sorted(i for group in apart for i in group)):
            # A conversation has one coin for all its turns, so choosing among them by theirs would load it.
            waits = not (trace.group or trace.history) and in_reserve(outline(trace), reserve)
            if waits:
                last.append(trace.id)
            else:
                first.append(trace.id)
        if len(first) >= count:
            break
    return (first + last)[:count]


def new_pool(db: Db, mode: Mode, labeller: str, batch: Batch | None) -> "Pool | None":
    from workbench.calibration.similarity import Pool

    candidates: list[Trace] = []
    for queue in queues.at_random(mode, labeller, batch):
        candidates += [trace for trace, _ in queues.first(db, queue, POOL - len(candidates))]
    if not candidates:
        return None
    return Pool(candidates, mode.scope)


def similar(db: Db, mode: Mode, pool: "Pool") -> list[str]:
    failures, passes = (hunting.seeds(db, mode, verdict, SEEDS) for verdict in (Verdict.FAIL, Verdict.PASS))
    return pool.ranked(failures, passes)
