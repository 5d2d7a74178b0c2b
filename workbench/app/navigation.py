"""The pages, in the order of the work. Each is a module of `views` with a `show(store)` function."""

from importlib import import_module
from typing import NamedTuple

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from workbench.app.session import current_store
from workbench.app.text import user_errors


class View(NamedTuple):
    section: str
    title: str
    icon: str


VIEWS = {
    "home": View("", "Home", "home"),
    "data": View("Calibrate a judge", "Data", "upload_file"),
    "modes": View("Calibrate a judge", "Failure modes", "rule"),
    "label": View("Calibrate a judge", "Label", "label"),
    "split": View("Calibrate a judge", "Split", "call_split"),
    "judge": View("Calibrate a judge", "Judge", "gavel"),
    "validate": View("Calibrate a judge", "Validate", "verified"),
    "pass_rate": View("Calibrate a judge", "Pass rate", "percent"),
    "report": View("Calibrate a judge", "Report", "description"),
    "trends": View("Plan and follow", "Trends", "show_chart"),
    "planner": View("Plan and follow", "Planner", "calculate"),
    "compare": View("Compare systems", "Compare", "compare_arrows"),
    "leaderboard": View("Compare systems", "Leaderboard", "leaderboard"),
    "pair_check": View("Compare systems", "Check the pair judge", "balance"),
    "scores": View("Compare systems", "Scores", "star"),
    "probes": View("Compare systems", "Bias probes", "science"),
    "history": View("Team", "My labels", "history"),
    "agreement": View("Team", "Agreement", "handshake"),
    "invites": View("Team", "Invites", "person_add"),
}


def page(name: str) -> StreamlitPage:
    def show() -> None:
        with user_errors():
            import_module(f"workbench.app.views.{name}").show(current_store())

    view = VIEWS[name]
    url_path = name.replace("_", "-")
    return st.Page(
        show, title=view.title, icon=f":material/{view.icon}:", url_path=url_path, default=name == "home"
    )


def next_step(name: str, label: str) -> None:
    """A link to the page where the work goes on."""
    st.page_link(page(name), label=f"**{label}**", icon=":material/arrow_forward:")
