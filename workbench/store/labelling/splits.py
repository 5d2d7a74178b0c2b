"""Which part each labelled trace is in, and the labels of the parts that are open to tuning."""

from collections import Counter
from collections.abc import Mapping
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
    func,
    select,
    update,
)

from workbench.calibration.placement import Place
from workbench.calibration.split import Shares
from workbench.core.errors import WorkbenchError
from workbench.core.hashing import trace_key
from workbench.core.labels import LabelledTrace, Mode, Part, Queue, Sampling
from workbench.core.traces import Trace
from workbench.core.verdicts import Verdict
from workbench.store.data.traces import TRACE_COLUMNS, as_trace, traces
from workbench.store.db.sql import Db, insert_rows, metadata, owned_by, replace_rows, trace_column
from workbench.store.labelling.labels import current_finals, finals
from workbench.store.labelling.modes import modes

splits = Table(
    "splits",
    metadata,
    owned_by("mode_id", "modes.id", primary_key=True),
    trace_column(primary_key=True),
    Column("part", Text, nullable=False),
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
    Column("reserve", Float, nullable=False, server_default="0"),  # a hunted trace's chance of test
)


class SplitSettings(NamedTuple):
    shares: Shares
    seed: int
    reserve: float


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


def class_counts(db: Db, mode: Mode) -> Counter[tuple[Part | None, Verdict]]:
    query = finals_with_parts(mode, splits.c.part, finals.c.verdict, func.count())
    rows = db.execute(query.group_by(splits.c.part, finals.c.verdict))
    return Counter({(part and Part(part), Verdict(verdict)): n for part, verdict, n in rows})


def assigned(db: Db, mode: Mode) -> list[tuple[Trace, Part, str]]:
    """List every trace that has a part, with its part and cluster, and without its label."""
    query = (
        select(*TRACE_COLUMNS, splits.c.part, splits.c.cluster)
        .join_from(splits, traces, traces.c.key == splits.c.trace_key)
        .where(splits.c.mode_id == mode.id)
        .order_by(splits.c.trace_key)
    )
    return [(as_trace(row), Part(row.part), row.cluster) for row in db.execute(query)]


def assign(db: Db, mode: Mode, places: Mapping[str, Place]) -> None:
    """Store places by trace id. A trace that has a part keeps it, and only its sampling changes."""
    rows = [
        (mode.id, trace_key(id_), place.part.value, place.cluster, place.sampling.value)
        for id_, place in places.items()
    ]
    insert_rows(db, splits, rows, on_conflict="UPDATE SET sampling = excluded.sampling")


def hunted_in_test(db: Db, mode: Mode) -> Counter[Verdict]:
    query = finals_with_parts(mode, finals.c.verdict, func.count()).where(
        splits.c.part == Part.TEST, splits.c.sampling != Sampling.FAIR
    )
    return Counter({Verdict(verdict): n for verdict, n in db.execute(query.group_by(finals.c.verdict))})


def holds(db: Db, mode: Mode, sampling: Sampling) -> bool:
    return bool(db.scalar(select(exists().where(splits.c.mode_id == mode.id, splits.c.sampling == sampling))))


def move_test_to_dev(db: Db, mode: Mode) -> int:
    sampling = case((splits.c.sampling == Sampling.FAIR, Sampling.FAIR.value), else_=Sampling.LOST.value)
    return db.execute(update(splits).where(in_test(mode)).values(part=Part.DEV, sampling=sampling)).rowcount


def saved_settings(db: Db, mode: Mode) -> SplitSettings:
    row = db.execute(select(settings).where(settings.c.mode_id == mode.id)).first()
    if row is None:
        return SplitSettings(Shares(), 0, Shares().test)
    return SplitSettings(Shares(row.train, row.dev, row.test), row.seed, row.reserve)


def save_settings(db: Db, mode: Mode, chosen: SplitSettings) -> None:
    replace_rows(db, settings, [(mode.id, *astuple(chosen.shares), chosen.seed, chosen.reserve)])


def part_of(db: Db, mode: Mode, trace_id: str) -> Part | None:
    this = (splits.c.mode_id == mode.id) & (splits.c.trace_key == trace_key(trace_id))
    part = db.scalar(select(splits.c.part).where(this))
    return Part(part) if part else None


def groups_in_test(db: Db, mode: Mode) -> int:
    return db.execute(select(func.count(splits.c.cluster.distinct())).where(in_test(mode))).scalar_one()


def in_any_test(key: ColumnElement[int], *which_modes: ColumnElement[bool]) -> ColumnElement[bool]:
    of_modes = splits.c.mode_id.in_(select(modes.c.id).where(*which_modes))  # so the primary key is used
    return exists().where(of_modes, splits.c.trace_key == key, splits.c.part == Part.TEST)
