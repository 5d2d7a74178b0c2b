"""What befell a removed failure mode's test split, for the next mode that tests on those traces."""

from collections import Counter
from collections.abc import Collection
from dataclasses import asdict

from sqlalchemy import JSON, Column, Integer, Table, Text, insert, literal, select

from workbench.core.labels import Mode, Part
from workbench.store.db.sql import Db, metadata, owned_by, trace_column
from workbench.store.judges.seal import Opening, openings
from workbench.store.judges.validations import is_refuted_for_good, refute_for_good
from workbench.store.labelling.splits import in_test, retired_count, splits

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
_MARK = " (for a failure mode that was removed)"


def keep(db: Db, mode: Mode, *, is_refuted: bool) -> None:
    """Keep the log of a mode that is about to be removed, and whether an audit refuted its test."""
    # Retired traces that stay sealed can be another mode's test too.
    first_round = 1 if retired_count(db, mode) else mode.test_round
    query = select(*openings.c["purpose", "judge", "actor", "time"]).where(
        openings.c.mode_id == mode.id, openings.c.test_round >= first_round
    )
    log = [
        row._asdict() | {"judge": (row.judge.removesuffix(_MARK) + _MARK)}
        for row in db.execute(query.order_by(openings.c.id))
    ]
    if not log:
        return
    worn = insert(worn_tests).values(openings=log, refuted_mode=mode.name if is_refuted else None)
    worn_test_id = db.scalar(worn.returning(worn_tests.c.id))
    sealed = select(literal(worn_test_id), splits.c.trace_key).where(
        splits.c.mode_id == mode.id, splits.c.part.is_(None) | (splits.c.part == Part.TEST)
    )
    db.execute(insert(worn_traces).from_select(list(worn_traces.c), sealed))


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
        log |= Counter(Opening(**opening) for opening in worn.openings)
        if worn.refuted_mode == mode.name and not is_refuted_for_good(db, mode, mode.test_round):
            refute_for_good(db, mode, mode.test_round)
    if log:
        rows = [asdict(opening) for opening in log.elements()]
        db.execute(insert(openings).values(mode_id=mode.id, test_round=mode.test_round), rows)
