"""Which traces each failure mode has in each part, and the labels of the parts that are open to tuning."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    Float,
    Index,
    Select,
    Table,
    Text,
    case,
    exists,
    select,
    update,
)

from workbench.calibration.placement import Place, SplitSettings
from workbench.calibration.split import Shares
from workbench.core.errors import WorkbenchError
from workbench.core.hashing import trace_key
from workbench.core.labels import LabelledTrace, Mode, Part, Queue, Sampling
from workbench.core.traces import Trace
from workbench.core.verdicts import Verdict
from workbench.store.data.batches import members
from workbench.store.data.traces import TRACE_COLUMNS, as_trace, stream, traces
from workbench.store.db.sql import Db, insert_rows, metadata, owned_by, replace_rows, trace_column
from workbench.store.db.statistics import refresh_statistics
from workbench.store.labelling import counts
from workbench.store.labelling.count_cells import has_overlaps
from workbench.store.labelling.labels import current_finals, finals
from workbench.store.labelling.modes import modes
from workbench.store.labelling.parts import parts, settle

splits = Table(
    "splits",
    metadata,
    owned_by("mode_id", "modes.id", primary_key=True),
    trace_column(primary_key=True),
    Column("part", Text),  # null once retired, where the trace stays sealed for other modes
    Column("cluster", Text, nullable=False),  # shared by the traces of one group
    Column("sampling", Text, nullable=False, server_default=Sampling.FAIR.value),
    Index(None, "mode_id", "part"),
    sqlite_with_rowid=False,
)
settings = Table(
    "split_settings",
    metadata,
    owned_by("mode_id", "modes.id", primary_key=True),
    Column("train", Float, nullable=False),
    Column("dev", Float, nullable=False),
    Column("test", Float, nullable=False),
    Column("seed", BigInteger, nullable=False),
)


class Choices(NamedTuple):
    """What the user chose for a split."""

    shares: Shares
    seed: int


def in_test(mode: Mode) -> ColumnElement[bool]:
    return (splits.c.mode_id == mode.id) & (splits.c.part == Part.TEST)


def outside_test(mode: Mode, key: ColumnElement[int]) -> ColumnElement[bool]:
    """Leave out the test split. Any query that hands out labels or verdicts trace by trace needs this."""
    return ~exists().where(in_test(mode), splits.c.trace_key == key)


def finals_with_parts(mode: Mode, *columns: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
    """Select from the traces that have a final label. Their part is null until they are split."""
    on = (splits.c.mode_id == finals.c.mode_id) & (splits.c.trace_key == finals.c.trace_key)
    labelled_only = finals.c.verdict.is_not(None)
    return (
        select(*columns).select_from(finals.outerjoin(splits, on)).where(current_finals(mode), labelled_only)
    )


def labelled(db: Db, mode: Mode, part: Part | None) -> list[LabelledTrace]:
    """Return the labelled traces of train or dev, in a fixed random order. None asks for those not split."""
    if part is Part.TEST:
        raise WorkbenchError("The test split is sealed. Validate a judge to open it.")
    final = finals.c["verdict", "reason", "found_by", "passes", "fails", "step"]
    query = (
        finals_with_parts(mode, *TRACE_COLUMNS, *final)
        .join(traces, traces.c.key == finals.c.trace_key)
        .where(splits.c.part == part)
        .order_by(finals.c.trace_key)
    )
    return [
        LabelledTrace(
            as_trace(row),
            Verdict(row.verdict),
            row.reason,
            Queue(row.found_by),
            not (row.passes and row.fails),
            row.step,
        )
        for row in db.execute(query)
    ]


def traces_in(db: Db, mode: Mode, *wanted: Part) -> Iterator[tuple[Part, Trace]]:
    """Stream the traces of these parts, one part after the other, without their labels."""
    for part in wanted:
        keys = select(splits.c.trace_key).where(splits.c.mode_id == mode.id, splits.c.part == part)
        for _, trace in stream(db, db.scalars(keys)):
            yield part, trace


def assign(db: Db, mode: Mode, places: Mapping[str, Place]) -> None:
    """Store places by trace id. A trace that has a part in any mode keeps it; only its sampling changes."""
    by_key = {trace_key(id_): place for id_, place in places.items()}
    part_of_key = settle(db, by_key, reserve_of(db, mode))
    rows = [(mode.id, key, part_of_key[key], place.cluster, place.sampling) for key, place in by_key.items()]
    insert_rows(db, splits, rows, on_conflict="UPDATE SET sampling = excluded.sampling")
    refresh_statistics(db)
    counts.discard(db, mode)
    if has_overlaps(db, mode.id):  # which the other modes count too
        counts.discard_all(db)


def holds(db: Db, mode: Mode, sampling: Sampling) -> bool:
    return bool(db.scalar(select(exists().where(splits.c.mode_id == mode.id, splits.c.sampling == sampling))))


def retire(db: Db, mode: Mode) -> int:
    """Move the test split to dev or, if another mode may test on it, into no part. Return its size.

    It goes whole or not at all: moving only what another mode has not labelled yet would bias that mode.
    """
    part = None if shares_test(db, mode) else Part.DEV
    if part:
        tested = parts.c.trace_key.in_(select(splits.c.trace_key).where(in_test(mode)))
        opened = {"part": part, "sampling": _lost_unless_fair(parts), "is_surplus": False}
        db.execute(update(parts).where(tested).values(opened))
    counts.discard_all(db)
    retired = {"part": part, "sampling": _lost_unless_fair(splits)}
    return db.execute(update(splits).where(in_test(mode)).values(retired)).rowcount


def _lost_unless_fair(table: Table) -> ColumnElement[str]:
    return case((table.c.sampling == Sampling.FAIR, Sampling.FAIR.value), else_=Sampling.LOST.value)


def shares_test(db: Db, mode: Mode) -> bool:
    """Whether another mode has labels in the batches of this one's test split, or places in its groups."""
    tested, labelled, other = members.alias(), members.alias(), splits.alias()
    batches = (
        select(tested.c.batch_id).join(splits, splits.c.trace_key == tested.c.trace_key).where(in_test(mode))
    )
    in_batches = exists().where(
        finals.c.mode_id != mode.id,
        finals.c.trace_key == labelled.c.trace_key,
        labelled.c.batch_id.in_(batches),
    )
    clusters = select(splits.c.cluster).where(in_test(mode))
    in_groups = exists().where(other.c.mode_id != mode.id, other.c.cluster.in_(clusters))
    return bool(db.scalar(select(in_batches | in_groups)))


def saved_choices(db: Db, mode: Mode) -> Choices:
    row = db.execute(select(settings).where(settings.c.mode_id == mode.id)).first()
    if row is None:
        return Choices(Shares(), seed=0)
    return Choices(Shares(row.train, row.dev, row.test), row.seed)


def settings_for(db: Db, mode: Mode, shares: Shares, seed: int) -> SplitSettings:
    """Add the reserve: what the random order has yet to reach needs the hunted traces' chance of test."""
    # In an old project the modes may have had different chances.
    is_own = exists().where(splits.c.mode_id == mode.id, splits.c.trace_key == parts.c.trace_key)
    hunted = select(parts.c.reserve).where(parts.c.sampling == Sampling.HUNTED)
    reserve = db.scalar(hunted.order_by(is_own.desc(), parts.c.trace_key).limit(1))
    return SplitSettings(shares, seed, shares.test if reserve is None else reserve)


def reserve_of(db: Db, mode: Mode) -> float:
    return settings_for(db, mode, *saved_choices(db, mode)).reserve


def save_settings(db: Db, mode: Mode, chosen: SplitSettings) -> None:
    replace_rows(db, settings, [(mode.id, *astuple(chosen.shares), chosen.seed)])


def part_of(db: Db, mode: Mode, trace_id: str) -> Part | None:
    this = (splits.c.mode_id == mode.id) & (splits.c.trace_key == trace_key(trace_id))
    part = db.scalar(select(splits.c.part).where(this))
    return Part(part) if part else None


def in_any_test(key: ColumnElement[int], *which_modes: ColumnElement[bool]) -> ColumnElement[bool]:
    of_modes = splits.c.mode_id.in_(select(modes.c.id).where(*which_modes))  # so the primary key is used
    return exists().where(of_modes, splits.c.trace_key == key, splits.c.part == Part.TEST)
