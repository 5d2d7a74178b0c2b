"""Reports of what the visitor has just done. They do not stay: a later change could make them untrue."""

import streamlit as st

from workbench.app.address import here
from workbench.app.widgets.text import literal


def announce(message: str) -> None:
    """Show a plain-text message when the page is next drawn, which is at once after a callback or a rerun."""
    st.session_state.setdefault("notices", []).append(message)


def show_notices() -> None:
    for message in st.session_state.pop("notices", []):
        st.toast(literal(message), icon=":material/check:", duration=max(5, len(message) // 12))


def is_news(report: str) -> bool:
    """Say whether to draw a longer report. It stays until the visitor leaves the view that showed it."""
    first_shown: dict[str, int] = st.session_state.setdefault("reports shown", {})
    return first_shown.setdefault(report, here().visit) == here().visit
