"""What befell a removed failure mode's test split, for the next mode that tests on those traces."""

from collections import Counter
from collections.abc import Collection
from dataclasses import asdict
from typing import NamedTuple

from sqlalchemy import JSON, Column, Integer, Table, Text, insert, select

from workbench.core.labels import Mode, Part
from workbench.store.db.sql import Db, insert_rows, metadata, owned_by, trace_column
from workbench.store.judges.seal import REMOVED, Opening, identity, openings, rows_of
from workbench.store.judges.validations import is_refuted_for_good, refute_for_good
from workbench.store.labelling import counts
from workbench.store.labelling.splits import in_test, splits

worn_tests = Table(
    "worn_tests",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("openings", JSON, nullable=False),
    Column("refuted_mode", Text),  # its name, if an audit had refuted the test
)
worn_traces = Table(
    "worn_traces",
    metadata,
    owned_by("worn_test_id", "worn_tests.id", primary_key=True),
    trace_column(primary_key=True),
    sqlite_with_rowid=False,
)


class WornTest(NamedTuple):
    openings: list[dict[str, str]]
    refuted_mode: str | None
    trace_keys: set[int]


def of_mode(db: Db, mode: Mode, *, is_refuted: bool) -> WornTest:
    """Gather what the removal of this mode would leave."""
    # Retired traces that stay sealed can be another mode's test too.
    first_round = 1 if counts.of(db, mode).retired else mode.test_round
    log = [identity(row) for row in rows_of(db, mode) if row["test_round"] >= first_round]
    sealed = select(splits.c.trace_key).where(
        splits.c.mode_id == mode.id, splits.c.part.is_(None) | (splits.c.part == Part.TEST)
    )
    return WornTest(list(map(_marked, log)), mode.name if is_refuted else None, set(db.scalars(sealed)))


def keep(db: Db, mode: Mode, *, is_refuted: bool) -> None:
    """Keep the log of a mode that is about to be removed, and whether an audit refuted its test."""
    worn = of_mode(db, mode, is_refuted=is_refuted)
    if worn.openings:
        save(db, worn)


def save(db: Db, worn: WornTest) -> int:
    saved = insert(worn_tests).values(openings=worn.openings, refuted_mode=worn.refuted_mode)
    worn_test_id: int = db.execute(saved.returning(worn_tests.c.id)).scalar_one()
    insert_rows(db, worn_traces, [(worn_test_id, key) for key in worn.trace_keys])
    return worn_test_id


def listed(db: Db) -> list[WornTest]:
    keys, of_test = select(worn_traces.c.trace_key), worn_traces.c.worn_test_id
    return [
        WornTest(row.openings, row.refuted_mode, set(db.scalars(keys.where(of_test == row.id))))
        for row in db.execute(select(worn_tests).order_by(worn_tests.c.id)).all()
    ]


def used_by(db: Db, mode: Mode) -> set[int]:
    """Return the ids of the worn tests that have a trace in this mode's test."""
    query = select(worn_traces.c.worn_test_id).join(splits, splits.c.trace_key == worn_traces.c.trace_key)
    return set(db.scalars(query.where(in_test(mode)).distinct()))


def take_on(db: Db, mode: Mode, worn_test_ids: Collection[int]) -> None:
    """Add their openings to the mode's log. One that was handed down through several modes is added once.

    A mode that is made again under its name also gets its refutation back. Another name is another failure.
    """
    log: Counter[Opening] = Counter()
    query = select(worn_tests).where(worn_tests.c.id.in_(worn_test_ids)).order_by(worn_tests.c.id)
    for worn in db.execute(query).all():
        log |= Counter(map(identity, worn.openings))
        if worn.refuted_mode == mode.name and not is_refuted_for_good(db, mode, mode.test_round):
            refute_for_good(db, mode, mode.test_round)
    log -= Counter(identity(row) for row in rows_of(db, mode) if row["test_round"] == mode.test_round)
    if log:
        rows = list(map(_marked, log.elements()))
        db.execute(insert(openings).values(mode_id=mode.id, test_round=mode.test_round), rows)


def _marked(opening: Opening) -> dict[str, str]:
    return asdict(opening) | {"judge": opening.judge + REMOVED}
