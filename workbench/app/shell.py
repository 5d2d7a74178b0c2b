"""What surrounds every page."""

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from workbench.app.navigation import VIEWS, page


def show_app() -> None:
    st.set_page_config(page_icon=":material/gavel:", layout="wide")
    sections: dict[str, list[StreamlitPage]] = {}
    for name, view in VIEWS.items():
        sections.setdefault(view.section, []).append(page(name))
    st.navigation(sections, expanded=True).run()
