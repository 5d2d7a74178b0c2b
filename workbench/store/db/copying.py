"""Consistent copies of a whole database, of any format version, while others go on writing."""

import sqlite3
from contextlib import closing
from operator import length_hint
from pathlib import Path
from typing import Any

from sqlalchemy import JSON, Engine, MetaData, Table, Text, cast, delete, func, inspect, select

from workbench.core.chunks import sized_chunks
from workbench.store.admin.invites import invites, site
from workbench.store.admin.sign_ins import sign_ins
from workbench.store.db.engines import sqlite_engine, transaction
from workbench.store.db.migrating import migrate, stored_format
from workbench.store.db.sql import Db, insert_rows
from workbench.store.db.unfinished import clear_project, unfinished_folder

_ROWS_AT_ONCE = 200  # a trace or a reply can take megabytes
_NOT_COPIED = ("alembic_version", "search_trigrams")  # SQLite fills the second itself, in formats before 0019


def copy_to_file(source: Engine, file: Path) -> None:
    """Copy the database to a file, which appears whole or not at all."""
    clear_project(file.parent)
    with unfinished_folder(file.parent, "copy") as folder:
        partial = folder / file.name
        partial.touch(mode=0o600)
        if source.name == "sqlite":
            # A plain connection, because ours would fix a page size that the source may not have.
            with transaction(source, writes=False) as db, closing(sqlite3.connect(partial)) as copy:
                db.connection.driver_connection.backup(copy)  # type: ignore[union-attr]
                if inspect(db).has_table(sign_ins.name):
                    copy.executescript(f"DELETE FROM {sign_ins.name}")
        else:
            target = sqlite_engine(partial)
            try:
                copy_rows(source, target)
            finally:
                target.dispose()
        partial.replace(file)


def is_sound(engine: Engine) -> bool:
    """Whether the database is a project, and undamaged as far as it can tell."""
    with transaction(engine, writes=False) as db:
        intact = engine.name != "sqlite" or db.exec_driver_sql("PRAGMA quick_check").scalar() == "ok"
        return intact and stored_format(db) is not None


def copy_rows(source: Engine, target: Engine) -> None:
    with transaction(source, writes=False) as old, transaction(target, writes=True) as new:
        overwrite_rows(old, new)


def overwrite_rows(old: Db, new: Db) -> None:
    """Replace the new database's rows with the old one's, but leave alone who may sign in to it."""
    migrate(new, stored_format(old) or "head")
    schema = MetaData()
    schema.reflect(new, only=lambda name, _: not name.startswith(_NOT_COPIED))
    kept = {sign_ins.name}
    kept |= {table.name for table in (invites, site) if new.scalar(select(select(table).exists()))}
    tables = [table for table in schema.sorted_tables if table.name not in kept]
    for table in reversed(tables):
        new.execute(delete(table))
    for table in tables:
        _copy_table(old, new, table)


def _copy_table(old: Db, new: Db, table: Table) -> None:
    columns = (cast(column, Text) if isinstance(column.type, JSON) else column for column in table.columns)
    rows = old.execute(select(*columns).execution_options(yield_per=_ROWS_AT_ONCE))
    for chunk in sized_chunks(map(tuple, rows), _size_of, 5000):
        insert_rows(new, table, chunk)
    serial = table.autoincrement_column
    if new.dialect.name == "postgresql" and serial is not None:
        sequence = func.pg_get_serial_sequence(table.name, serial.name)
        new.execute(select(func.setval(sequence, func.max(serial))))


def _size_of(row: tuple[Any, ...]) -> int:
    return sum(map(length_hint, row))  # which is 0 for a number
