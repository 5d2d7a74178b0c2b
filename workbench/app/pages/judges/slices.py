"""Dev results for each value of a metadata column."""

import streamlit as st

from workbench.app.pages.judges.results import PAGE, has_run
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.pickers import pick, pick_page
from workbench.reports.dev_figures import rates_table
from workbench.store.db.database import Store
from workbench.workflows.judges.dev_figures import DevResult, slice_columns, slice_results


def show(store: Store, result: DevResult) -> None:
    if not has_run(result):
        return
    judge = result.version.judge
    columns = slice_columns(store, judge)
    if not columns:
        st.info(
            "The dev traces have no other columns. Import traces with some, such as a topic or a language."
        )
        return
    st.caption("Look for a kind of trace that the judge does worse on. Small slices have wide intervals.")
    column = pick("Slice by", {name: name for name in columns}, follows=False)
    slices = list(slice_results(store, judge, column).items())
    table = st.container()
    start = pick_page(len(slices), PAGE)
    with table:
        show_blocks([rates_table(column, slices[start : start + PAGE], result.scope)])
