"""The Traces page: search and filter, and read one trace beside the list."""

from html import escape

import streamlit as st

from workbench.app.pages.data.open_trace import show_open_trace
from workbench.app.pages.data.trace_filters import choose_filters, go_to
from workbench.app.widgets.pickers import stop_for
from workbench.app.widgets.search import prepare_search
from workbench.app.widgets.text import literal, user_errors
from workbench.reports.traces import count_sentence, excerpt, label_in_words, verdict_in_words
from workbench.store.db.database import Store
from workbench.workflows.data.browsing import ListedTrace, TracePage, list_traces
from workbench.workflows.data.listing import list_batches
from workbench.workflows.data.trace_filters import TraceFilters

_PAGE_SIZE = 15
_LIST_HEIGHT = 620  # pixels
# On a phone the open trace stands under the list, so a short list keeps it in view.
_PHONE_STYLE = """<style>@media (max-width: 640px) {
  [data-testid="stLayoutWrapper"]:has(> [class*="st-key-list-from"]) { max-height: 35vh }
}</style>"""


def show(store: Store) -> None:
    st.html(_PHONE_STYLE)
    batches = [batch.name for batch in list_batches(store)]
    if not batches:
        stop_for("There are no traces yet.", "data", "Import traces")
    batch, filters = choose_filters(store, batches)
    if filters.get("search"):
        prepare_search(store)
    after, before = st.query_params.get("after"), st.query_params.get("before")
    page = list_traces(store, batch, size=_PAGE_SIZE, after=after, before=before, **filters)
    if page.total and not page.traces:  # what lay there has been sealed or deleted since
        page = list_traces(store, batch, size=_PAGE_SIZE, **filters)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(count_sentence(page.total, page.sealed, page.awaiting_audit), width="stretch")
        if page.previous or page.next:
            _offer_other_pages(page)
    _list_and_trace(store, page, filters)


def _offer_other_pages(page: TracePage) -> None:
    with st.container(horizontal=True, width="content"):
        st.button("First page", disabled=not page.previous, on_click=go_to)
        st.button("Previous", disabled=not page.previous, on_click=go_to, kwargs={"before": page.previous})
        st.button("Next", disabled=not page.next, on_click=go_to, kwargs={"after": page.next})


@st.fragment
def _list_and_trace(store: Store, page: TracePage, filters: TraceFilters) -> None:
    """A fragment, so that opening another trace does not search again."""
    open_id = st.query_params.get("trace") or next((listed.id for listed in page.traces), None)
    if open_id is None:
        st.info("No trace matches. Try fewer words, or clear a filter.")
        return
    left, right = st.columns([2, 3], gap="medium")
    with left.container(height=_LIST_HEIGHT, border=False, key=f"list from {page.previous}"):
        for listed in page.traces:
            _show_row(listed, filters, is_open=listed.id == open_id)
    with right, user_errors():
        show_open_trace(store, open_id, filters)


def _show_row(listed: ListedTrace, filters: TraceFilters, *, is_open: bool) -> None:
    with st.container(border=True, gap="xsmall"):
        st.button(
            literal(excerpt(listed.trace.question, 90) or listed.id),
            key=f"open {listed.id}",
            type="primary" if is_open else "secondary",
            on_click=st.query_params.update,
            kwargs={"trace": listed.id},
            width="stretch",
            wrap=True,
        )
        lines = "".join(f'<div dir="auto">{line}</div>' for line in _summary_html(listed, filters))
        st.html(f'<div style="font-size: .875rem; overflow-wrap: anywhere">{lines}</div>')


def _summary_html(listed: ListedTrace, filters: TraceFilters) -> list[str]:
    lines = [escape(excerpt(listed.trace.answer or "No final answer", 140))]
    if listed.hit:
        before, found, after = map(escape, listed.hit)
        lines = [f"{before}<mark>{found}</mark>{after}"]
    if filters.get("judge"):
        verdict = verdict_in_words(listed.outcome, withheld=listed.verdict_withheld)
        critique = excerpt(listed.outcome.critique, 140) if listed.outcome else ""
        lines.append(f"<b>Judge: {verdict}.</b> {escape(critique)}")
    if listed.label:
        lines.append(f"<b>Label: {label_in_words(listed.label, withheld=False)}.</b>")
    lines += [f"<b>Note:</b> {escape(excerpt(note.text, 140))}" for note in listed.notes[:1]]
    return lines
