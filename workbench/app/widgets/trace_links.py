"""Links from a figure to the traces behind it."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

import streamlit as st

from workbench.app.navigation import link_to
from workbench.app.widgets.text import literal
from workbench.calibration.difference import Difference
from workbench.calibration.pass_rate import PassRate
from workbench.core.plain import counted


def traces_link(text: str, **filters: str | None) -> None:
    """Link to the Traces page. The filters are its URL's parameters, such as batch, judge and verdict."""
    given = {name: value for name, value in filters.items() if value is not None}
    link_to("traces", literal(text), "manage_search", given)


def broken_tasks_link(difference: Difference | None) -> None:
    """Link to the Releases page, opened on the tasks that broke, if any did."""
    if not (difference and difference.broke):
        return
    rate = difference.batch
    parameters = {
        "failure-mode": rate.mode,
        "judge": rate.judge,
        "batch": rate.batch,
        "baseline": difference.baseline.batch,
        "read-the-tasks": "broke",
    }
    link_to("two_batches", f"Read the {counted(difference.broke, 'task')} that broke", "compare", parameters)


def flagged_links(judge: str, rates: Iterable[PassRate]) -> None:
    """Link to what the judge flagged in the last week's traces, and in the batch of each of its rates."""
    week_start = datetime.now(UTC).date() - timedelta(days=6)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(f"Read what {judge} flagged:")
        for rate in rates:
            version = str(rate.version)
            traces_link(f"In {rate.batch}", batch=rate.batch, judge=judge, version=version, verdict="Fail")
        traces_link("In the last 7 days", judge=judge, verdict="Fail", since=week_start.isoformat())
