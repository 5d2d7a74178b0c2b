"""Trying out changes without keeping them, for dry runs."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from tempfile import TemporaryDirectory

from workbench.store.db.database import Store
from workbench.store.db.sql import Db


class _InOneTransaction(Store):
    def __init__(self, store: Store, db: Db) -> None:
        vars(self).update(vars(store))
        self._db = db

    def _open(self, *, writes: bool) -> AbstractContextManager[Db]:
        return nullcontext(self._db)


@contextmanager
def rehearsal(store: Store) -> Iterator[Store]:
    """The project, with every change rolled back on leaving. Where there is none yet, an empty stand-in."""
    with ExitStack() as stack:
        if not store.exists:
            store = Store(stack.enter_context(TemporaryDirectory())).as_user(store.user)
            stack.callback(store.engine.dispose)
            store.create()
        db = stack.enter_context(store.write())
        stack.callback(db.rollback)
        yield _InOneTransaction(store, db)
