"""What a page with a search box needs."""

import streamlit as st

from workbench.store.db.database import Store
from workbench.workflows.data.indexing import update_search_index


def prepare_search(store: Store) -> None:
    """Index the new traces, with a progress bar while that lasts."""
    slot = st.empty()

    def report(done: int, total: int) -> None:
        slot.progress(done / total, f"Preparing new traces for search, once only: {done:,} of {total:,}")

    update_search_index(store, report)
    slot.empty()
