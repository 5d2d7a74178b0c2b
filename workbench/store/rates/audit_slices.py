"""An audit's draws, counted by slice or by day."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from sqlalchemy import (
    func,
    select,
)

from workbench.calibration.audit_state import Audit, StratumCounts
from workbench.calibration.strata import Stratum
from workbench.core.hashing import trace_key
from workbench.core.labels import Mode
from workbench.core.traces import Trace
from workbench.store.data.batches import Batch, members
from workbench.store.data.trace_details import day_of_trace
from workbench.store.data.traces import TRACE_COLUMNS, as_trace, traces
from workbench.store.db.sql import Db, chunks
from workbench.store.rates import audits
from workbench.store.rates.audit_design import Design, stratified
from workbench.store.rates.drawing import DrawState, states_of, stratum_counts
from workbench.store.rates.pools import in_any


def by_slice(
    db: Db, mode: Mode, batch: Batch, look: int, sample: Sequence[Trace], slice_of: Callable[[Trace], str]
) -> dict[str, Audit]:
    """Count one look's draws in each slice, with the strata's sizes as in this random sample of the batch.

    Test traces are a stratum with no draws, since their labels stay sealed.
    """
    design, open_draws = _open_draws(db, mode, batch, look)
    drawn = defaultdict(list)
    for trace, stratum, state in open_draws:
        drawn[slice_of(trace), stratum].append(state)
    name_of = {trace_key(trace.id): slice_of(trace) for trace in sample}
    sampled = stratified(mode, batch, design).where(members.c.trace_key.in_(name_of))
    sizes = Counter((name_of[key], Stratum(stratum)) for key, stratum in db.execute(sampled))
    strata = defaultdict(list)
    for name, stratum in sorted(sizes.keys() | drawn.keys()):
        in_slice = drawn[name, stratum]
        strata[name].append(stratum_counts(stratum, max(sizes[name, stratum], len(in_slice)), in_slice))
    return {name: Audit(design.guide, design.seed, design.mistakes, tuple(strata[name])) for name in strata}


def by_day(
    db: Db, mode: Mode, batch: Batch, look: int, without: Sequence[Batch]
) -> list[tuple[str, StratumCounts]]:
    """Count each day's traces and draws by stratum, as `by_slice` does, leaving out other batches' traces."""
    design, open_draws = _open_draws(db, mode, batch, look)
    key, drawn = members.c.trace_key, defaultdict(list)
    kept = stratified(mode, batch, design)
    if without:
        kept = kept.where(~in_any(without, key))
    for chunk in chunks(open_draws):
        keys = [trace_key(trace.id) for trace, _, _ in chunk]
        kept_keys = set(db.scalars(kept.where(key.in_(keys))))
        for trace, stratum, state in chunk:
            if trace_key(trace.id) in kept_keys:
                drawn[trace.time[:10], stratum].append(state)
    dated = kept.join(traces, traces.c.key == key).add_columns(day_of_trace(db).label("day")).subquery()
    cell = dated.c["day", "stratum"]
    rows = db.execute(select(*cell, func.count().label("size")).group_by(*cell))
    sizes = Counter({(row.day, Stratum(row.stratum)): row.size for row in rows})
    return [
        (
            day,
            stratum_counts(stratum, max(sizes[day, stratum], len(drawn[day, stratum])), drawn[day, stratum]),
        )
        for day, stratum in sorted(sizes.keys() | drawn.keys())
    ]


def _open_draws(
    db: Db, mode: Mode, batch: Batch, look: int
) -> tuple[Design, list[tuple[Trace, Stratum, DrawState]]]:
    """Fetch one look's draws that are outside the test split."""
    design, keys = audits.design_of(db, mode, batch), audits.looks_of(db, mode, batch)[look - 1]["keys"]
    assert design is not None
    stratum_of = {key: Stratum(name) for name in keys if name != Stratum.TEST for key in keys[name]}
    state, drawn = states_of(db, mode, stratum_of), []
    for chunk in chunks(stratum_of):
        for trace in map(as_trace, db.execute(select(*TRACE_COLUMNS).where(traces.c.key.in_(chunk)))):
            key = trace_key(trace.id)
            if state[key].outside_test:
                drawn.append((trace, stratum_of[key], state[key]))
    return design, drawn
