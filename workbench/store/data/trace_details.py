"""A stored trace's time and other details, in SQL."""

from collections.abc import Iterator

from sqlalchemy import JSON, ColumnElement, cast, func

from workbench.core.period import Period
from workbench.store.data.traces import traces
from workbench.store.db.sql import Db


def detail(db: Db, name: str) -> ColumnElement[str]:
    if db.dialect.name == "sqlite":
        return func.json_extract(traces.c.details, f"$.{name}")
    return func.json_extract_path_text(cast(traces.c.details, JSON), name)


def day_of_trace(db: Db) -> ColumnElement[str]:
    """The day is the empty text for a trace with no time."""
    return func.coalesce(_day(db), "")


def in_period(db: Db, period: Period) -> Iterator[ColumnElement[bool]]:
    if period.since:
        yield _day(db) >= period.since.isoformat()
    if period.until:
        yield _day(db) <= period.until.isoformat()


def _day(db: Db) -> ColumnElement[str]:
    return func.substr(detail(db, "time"), 1, 10)
