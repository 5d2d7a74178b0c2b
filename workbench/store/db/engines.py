"""Connections to SQLite and Postgres that behave alike: readers see one snapshot, and writers take turns."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.exc import DatabaseError

from workbench.core.errors import WorkbenchError
from workbench.store.db.sql import Db
from workbench.store.db.statistics import refresh_statistics

WRITER_WAIT_SECONDS = 3600  # longer than any import, so a writer waits its turn and never fails
_WRITER_LOCK = 0x4A554447
# A large write comes back to its indexes' pages. A reader seldom does, and a server has many readers.
_WRITER_CACHE_KB, _READER_CACHE_KB = 32768, 8192
_LONG_LOG = 10 << 20  # bytes; small writes reuse the log from its start at 8 MB
_PRAGMAS = """
    PRAGMA page_size = 8192;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA foreign_keys = ON;
    PRAGMA journal_size_limit = 67108864;
"""
_ADVICE = {
    "disk|No space": " Check that the disk has free space, then try again.",  # full can show as an I/O error
    "connection": " Check that the server is running and that the project's URL is right, then try again.",
}


def sqlite_engine(file: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(file)),
        connect_args={"timeout": WRITER_WAIT_SECONDS, "isolation_level": None},
        max_overflow=-1,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.executescript(_PRAGMAS)

    return engine


def postgres_engine(url: str) -> Engine:
    """Open connections without a limit, since a waiting writer and a held lock each keep one for long."""
    try:
        with_driver = make_url(url).set(drivername="postgresql+psycopg")
        engine = create_engine(with_driver, pool_pre_ping=True, max_overflow=-1)
    except ImportError:
        raise WorkbenchError(
            'Postgres needs the extra: run pip install ".[postgres]" in the checkout.'
        ) from None

    @event.listens_for(engine, "connect")
    def configure(connection: DBAPIConnection, _: object) -> None:
        connection.cursor().execute("SET jit = off")  # compiling our queries takes longer than they run
        connection.commit()

    return engine


@contextmanager
def transaction(engine: Engine, *, writes: bool) -> Iterator[Db]:
    """Open a transaction that commits on leaving, and rolls back on any error."""
    with _outages_explained(), engine.begin() as db:
        if engine.name == "sqlite":
            db.exec_driver_sql(f"PRAGMA cache_size = -{_WRITER_CACHE_KB if writes else _READER_CACHE_KB}")
            db.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
        elif writes:
            db.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITER_LOCK})")
        else:
            db.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield db
        if writes and db.in_transaction():  # a rehearsal has rolled back by now
            refresh_statistics(db)
    if writes and engine.name == "sqlite":
        _empty_a_long_log(str(engine.url.database))


def _empty_a_long_log(file: str) -> None:
    """Each new process would read all of it. If someone is using it, that is left to a later write."""
    with suppress(OSError, sqlite3.OperationalError):  # the write itself is safe by now
        if Path(f"{file}-wal").stat().st_size > _LONG_LOG:
            with closing(sqlite3.connect(file, timeout=0)) as connection:
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def autocommit(engine: Engine) -> Iterator[Db]:
    """Open a connection outside any transaction, as VACUUM and lasting locks need."""
    with _outages_explained(), engine.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
        yield db


@contextmanager
def _outages_explained() -> Iterator[None]:
    try:
        yield
    except (DatabaseError, sqlite3.DatabaseError) as error:
        # These two are about the surroundings, such as a full disk. Their siblings are faults of ours.
        if type(error).__name__ not in ("DatabaseError", "OperationalError"):
            raise
        cause = str(getattr(error, "orig", error)).partition("\n")[0].rstrip(". ")
        advice = next((advice for sign, advice in _ADVICE.items() if re.search(sign, cause)), "")
        raise WorkbenchError(
            f"The database cannot be used: {cause}. What was saved before is unchanged.{advice}"
        ) from error
