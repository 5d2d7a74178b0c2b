"""The Traces page's filters. Each is kept in the URL under its key, so a reload or a link brings it back."""

from collections.abc import Sequence
from datetime import date

import streamlit as st

from workbench.app.address import in_url
from workbench.core.search import MAX_SEARCH_LENGTH
from workbench.reports.traces import NO_LONGER_BLIND
from workbench.store.db.database import Store
from workbench.workflows.data.listing import list_judges, list_modes
from workbench.workflows.data.trace_filters import TraceFilters, filter_choices
from workbench.workflows.judges.versions import last_number

_VERDICTS = {"Fail": "fail", "Pass": "pass", "No verdict": "none"}
_LABELS = {"Fail": "fail", "Pass": "pass", "No label": "none"}
_NOTES = {"With a note": True, "Without a note": False}
_UNDER_MORE = ("system", "since", "until", "field", "version", "mode", "label", "noted", "note")


def go_to(**place: str | None) -> None:
    """Replace the page of the list and the open trace in the URL. With no place, go back to the start."""
    for name in ("after", "before", "trace"):
        st.query_params.pop(name, None)
    st.query_params.update({name: value for name, value in place.items() if value is not None})


def choose_filters(store: Store, batches: Sequence[str]) -> tuple[str | None, TraceFilters]:
    """Draw the filters, and return the batch and the others."""
    judges = {version.judge: version.mode for version in list_judges(store)}
    with st.container(horizontal=True):
        search = _text("Search", "search", "A word, part of one, or a phrase")
        batch = _choice("Batch", "batch", batches, "All batches")
        judge = _choice("Judge", "judge", list(judges), "Verdicts hidden")
        verdict = _choice("Verdict", "verdict", list(_VERDICTS), disabled=judge is None)
    if judge:
        st.caption(NO_LONGER_BLIND)
    filters = TraceFilters(search=search, judge=judge, verdict=_VERDICTS.get(verdict or ""))
    # Remembered, or the fold would shut as its last filter is cleared.
    if any(name in st.query_params for name in _UNDER_MORE):
        st.session_state["more trace filters"] = True
    with st.expander("More filters", expanded=st.session_state.get("more trace filters", False)):
        with st.container(horizontal=True):
            filters |= _by_origin(store, batch)
        with st.container(horizontal=True):
            filters["version"] = _version(store, judge)
            filters |= _by_people(store, judges.get(judge or ""))
    return batch, filters


def _by_origin(store: Store, batch: str | None) -> TraceFilters:
    choices = filter_choices(store, batch)
    since, until = _day("First day", "since"), _day("Last day", "until")
    system = _choice("System", "system", choices.systems, is_open=True)
    field = _choice("Metadata field", "field", list(choices.metadata), is_open=True)
    value = _choice(
        "Its value", "value", choices.metadata.get(field or "", []), is_open=True, disabled=not field
    )
    metadata = {field: value} if field and value else None
    return TraceFilters(since=since, until=until, system=system, metadata=metadata)


def _by_people(store: Store, mode_of_judge: str | None) -> TraceFilters:
    modes = [mode.name for mode in list_modes(store)]
    mode = _choice("Labels of", "mode", modes, mode_of_judge or "Labels hidden", disabled=bool(mode_of_judge))
    label = _choice("Label", "label", list(_LABELS), disabled=not (mode or mode_of_judge))
    noted = _choice("Notes", "noted", list(_NOTES))
    note = _text("A note or its group says", "note", "")
    return TraceFilters(mode=mode, label=_LABELS.get(label or ""), noted=_NOTES.get(noted or ""), note=note)


def _choice(
    label: str,
    key: str,
    options: Sequence[str],
    placeholder: str = "Any",
    *,
    is_open: bool = False,
    disabled: bool = False,
) -> str | None:
    """Draw a select box that can be left empty. One that `is_open` also takes a value that is typed."""
    linked = st.query_params.get(key)
    if linked and linked not in options and is_open:
        options = [*options, linked]
    binding = in_url(key, options, None)

    def choose() -> None:
        binding["on_change"]()
        go_to()

    chosen = st.selectbox(
        label,
        options,
        index=None,
        placeholder=placeholder,
        accept_new_options=is_open,
        disabled=disabled,
        key=binding["key"],
        on_change=choose,
    )
    return None if disabled else chosen


def _text(label: str, key: str, placeholder: str) -> str:
    return st.text_input(
        label,
        placeholder=placeholder,
        max_chars=MAX_SEARCH_LENGTH,
        key=key,
        bind="query-params",
        on_change=go_to,
    )


def _version(store: Store, judge: str | None) -> int | None:
    last = last_number(store, judge) if judge else 0
    numbers = [str(number) for number in range(1, last + 1)]
    chosen = _choice("Judge's version", "version", numbers, "The one in use", disabled=not judge)
    return int(chosen) if chosen else None


def _day(label: str, key: str) -> date | None:
    return st.date_input(
        label,
        value=None,
        min_value=date(2000, 1, 1),
        format="YYYY-MM-DD",
        help="In UTC. A trace with no time is left out.",
        key=key,
        bind="query-params",
        on_change=go_to,
    )
