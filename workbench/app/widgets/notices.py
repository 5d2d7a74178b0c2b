"""Reports of what the visitor has just done. They fade, since a later change could make them untrue."""

import streamlit as st

from workbench.app.widgets.text import literal


def announce(message: str) -> None:
    """Show a plain-text message when the page is next drawn, which is at once after a callback or a rerun."""
    st.session_state.setdefault("notices", []).append(message)


def show_notices() -> None:
    for message in st.session_state.pop("notices", []):
        st.toast(literal(message), icon=":material/check:", duration=max(5, len(message) // 12))
