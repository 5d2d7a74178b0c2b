"""Keeps the visitor's choices in the URL, so that a reload, Back and a link all lead to the same place.

The URL decides what a widget shows, and a change of the widget is written to the URL. Streamlit's own `bind`
leaves a default out of the URL, though "the latest batch" is another one by the time a link is opened.
"""

from collections.abc import Callable, Sequence
from typing import TypedDict

import streamlit as st


class Binding(TypedDict):
    key: str
    on_change: Callable[[], None]


def remember(label: str, name: str) -> None:
    """Choose for the visitor, from the next time that the widget with this label is drawn."""
    st.session_state[f"to pick {parameter_of(label)}"] = name


def wanted(label: str, *, follows: bool = False) -> str | None:
    """Return the choice asked for. One that `follows` the visitor is else the last they made on any page."""
    parameter = parameter_of(label)
    asked = st.session_state.get(f"to pick {parameter}") or st.query_params.get(parameter)
    if asked is None and follows:
        return st.session_state.get(f"last {parameter}")
    return asked


def in_url(
    label: str, names: Sequence[str], default: str | None, *, follows: bool = False, is_fixed: bool = True
) -> Binding:
    """Return the arguments that keep a select box, tabs or a segmented control in the URL.

    The default is left out of the URL if it `is_fixed`: the same for everyone, at any time.
    """
    parameter = parameter_of(label)
    key = f"picked {label}"

    def write() -> None:
        chosen = st.session_state[f"last {parameter}"] = st.session_state[key]
        st.session_state.pop(f"to pick {parameter}", None)
        if chosen is None or (is_fixed and chosen == default):
            st.query_params.pop(parameter, None)
        elif st.query_params.get(parameter) != chosen:
            st.query_params[parameter] = chosen

    name = wanted(label, follows=follows)
    st.session_state[key] = name if name in names else default
    write()
    return {"key": key, "on_change": write}


def parameter_of(label: str) -> str:
    return label.lower().replace(" ", "-")
