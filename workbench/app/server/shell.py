"""What surrounds every page."""

from itertools import groupby
from pathlib import Path, PurePath

import streamlit as st

from workbench.app import session
from workbench.app.navigation import PAGES, may_open, page_at, views_of
from workbench.app.server.gate import LEAVE_PATH
from workbench.app.widgets.drafts import keep_drafts
from workbench.app.widgets.notices import show_notices
from workbench.app.widgets.running_jobs import show_running_jobs
from workbench.app.widgets.text import literal, show_error
from workbench.core.errors import WorkbenchError
from workbench.core.users import Role
from workbench.store.db.database import Store

_STYLE = Path(__file__).with_name("shell.css")


def show_app() -> None:
    # A Material icon here would be fetched from Google.
    st.set_page_config(page_icon="⚖️", layout="wide", initial_sidebar_state=250)
    st.html(_STYLE)
    store = session.current_store()
    if st.session_state.setdefault("project", store.location) != store.location:
        st.session_state.clear()  # choices made in the demo mean nothing in the visitor's own project
    current = st.navigation([page_at(path) for path in PAGES], position="hidden")
    keep_drafts(store)
    show_notices()
    with st.sidebar:
        _show_sidebar(store)
    current.run()


def show_fault(error: Exception) -> bool:
    """Show a message in place of the traceback, which Streamlit still writes to the server's output."""
    if isinstance(error, WorkbenchError):
        show_error(error)
    else:
        st.error(
            f"This page ran into a fault of its own ({literal(type(error).__name__)}). "
            "What was saved is safe. Reload to try again. "
            "If it comes back, report it with the details printed where the server runs.",
            icon=":material/error:",
        )
    return True


def _show_sidebar(store: Store) -> None:
    """Show the project, the user, and the pages that have a tab for them."""
    user = store.user
    project = "Scratch demo" if session.own_project() else PurePath(store.name).name
    if user.role is Role.OWNER:
        who, location = "You are the owner", literal(store.name)
    else:
        who, location = f"{literal(user.name)}, {user.role}", None
    with st.container(gap=None):
        st.markdown(f"**{literal(project)}**", help=location)
        st.caption(who)
    show_running_jobs(store)
    paths = [path for path in PAGES if any(may_open(user, name) for name in views_of(path))]
    with st.container(gap=None, key="pages"):
        for section, in_section in groupby(paths, key=lambda path: PAGES[path].section):
            if section and user.role is not Role.LABELLER:
                st.caption(section)
            for path in in_section:
                st.page_link(page_at(path), width="stretch")
    if user.role is not Role.OWNER or session.current_site().needs_invites:
        st.html(f'<a href="{LEAVE_PATH}" style="color: inherit; font-size: 0.875rem">Sign out</a>')
