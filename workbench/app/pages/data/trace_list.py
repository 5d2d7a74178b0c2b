"""Reading through a batch, before or without labelling it."""

import math

import streamlit as st

from workbench.app.widgets.chat import show_trace
from workbench.app.widgets.pickers import choose_row, pick_batch
from workbench.store.db.database import Store
from workbench.workflows.data.listing import list_traces

_PAGE = 25


def show_traces(store: Store) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        batch = pick_batch(store)
        pages = max(math.ceil(batch.size / _PAGE), 1)
        page = st.number_input(
            f"Page, of at most {pages:,}", 1, pages, key=f"traces page {batch.id}", width=200
        )
    st.caption("In a fixed random order, without the sealed test traces.")
    traces = list_traces(store, batch.name, start=(page - 1) * _PAGE, size=_PAGE)
    if traces:
        rows = [{"Question": trace.question[:200], "Answer": (trace.answer or "")[:200]} for trace in traces]
        show_trace(traces[choose_row(rows, f"traces {batch.id} {page}")])
    else:
        st.info("There are no more.")
