"""The pass rate of several batches, or of a range of days."""

from collections.abc import Sequence
from datetime import date

import streamlit as st

from workbench.app.navigation import next_step
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.text import user_errors
from workbench.reports.pass_rate import assumption_blocks, summary_blocks
from workbench.store.db.database import Store
from workbench.workflows.data.listing import list_batches
from workbench.workflows.rates.estimating import estimate

_EARLIEST = date(1970, 1, 1)


def _of_batches(store: Store, judge: str) -> None:
    names = _choose_batches(store, "Choose two or more")
    if names:
        _show(store, judge, names)
    else:
        st.info("Choose the batches to add up, such as the days of one week.")


def _of_days(store: Store, judge: str) -> None:
    with st.container(horizontal=True):
        since, until = _day("First day", "first-day"), _day("Last day", "last-day")
        names = _choose_batches(store, "Every production batch")
    if since or until:
        _show(store, judge, names, since, until)
    else:
        st.info("Choose a first day, a last day or both. They go by the traces' times, in UTC.")


POOLS = {"Several batches": _of_batches, "A range of days": _of_days}


def _day(label: str, key: str) -> date | None:
    return st.date_input(label, None, _EARLIEST, format="YYYY-MM-DD", key=key, bind="query-params")


def _choose_batches(store: Store, placeholder: str) -> list[str]:
    names = [batch.name for batch in reversed(list_batches(store))]
    return st.multiselect("Batches", names, placeholder=placeholder, key="batches", bind="query-params")


def _show(
    store: Store, judge: str, names: Sequence[str], since: date | None = None, until: date | None = None
) -> None:
    with user_errors():
        result = estimate(store, judge, names, since=since, until=until)
        show_blocks(summary_blocks(result))
        if result.next_step:
            st.caption("To run the judge or audit, choose **One batch** under **Rate of**.")
        with st.expander("What the figures assume"):
            show_blocks(assumption_blocks(result))
        next_step("trends", "See the trend")
