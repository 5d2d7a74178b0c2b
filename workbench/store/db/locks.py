"""Named locks across processes. One ends with its process, so a held lock proves that its holder lives."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Engine, func, select
from sqlalchemy.exc import OperationalError

from workbench.core.hashing import trace_key
from workbench.store.db.database import Store
from workbench.store.db.engines import autocommit


def try_lock(store: Store, name: str) -> AbstractContextManager[bool]:
    """Take the lock for the length of the block if it is free, and yield at once whether it was."""
    number = trace_key(name)
    if store.folder is None:
        return _in_postgres(store.engine, number)
    return _on_file(store.folder / "locks" / f"{abs(number):x}")


@contextmanager
def _in_postgres(engine: Engine, number: int) -> Iterator[bool]:
    with autocommit(engine) as db:
        taken = bool(db.scalar(select(func.pg_try_advisory_lock(number))))
        try:
            yield taken
        finally:
            if taken:
                with suppress(OperationalError):  # a lost connection has given the lock up already
                    db.execute(select(func.pg_advisory_unlock(number)))


@contextmanager
def _on_file(file: Path) -> Iterator[bool]:
    lock = FileLock(file)
    with suppress(Timeout):
        lock.acquire(blocking=False)
    try:
        yield lock.is_locked
    finally:
        lock.release()
