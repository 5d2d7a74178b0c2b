"""What every kind of audit shares: drawing from strata, and the state of each draw."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypedDict

from sqlalchemy import (
    Subquery,
    func,
    select,
)

from workbench.calibration.audit_state import StratumCounts
from workbench.calibration.strata import Stratum
from workbench.core.hashing import trace_key
from workbench.core.labels import Mode
from workbench.core.verdicts import Verdict
from workbench.store.data.traces import traces
from workbench.store.db.sql import Db, chunks
from workbench.store.labelling.labels import blind_finals, finals
from workbench.store.labelling.queues import is_passed_over
from workbench.store.labelling.splits import outside_test


class Look(TypedDict):
    """An audit as it was before a top-up, by stratum."""

    sizes: dict[str, int]
    keys: dict[str, list[int]]


class DrawState(NamedTuple):
    verdict: str | None
    skipped: bool
    tied: bool
    outside_test: bool


def sizes_of(db: Db, stratified: Subquery) -> dict[Stratum, int]:
    """Count the traces in each stratum, which reads the whole batch."""
    sizes = dict(db.execute(select(stratified.c.stratum, func.count()).group_by(stratified.c.stratum)).all())
    return {stratum: sizes[stratum] for stratum in Stratum if stratum in sizes}


def draw_from(db: Db, stratified: Subquery, seed: int, plan: Mapping[Stratum, int]) -> list[tuple[int, str]]:
    """Draw each stratum's first traces in key order, which is random, from a start that the seed sets.

    A larger plan therefore draws the same traces and more, and is as random a sample as the smaller one.
    """
    key, start = stratified.c.trace_key, trace_key(f"audit {seed}")
    drawn: list[tuple[int, str]] = []
    for stratum, wanted in plan.items():
        keys: list[int] = []
        for stretch in (key >= start, key < start):
            query = select(key).where(stratified.c.stratum == stratum.value, stretch)
            keys += db.scalars(query.order_by(key).limit(wanted - len(keys)))
        drawn += [(drawn_key, stratum.value) for drawn_key in keys]
    return drawn


def states_of(db: Db, mode: Mode, keys: Iterable[int]) -> dict[int, DrawState]:
    key = traces.c.key
    tied = finals.c.trace_key.is_not(None) & finals.c.verdict.is_(None)
    query = select(
        key, finals.c.verdict, is_passed_over(mode, key), tied, outside_test(mode, key)
    ).outerjoin_from(traces, finals, blind_finals(mode) & (finals.c.trace_key == key))
    state = {}
    for chunk in chunks(keys):
        for drawn_key, verdict, skipped, is_tied, is_open in db.execute(query.where(key.in_(chunk))):
            state[drawn_key] = DrawState(verdict, skipped, is_tied, is_open)
    return state


def stratum_counts(stratum: Stratum, size: int, drawn: Sequence[DrawState]) -> StratumCounts:
    verdicts = Counter(draw.verdict for draw in drawn)
    skipped = sum(draw.skipped for draw in drawn)
    return StratumCounts(
        stratum, size, len(drawn), len(drawn) - verdicts[None], verdicts[Verdict.FAIL.value], skipped
    )
