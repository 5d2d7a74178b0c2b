"""Labelling the same traces for a second failure mode does not make them a random sample.

An import is the user's word, and a true sample holds a few traces that another mode hunted. So those count as
hunted here only where the import holds more of them than chance explains.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from workbench.calibration.placement import Pick
from workbench.core.hashing import trace_key
from workbench.core.labels import Queue

_STANDARD_ERRORS = 3


class Hunt(NamedTuple):
    queue: Queue
    order: int  # where the label log ended


class BatchSize(NamedTuple):
    traces: int
    hunted: int  # by other modes


def with_hunts_elsewhere(
    picks: list[Pick], hunts: Mapping[int, Hunt], sizes: Mapping[int, BatchSize]
) -> list[Pick]:
    """Mark the imported picks that follow another mode's hunts. Those are by trace key, `sizes` by batch."""
    if not hunts:
        return picks
    imported = {trace_key(pick.trace.id): pick for pick in picks if pick.found_by is Queue.IMPORT}
    repeated = {key: pick for key, pick in imported.items() if key in hunts and pick.order > hunts[key].order}
    hunted = _by_batch(list(repeated.values()))
    others = _by_batch([pick for key, pick in imported.items() if key not in hunts])
    followed = {batch for batch, n in hunted.items() if _beyond_chance(n, others[batch], sizes[batch])}
    marked = {
        pick.trace.id: _as_hunted(pick, hunts[key])
        for key, pick in repeated.items()
        if not followed.isdisjoint(pick.following)
    }
    return [marked.get(pick.trace.id, pick) for pick in picks]


def _by_batch(picks: Sequence[Pick]) -> Counter[int]:
    return Counter(batch for pick in picks for batch in pick.following)


def _beyond_chance(hunted: int, others: int, size: BatchSize) -> bool:
    """Whether the import took the hunted traces more often than it took the rest of their batch."""
    share = others / max(size.traces - size.hunted, 1)
    expected = share * size.hunted
    return hunted > expected + _STANDARD_ERRORS * math.sqrt(expected * (1 - share))


def _as_hunted(pick: Pick, hunt: Hunt) -> Pick:
    if hunt.queue is Queue.HUNTED:
        return replace(pick, found_by=Queue.HUNTED, order=hunt.order)
    # To this mode, the verdict of another mode's judge is only a way to search.
    return replace(pick, found_by=Queue.SEARCH, order=hunt.order, was_requested=True)
