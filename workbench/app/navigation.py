"""The pages, in the order of the work, and the views that are their tabs.

A view is a module of `pages` with a `show(store)` function. Links and next steps address it by its name.
"""

from collections.abc import Iterable, Mapping
from functools import partial
from importlib import import_module
from typing import NamedTuple

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from workbench.app.address import drawing
from workbench.app.session import current_site, current_store, own_project, serve
from workbench.app.widgets.long_writes import show_writes
from workbench.app.widgets.text import literal, user_errors
from workbench.core.users import Role, User
from workbench.store.db.database import Store
from workbench.workflows.rates.trends import has_judged_batch

Parameters = Mapping[str, str | Iterable[str]]

_EVERYONE = tuple(Role)
_OWNER = (Role.OWNER,)


class Page(NamedTuple):
    section: str
    title: str
    icon: str


class View(NamedTuple):
    page: str
    title: str
    module: str  # under `pages`
    roles: tuple[Role, ...] = (Role.OWNER, Role.ENGINEER)


PAGES = {
    "home": Page("", "Home", "home"),
    "data": Page("Read", "Data", "upload_file"),
    "traces": Page("Read", "Traces", "manage_search"),
    "notes": Page("Read", "Notes", "edit_note"),
    "modes": Page("Label", "Failure modes", "rule"),
    "label": Page("Label", "Label", "label"),
    "judge": Page("Build a judge", "Judge", "gavel"),
    "validate": Page("Build a judge", "Validate", "verified"),
    "pass-rate": Page("Decide", "Pass rate", "percent"),
    "releases": Page("Decide", "Releases", "show_chart"),
    "compare": Page("Compare", "Compare", "compare_arrows"),
    "label-pairs": Page("Compare", "Label pairs", "thumbs_up_down"),
    "scores": Page("Compare", "Scores", "star"),
    "admin": Page("Administer", "Admin", "shield"),
}

VIEWS = {
    "scorecard": View("home", "Scorecard", "rates.scorecard"),
    "home": View("home", "Next steps", "home"),
    "data": View("data", "Data", "data.data"),
    "traces": View("traces", "Traces", "data.traces"),
    "read": View("notes", "Read", "notes.read", _EVERYONE),
    "notes": View("notes", "Group", "notes.sorting", _EVERYONE),
    "note_groups": View("notes", "Edit groups", "notes.editing", _EVERYONE),
    "note_shares": View("notes", "How common", "notes.shares"),
    "promotion": View("notes", "Make a failure mode", "notes.promotion"),
    "note_files": View("notes", "Spreadsheet", "notes.files"),
    "modes": View("modes", "Criteria", "labelling.modes"),
    "agreement": View("modes", "Agreement", "labelling.agreement"),
    "split": View("modes", "Split", "labelling.split"),
    "label": View("label", "Label", "labelling.label", _EVERYONE),
    "history": View("label", "My labels", "labelling.history", _EVERYONE),
    "judge": View("judge", "Judge", "judges.judge"),
    "validate": View("validate", "Validate", "judges.validate"),
    "pass_rate": View("pass-rate", "Pass rate", "rates.pass_rate"),
    "planner": View("pass-rate", "Plan", "rates.planner"),
    "report": View("pass-rate", "Report", "rates.report"),
    "two_batches": View("releases", "Two batches", "rates.two_batches"),
    "trends": View("releases", "Trends", "rates.trends"),
    "slices": View("releases", "Slices", "rates.slices"),
    "compare": View("compare", "Compare", "pairs.compare"),
    "leaderboard": View("compare", "Leaderboard", "pairs.leaderboard"),
    "pair_check": View("compare", "Check the judge", "pairs.pair_check"),
    "probes": View("compare", "Bias probes", "probes"),
    "label_pairs": View("label-pairs", "Label pairs", "pairs.label_pairs", _EVERYONE),
    "scores": View("scores", "Scores", "scores.scores"),
    "invites": View("admin", "Invites", "admin.invites", _OWNER),
    "upkeep": View("admin", "Backup and privacy", "admin.upkeep", _OWNER),
}


def may_open(user: User, name: str) -> bool:
    return user.role in VIEWS[name].roles


def views_of(path: str) -> list[str]:
    return [name for name, view in VIEWS.items() if view.page == path]


def page_at(path: str) -> StreamlitPage:
    title, icon = PAGES[path].title, f":material/{PAGES[path].icon}:"
    return st.Page(partial(_show_page, path), title=title, icon=icon, url_path=path, default=path == "home")


def page(name: str) -> StreamlitPage:
    """Return the page that holds a view."""
    return page_at(VIEWS[name].page)


def tab_parameter(name: str) -> dict[str, str]:
    """Return what the URL of a view's page needs to open on that view."""
    path = VIEWS[name].page
    if name == views_of(path)[0] and path != "home":
        return {}
    return {"tab": VIEWS[name].title}


def go_to(name: str, parameters: Parameters | None = None) -> None:
    st.switch_page(page(name), query_params={**tab_parameter(name), **(parameters or {})})


def link_to(name: str, label: str, icon: str, parameters: Parameters | None = None) -> None:
    """Draw a link to a view, if the visitor may open it."""
    if may_open(current_store().user, name):
        query = {**tab_parameter(name), **(parameters or {})}
        st.page_link(page(name), label=label, icon=f":material/{icon}:", query_params=query)


def next_step(name: str, label: str) -> None:
    """Draw a link to the view where the work goes on."""
    link_to(name, f"**{label}**", "arrow_forward")


def _show_page(path: str) -> None:
    store = current_store()
    name = _asked_view(store, path)
    if may_open(store.user, name):
        _show_heading(store.user, name)
        _show_demo_notice(store)
        with drawing(name), user_errors():
            show_writes(store)
            import_module(f"workbench.app.pages.{VIEWS[name].module}").show(store)
    elif path == "home":
        go_to("label")
    else:
        st.info("This page is not part of your invite.", icon=":material/lock:")
        next_step("label", "Go to labelling")


def _asked_view(store: Store, path: str) -> str:
    names = views_of(path)
    for name in names:
        if VIEWS[name].title == st.query_params.get("tab"):
            return name
    if path == "home" and may_open(store.user, "home") and not has_judged_batch(store):
        return "home"
    return names[0]


def _show_heading(user: User, name: str) -> None:
    """Draw the page's title and tabs on one line. The open view is drawn below, and no other."""
    view = VIEWS[name]
    tabs = {VIEWS[other].title: other for other in views_of(view.page) if may_open(user, other)}

    def open_tab() -> None:
        st.query_params.from_dict(tab_parameter(tabs[st.session_state["page-tabs"]]))

    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium", key="page-heading"):
        st.title(PAGES[view.page].title, anchor=False, width="content")
        if len(tabs) > 1:
            st.session_state["page-tabs"] = view.title
            st.tabs(list(tabs), key="page-tabs", on_change=open_tab)
            if st.query_params.get("tab") is None:
                st.query_params.update(tab_parameter(name))


def _show_demo_notice(store: Store) -> None:
    project = own_project()
    if project is None:
        return
    notice = st.container(horizontal=True, vertical_alignment="center", key="demo-notice")
    notice.caption(
        "**This is a scratch demo.** Its traces are model-written and model-labelled. "
        "Changes are thrown away when the app stops."
    )
    if store.user.role is not Role.OWNER:
        return
    if project.exists:
        label, first_view = "Open your own project", "home"
    else:
        label, first_view = "Start your own project", "data"
    if notice.button(label, help=f"It is kept in {literal(project.name)}"):
        with user_errors():
            project.create()
            serve(project, current_site())
            go_to(first_view)
