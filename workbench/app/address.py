"""Keeps the visitor's choices in the URL, so that a reload, Back and a link all lead to the same place.

The URL decides what a widget shows, and a change of the widget is written to the URL. Streamlit's own `bind`
serves for filters that start empty. It leaves any default out of the URL, though "the latest batch" may be
another one by the time that a link is opened. It also erases its parameter from the next page's URL, so no
other page may use that name. `server/history.js` makes each change one step for Back.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypedDict, TypeVar

import streamlit as st

from workbench.app.widgets.text import literal

T = TypeVar("T")


class Binding(TypedDict):
    key: str
    on_change: Callable[[], None]


@dataclass(slots=True)
class Place:
    """The view that is being drawn, and its choices so far, by their parameters."""

    view: str
    visit: int = 0  # goes up with each change of view
    choices: dict[str, str | None] = field(default_factory=dict)
    details: set[str] = field(default_factory=set)  # choices that end when one above them changes
    charts: int = 0  # drawn so far


def parameter_of(label: str) -> str:
    return label.lower().replace(" ", "-")


def here() -> Place:
    place: Place = st.session_state.setdefault("place", Place(""))
    return place


@contextmanager
def drawing(view: str) -> Iterator[None]:
    """Afterwards, the choices of widgets that are no longer drawn leave the URL."""
    before = here()
    st.session_state["place"] = Place(view, before.visit + (before.view != view))
    yield
    if before.view == view:
        for parameter in before.choices.keys() - here().choices.keys():
            st.query_params.pop(parameter, None)


def remember(label: str, name: str) -> None:
    """Choose for the visitor, from the next time that the widget with this label is drawn."""
    st.session_state[f"to pick {label}"] = name


def wanted(label: str, *, follows: bool = False) -> str | None:
    """Return the choice asked for. One that `follows` the visitor is else the last they made on any page."""
    asked = st.session_state.get(f"to pick {label}") or st.query_params.get(parameter_of(label))
    if asked is None and follows:
        return st.session_state.get(f"last {label}")
    return asked


def in_url(
    label: str,
    names: Sequence[str],
    default: str | None,
    *,
    follows: bool = False,
    is_fixed: bool = True,
    is_detail: bool = False,
) -> Binding:
    """Return the arguments that keep a select box, tabs or a segmented control in the URL.

    The default is left out of the URL if it `is_fixed`: the same for everyone, at any time.
    """
    key, parameter = f"picked {label}", parameter_of(label)

    def write() -> None:
        chosen = st.session_state[key]
        st.session_state.pop(f"to pick {label}", None)
        if follows:
            st.session_state[f"last {label}"] = chosen
        _write(parameter, chosen, is_shown=not (is_fixed and chosen == default))

    name = wanted(label, follows=follows)
    if key not in st.session_state and st.query_params.get(parameter) not in (None, *names):
        _tell_of_missing(label, st.query_params[parameter])
    st.session_state[key] = name if name in names else default
    return _bound(key, parameter, write, is_detail=is_detail)


def value_in_url(
    parameter: str,
    usual: T,
    read: Callable[[str], T],
    as_text: Callable[[T], str] = str,
    *,
    is_detail: bool = False,
) -> Binding:
    """Do the same for a widget with any other value. `read` raises ValueError for text that it cannot use."""
    key = f"value of {parameter}"

    def write() -> None:
        value = st.session_state[key]
        _write(parameter, None if value == usual else as_text(value))

    try:
        value = read(st.query_params[parameter])
    except (KeyError, ValueError):
        value = usual
    if key not in st.session_state or st.session_state[key] != value:  # setting it would undo any typing
        st.session_state[key] = value
    return _bound(key, parameter, write, is_detail=is_detail)


def _bound(key: str, parameter: str, write: Callable[[], None], *, is_detail: bool) -> Binding:
    """A detail, such as the page of a list, goes back to its default when a choice above it changes."""

    def on_change() -> None:
        write()
        drawn = list(here().choices)
        for detail in here().details.intersection(drawn[drawn.index(parameter) + 1 :]):
            st.query_params.pop(detail, None)

    write()
    if is_detail:
        here().details.add(parameter)
    return {"key": key, "on_change": on_change}


def _write(parameter: str, text: str | None, *, is_shown: bool = True) -> None:
    here().choices[parameter] = text
    if text is None or not is_shown:
        st.query_params.pop(parameter, None)
    elif st.query_params.get(parameter) != text:
        st.query_params[parameter] = text


def _tell_of_missing(label: str, name: str) -> None:
    message = f"The link asks for **{literal(name)}**, which is not among the choices for “{literal(label)}”."
    st.toast(message, icon=":material/warning:", duration="long")
