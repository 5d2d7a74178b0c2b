"""Bringing the search index up to date, which happens before a search so that imports stay fast."""

from collections.abc import Callable

from workbench.store.data import search_backlog, search_index
from workbench.store.db.database import Store

IndexProgress = Callable[[int, int], None]  # takes the traces that are done, and their total


def update_search_index(store: Store, progress: IndexProgress | None = None) -> int:
    """Index the traces that are new or changed, and return how many. A search does this by itself.

    It saves as it goes, so it can be stopped at any time, and others can write meanwhile.
    """
    with store.read() as db:
        total = search_backlog.size(db)
    done = 0
    while True:
        with store.read() as db:
            entries = search_backlog.oldest(db)
            if not entries.keys:
                return done
            if progress:
                progress(done, max(total, done + len(entries.keys)))  # an import may have added more
            texts, left_over = search_index.texts_to_index(db, entries.keys)
        with store.write() as db:
            if search_backlog.take(db, entries):
                search_index.save(db, texts)
                search_backlog.add(db, left_over)
        done += len(entries.keys) - len(left_over)
