"""The pages, in the order of the work. Each is a module of `pages` with a `show(store)` function."""

from importlib import import_module
from typing import NamedTuple

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from workbench.app.session import current_store
from workbench.app.widgets.text import user_errors
from workbench.core.users import Role, User

MAIN_SECTION = "Calibrate a judge"
_EVERYONE = tuple(Role)


class View(NamedTuple):
    module: str  # under `pages`
    section: str
    title: str
    icon: str
    roles: tuple[Role, ...] = (Role.OWNER, Role.ENGINEER)


VIEWS = {
    "home": View("home", MAIN_SECTION, "Home", "home"),
    "data": View("data.data", MAIN_SECTION, "Data", "upload_file"),
    "traces": View("data.traces", MAIN_SECTION, "Traces", "manage_search"),
    "read": View("notes.read", MAIN_SECTION, "Read", "edit_note", _EVERYONE),
    "notes": View("notes.notes", MAIN_SECTION, "Notes", "category", _EVERYONE),
    "modes": View("labelling.modes", MAIN_SECTION, "Failure modes", "rule"),
    "label": View("labelling.label", MAIN_SECTION, "Label", "label", _EVERYONE),
    "history": View("labelling.history", MAIN_SECTION, "My labels", "history", _EVERYONE),
    "split": View("labelling.split", MAIN_SECTION, "Split", "call_split"),
    "judge": View("judges.judge", MAIN_SECTION, "Judge", "gavel"),
    "validate": View("judges.validate", MAIN_SECTION, "Validate", "verified"),
    "pass_rate": View("rates.pass_rate", MAIN_SECTION, "Pass rate", "percent"),
    "report": View("rates.report", MAIN_SECTION, "Report", "description"),
    "scorecard": View("rates.scorecard", "Plan and follow", "Scorecard", "scoreboard"),
    "trends": View("rates.trends", "Plan and follow", "Trends", "show_chart"),
    "planner": View("rates.planner", "Plan and follow", "Planner", "calculate"),
    "compare": View("pairs.compare", "Compare systems", "Compare", "compare_arrows"),
    "leaderboard": View("pairs.leaderboard", "Compare systems", "Leaderboard", "leaderboard"),
    "label_pairs": View("pairs.label_pairs", "Compare systems", "Label pairs", "thumbs_up_down", _EVERYONE),
    "pair_check": View("pairs.pair_check", "Compare systems", "Check the pair judge", "balance"),
    "scores": View("scores.scores", "Compare systems", "Scores", "star"),
    "probes": View("probes", "Compare systems", "Bias probes", "science"),
    "agreement": View("labelling.agreement", "Team", "Agreement", "handshake"),
    "invites": View("admin.invites", "Team", "Invites", "person_add", (Role.OWNER,)),
    "upkeep": View("admin.upkeep", "Team", "Backup and privacy", "shield", (Role.OWNER,)),
}


def may_open(user: User, name: str) -> bool:
    return user.role in VIEWS[name].roles


def page(name: str) -> StreamlitPage:
    def show() -> None:
        store = current_store()
        if may_open(store.user, name):
            with user_errors():
                import_module(f"workbench.app.pages.{view.module}").show(store)
        elif name == "home":
            st.switch_page(page("label"))
        else:
            st.info("This page is not part of your invite.", icon=":material/lock:")
            next_step("label", "Go to labelling")

    view = VIEWS[name]
    url_path = name.replace("_", "-")
    return st.Page(
        show, title=view.title, icon=f":material/{view.icon}:", url_path=url_path, default=name == "home"
    )


def next_step(name: str, label: str) -> None:
    """A link to the page where the work goes on, if the visitor may open it."""
    if may_open(current_store().user, name):
        st.page_link(page(name), label=f"**{label}**", icon=":material/arrow_forward:")
