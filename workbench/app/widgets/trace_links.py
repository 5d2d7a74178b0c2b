"""Links from a figure to the traces behind it."""

from datetime import UTC, datetime, timedelta

import streamlit as st

from workbench.app.navigation import page
from workbench.app.widgets.text import literal


def traces_link(text: str, **filters: str | None) -> None:
    """Link to the Traces page. The filters are its URL's parameters, such as batch, judge and verdict."""
    given = {name: value for name, value in filters.items() if value is not None}
    st.page_link(page("traces"), label=literal(text), icon=":material/manage_search:", query_params=given)


def flagged_links(judge: str, batch: str | None = None) -> None:
    """Link to what a judge flagged in a batch, if one is named, and in the last week's traces of any."""
    week_start = datetime.now(UTC).date() - timedelta(days=6)
    with st.container(horizontal=True):
        if batch is not None:
            traces_link(f"Read what {judge} flagged in {batch}", batch=batch, judge=judge, verdict="Fail")
        week = f"Read what {judge} flagged in the last 7 days"
        traces_link(week, judge=judge, verdict="Fail", since=week_start.isoformat())
