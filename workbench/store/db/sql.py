"""What the table modules share. Each of them holds its own tables and the queries on them."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from operator import itemgetter
from typing import Any, TypeVar

from sqlalchemy import JSON, BigInteger, Column, Connection, ForeignKey, MetaData, Table

T = TypeVar("T")
Db = Connection  # an open transaction, from Store.read or Store.write
_POSTGRES_TYPES = {bool: "boolean", bytes: "bytea", float: "float8", int: "bigint", str: "text"}

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def owned_by(name: str, target: str, *, primary_key: bool = False) -> Column[Any]:
    """Make a reference to the row that this one is deleted with."""
    return Column(name, ForeignKey(target, ondelete="CASCADE"), primary_key=primary_key, nullable=False)


def trace_column(*, primary_key: bool = False, unique: bool = False) -> Column[int]:
    """Make a column for `trace_key(id)`. It has no foreign key, whose check would slow every bulk write."""
    return Column(
        "trace_key", BigInteger, primary_key=primary_key, unique=unique, nullable=False, autoincrement=False
    )


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def chunks(items: Iterable[T], size: int = 5000) -> Iterator[list[T]]:
    """Split the items into lists that are short enough for an IN clause."""
    rest = iter(items)
    while chunk := list(islice(rest, size)):
        yield chunk


def placeholders(db: Db, count: int) -> str:
    """For a statement that goes straight to the driver."""
    return ", ".join(["?" if db.dialect.paramstyle == "qmark" else "%s"] * count)


def insert_rows(db: Db, table: Table, rows: Sequence[tuple[Any, ...]], on_conflict: str = "NOTHING") -> None:
    """Insert tuples in column order. By default a row whose primary key is taken is dropped.

    This goes straight to the driver: SQLAlchemy's handling of each row costs more than the insert.
    """
    if not rows:
        return
    names = ", ".join(f'"{column.name}"' for column in table.columns)
    keys = ", ".join(f'"{column.name}"' for column in table.primary_key)
    start, end = f"INSERT INTO {table.name} ({names})", f"ON CONFLICT ({keys}) DO {on_conflict}"
    # Postgres takes whole columns several times as fast as rows, but one statement cannot update a row twice.
    if db.dialect.name == "postgresql" and not _repeats_a_key(table, rows):
        arrays, values = zip(*map(_as_array, table.columns, zip(*rows, strict=True)), strict=True)
        db.exec_driver_sql(f"{start} SELECT * FROM unnest({', '.join(arrays)}) {end}", values)
    else:
        db.exec_driver_sql(f"{start} VALUES ({placeholders(db, len(table.columns))}) {end}", list(rows))


def replace_rows(db: Db, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
    updates = ", ".join(f'"{c.name}" = excluded."{c.name}"' for c in table.columns if not c.primary_key)
    insert_rows(db, table, rows, on_conflict=f"UPDATE SET {updates}")


def _repeats_a_key(table: Table, rows: Sequence[tuple[Any, ...]]) -> bool:
    key_of = itemgetter(*(at for at, column in enumerate(table.columns) if column.primary_key))
    return len(set(map(key_of, rows))) < len(rows)


def _as_array(column: Column[Any], values: Iterable[Any]) -> tuple[str, list[Any]]:
    """Return a placeholder for a binary array, and the values, which must all be of one class."""
    if isinstance(column.type, JSON):
        return "%b::text[]::json[]", list(values)
    kind = int if column.foreign_keys else column.type.python_type  # its target may not be imported
    return f"%b::{_POSTGRES_TYPES[kind]}[]", [None if value is None else kind(value) for value in values]
