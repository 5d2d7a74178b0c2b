"""Downloads of a project's data, for any page."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from workbench.app.widgets.numbers import button_below, number_box
from workbench.app.widgets.text import literal
from workbench.formats.exports import file_name
from workbench.formats.writing import WRITABLE
from workbench.reports.document import Document
from workbench.reports.files import file_text
from workbench.store.db.database import Store
from workbench.workflows.data.exporting import SHEET_SIZE, Kind, export_bytes
from workbench.workflows.data.listing import list_batches

_REPORT_FORMATS = {"html": "Download the report (HTML)", "md": "Markdown", "json": "JSON"}
_KINDS = {  # the first is the default, so it must leave the test split sealed
    Kind.TRACES: ("Traces", "The conversations, with no labels or verdicts."),
    Kind.LABELS: ("Labels", "Every label that stands. Test labels are among them, so this is logged."),
    Kind.VERDICTS: ("Verdicts", "Test verdicts come only from validated judges, and that is logged."),
    Kind.SPLIT: ("Split", "The part that each labelled trace is in."),
    Kind.SHEET: (
        "Sheet to label offline",
        "Unlabelled traces drawn at random, with no verdicts. Each sheet gets other traces. Bring it back on "
        "the Data page once filled in.",
    ),
}


def show_exports(store: Store, mode: str | None) -> None:
    """Offer the exports. Without a failure mode, there are only traces."""
    with button_below("Make the file") as is_pressed:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            kinds = list(_KINDS) if mode else [Kind.TRACES]
            kind = st.selectbox("What to export", kinds, format_func=lambda option: _KINDS[option][0])
            batch, size, usual_suffix = None, SHEET_SIZE, ".csv"
            if kind not in (Kind.LABELS, Kind.SPLIT):
                names = [known.name for known in list_batches(store)]
                batch = st.selectbox("From the batch", names, index=None, placeholder="All batches")
            if kind is Kind.SHEET:
                size = number_box("Rows", 1, 100_000, SHEET_SIZE, step=50)
                usual_suffix = ".xlsx"
            suffix = st.selectbox("File type", WRITABLE, index=WRITABLE.index(usual_suffix))
        st.caption(_KINDS[kind][1])
        if is_pressed:
            with st.spinner("Writing the file"):
                content, result = export_bytes(store, kind, suffix, mode=mode, batch=batch, size=size)
            name = result.out.name
            st.caption(literal(result.summary))
            st.download_button(literal(f"Download {name}"), content, name, on_click="ignore", type="primary")


def report_downloads(about: Sequence[str | None], data: Any, to_document: Callable[[Any], Document]) -> None:
    with st.container(horizontal=True):
        for suffix, label in _REPORT_FORMATS.items():
            name = file_name(f".{suffix}", *about)
            st.download_button(
                label,
                file_text(name, data, to_document),
                name,
                type="primary" if suffix == "html" else "secondary",
                on_click="ignore",
                icon=":material/download:",
            )
