"""Number boxes whose value is the one on the screen.

Streamlit's own box never sends a number that is out of its range, and turns an empty box into its default, so
a button beside it acts on an earlier value. These send whatever was typed, and refuse a wrong number with an
error that ends the block before any button can act. In a form, Streamlit's box is right, since the
browser will not submit a number that is out of range.

A number that decides what a page shows is given a `parameter`, under which the URL keeps it.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import streamlit as st

from workbench.app.address import value_in_url
from workbench.app.widgets.text import user_errors
from workbench.core.errors import WorkbenchError

Number = TypeVar("Number", int, float)


def number_box(
    label: str, least: Number, most: Number | None, usual: Number | None = None, **options: Any
) -> Number:
    """Ask for a number, which must be whole if `least` is an int. Say if the box is `in_popover`."""
    number = optional_number_box(label, least, most, least if usual is None else usual, **options)
    if number is None:
        raise _refusal(label, least, most)
    return number


def optional_number_box(
    label: str,
    least: Number,
    most: Number | None,
    usual: Number | None = None,
    *,
    in_popover: bool = False,
    parameter: str | None = None,
    **options: Any,
) -> Number | None:
    is_whole = isinstance(least, int)
    start: float | None = usual and round(usual, 10)  # since 0.07 * 100 is not quite 7
    if parameter:
        options |= value_in_url(parameter, start, _read_number, _number_as_text)
    key = options.pop("key", f"{label} {least} {most} {usual}")
    step = float(options.pop("step", 1 if is_whole else 0.01))
    st.session_state.setdefault(key, start)  # given as `value`, it would stand in for an empty box
    if in_popover:  # the box is built only when that opens, and sees only a value that the latest run has set
        st.session_state[key] = st.session_state[key]
    typed = st.number_input(label, value=None, step=step, format="%g", key=key, **options)
    if typed is None:
        return None
    if typed < least or (most is not None and typed > most) or (is_whole and typed % 1):
        raise _refusal(label, least, most)
    return type(least)(typed)


@contextmanager
def button_below(label: str, **options: Any) -> Iterator[bool]:
    """Draw a button under the block, and say if it was pressed. It stays if a number is refused."""
    above = st.container()
    is_pressed = st.button(label, **options)
    with above, user_errors():
        yield is_pressed


def _read_number(text: str) -> float | None:
    if not text:
        return None
    if not math.isfinite(float(text)):
        raise ValueError(text)
    return float(text)


def _number_as_text(number: float | None) -> str:
    return "" if number is None else f"{number:.15g}"


def _refusal(label: str, least: float, most: float | None) -> WorkbenchError:
    kind = "a whole number" if isinstance(least, int) else "a number"
    if most is None:
        return WorkbenchError(f"“{label}” takes {kind} of {least:,.10g} or more. Change it to go on.")
    return WorkbenchError(f"“{label}” takes {kind} from {least:,.10g} to {most:,.10g}. Change it to go on.")
