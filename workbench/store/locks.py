"""Named locks across processes. One ends with its process, so a held lock proves that its holder lives."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout
from sqlalchemy import func, select

from workbench.core.hashing import trace_key
from workbench.store.database import Store


@contextmanager
def try_lock(store: Store, name: str) -> Iterator[bool]:
    """Yields at once whether the lock was free, in which case it is held through the block."""
    number = trace_key(name)
    if store.folder is None:
        with store.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
            taken = bool(db.scalar(select(func.pg_try_advisory_lock(number))))
            try:
                yield taken
            finally:
                if taken:
                    db.execute(select(func.pg_advisory_unlock(number)))
        return
    lock = FileLock(store.folder / "locks" / f"{abs(number):x}")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()
