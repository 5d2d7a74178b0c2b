"""Choices that follow the visitor from page to page. Where there is nothing to choose, they lead on."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any, TypeVar
from urllib.parse import quote, unquote

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from workbench.app.address import in_url, parameter_of, remember, value_in_url, wanted
from workbench.app.navigation import next_step
from workbench.app.widgets.text import literal
from workbench.core.labels import Mode, Scope
from workbench.store.data.batches import Batch
from workbench.store.db.database import Store
from workbench.store.judges.judge_versions import Version
from workbench.workflows.data.listing import list_batches, list_judges, list_modes
from workbench.workflows.judges.releasing import leading_version
from workbench.workflows.rates.timeline import latest_batch

T = TypeVar("T")


def pick(
    label: str, options: Mapping[str, T], default: int = 0, *, follows: bool = True, insist: bool = False
) -> T:
    """Draw a select box whose choice is kept in the URL, so that it outlasts a reload or a restart.

    Unless it `follows` the visitor, it is back at its default when they return from another page.
    If the choice is no longer among the options, a picker that must `insist` ends the page until they choose.
    """
    names, name = list(options), wanted(label, follows=follows)
    if insist and name is not None and name not in options:
        _ask_again(label, name, names)
    is_fixed = default == 0 and (len(names) == 1 or not follows)
    binding = in_url(label, names, names[default], follows=follows, is_fixed=is_fixed)
    return options[st.selectbox(label, names, **binding)]


def pick_or_none(label: str, names: Sequence[str], placeholder: str) -> str | None:
    """Draw a select box that starts empty, and whose choice is kept in the URL."""
    return st.selectbox(label, names, index=None, placeholder=placeholder, **in_url(label, names, None))


def pick_several(label: str, names: Sequence[str], usual: Sequence[str], placeholder: str) -> list[str]:
    def read(text: str) -> list[str]:
        return [name for name in map(unquote, text.split(",")) if name in names]

    def as_text(chosen: list[str]) -> str:
        return ",".join(map(quote, chosen))

    binding = value_in_url(parameter_of(label), list(usual), read, as_text, is_detail=True)
    return st.multiselect(label, names, placeholder=placeholder, **binding)


def pick_filter(
    label: str, titles: Mapping[str, str], default: str | None = None, **options: Any
) -> str | None:
    """Offer what to list, as a row of buttons with these titles. With no default, none need be chosen."""
    binding = in_url(label, list(titles), default, is_detail=True)
    chosen: str | None = st.segmented_control(
        label, titles, format_func=titles.__getitem__, required=default is not None, **binding, **options
    )
    return chosen


def pick_page(total: int, size: int) -> int:
    """Draw page numbers if the rows fill several pages, and return the position of the first row to show."""
    pages = ceil(total / size)
    if pages <= 1:
        return 0
    binding = value_in_url("page", 1, lambda text: min(max(int(text), 1), pages), is_detail=True)
    return (st.pagination(pages, **binding) - 1) * size


def pick_tab(titles: Sequence[str], first: str) -> tuple[str, DeltaGenerator]:
    """Draw the tabs of a page that has none in `VIEWS`, and return the open one's title and container."""
    tabs = st.tabs(titles, **in_url("Tab", titles, first, is_fixed=False))
    return next((title, tab) for title, tab in zip(titles, tabs, strict=True) if tab.open)


def _ask_again(label: str, gone: str, names: list[str]) -> None:
    with st.container():
        st.warning(f"**{literal(gone)}** has been renamed or removed. Choose what to go on with.")
        chosen = st.selectbox(label, names, index=None)
    if chosen is None:
        st.stop()
    remember(label, chosen)
    st.rerun()


def stop_for(what: str, view: str, step: str) -> None:
    """Say what is missing, link to where it is made, and end the page."""
    with st.container():  # one column, even among a row of pickers
        st.info(what)
        next_step(view, step)
    st.stop()


def pick_mode(store: Store, *, insist: bool = False) -> Mode:
    modes = list_modes(store)
    if not modes:
        stop_for("There is no failure mode yet.", "modes", "Describe what can go wrong")
    return pick("Failure mode", {mode.name: mode for mode in modes}, insist=insist)


def ask_scope(default: Scope = Scope.ANSWER) -> Scope:
    scopes = {scope.in_words.capitalize(): scope for scope in Scope}
    chosen = st.radio(
        "What is judged?",
        list(scopes),
        list(Scope).index(default),
        captions=("Earlier turns are only its context.", "Every reply and tool call, as for an agent."),
        horizontal=True,
        help="This cannot be changed later, since labels and judges depend on it.",
    )
    return scopes[chosen]


def pick_judge(store: Store, mode: Mode) -> Version:
    judges = list_judges(store, mode.name)
    if not judges:
        stop_for("This failure mode has no judge yet.", "judge", "Make a judge")
    by_name = {version.judge: version for version in judges}
    usual = list(by_name).index(leading_version(store, judges).judge)
    return pick("Judge", by_name, default=usual)


def pick_batch(store: Store) -> Batch:
    batches = list_batches(store)
    if not batches:
        stop_for("There are no traces yet.", "data", "Import traces")
    return pick_among("Batch", batches, latest_batch(store))


def pick_among(label: str, batches: Sequence[Batch], usual: str | None, *, follows: bool = True) -> Batch:
    """Offer the batches in the order of their import. With no `usual` one, the last is chosen at first."""
    by_name = {batch.name: batch for batch in batches}
    names = list(by_name)
    return pick(label, by_name, default=names.index(usual or names[-1]) - len(names), follows=follows)


def narrow_to_batch(names: list[str]) -> str | None:
    """Offer to keep to one batch, if there are several."""
    if len(names) < 2:
        return None
    return pick_or_none("From batch", names, "All batches")


def choose_row(rows: list[dict[str, str]]) -> int:
    """Draw a table in which one row is always chosen, and return that row's position."""

    def selection_of(number: str) -> Any:
        position = min(max(int(number), 1), len(rows)) - 1
        return {"selection": {"rows": [position], "columns": [], "cells": []}}

    def position_in(state: Any) -> int:
        return int(next(iter(state["selection"]["rows"]), 0))

    binding = value_in_url(
        "row", selection_of("1"), selection_of, lambda state: str(position_in(state) + 1), is_detail=True
    )
    table = st.dataframe(
        rows,
        key=binding["key"],
        on_select=binding["on_change"],
        selection_mode="single-row-required",
        hide_index=True,
        height=min(38 + 35 * len(rows), 283),
    )
    return position_in(table)
