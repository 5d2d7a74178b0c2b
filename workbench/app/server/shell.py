"""What surrounds every page."""

from pathlib import PurePath

import streamlit as st

from workbench.app import session
from workbench.app.navigation import MAIN_SECTION, VIEWS, may_open, page
from workbench.app.server.gate import LEAVE_PATH
from workbench.app.widgets.text import literal, show_error, user_errors
from workbench.core.errors import WorkbenchError
from workbench.core.users import Role
from workbench.store.db.database import Store

# Streamlit draws captions, folds, and the chosen tab or segment below the contrast that small text needs.
_STYLE = """<style>
[data-testid="stCaptionContainer"] { opacity: 0.8 }
[data-testid="stSidebar"] :is(summary, summary *), [role="tab"][aria-selected="true"],
[data-testid="stButtonGroup"] button:is([aria-checked="true"], [aria-pressed="true"]) {
  color: inherit !important; opacity: 1 !important
}
[data-testid="stMainBlockContainer"] { max-width: 82rem }
[data-testid="stSidebarHeader"] { height: 2.5rem; margin-bottom: 0 }
[data-testid="stSidebar"] [data-testid="stPageLink"] { margin-block: 0.375rem }
</style>"""


def show_app() -> None:
    # A Material icon here would be fetched from Google.
    st.set_page_config(page_icon="⚖️", layout="wide", initial_sidebar_state=250)
    st.html(_STYLE)
    store = session.current_store()
    if st.session_state.setdefault("project", store.location) != store.location:
        st.session_state.clear()  # choices made in the demo mean nothing in the visitor's own project
    current = st.navigation([page(name) for name in VIEWS], position="hidden")
    with st.sidebar:
        _show_sidebar(store, current.url_path.replace("-", "_"))
    own_project = session.own_project()
    if own_project:
        _show_demo_notice(store, own_project)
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


def _show_sidebar(store: Store, current: str) -> None:
    """Show the project, the user and the pages. Every section but the main one folds away."""
    user = store.user
    project = "Scratch demo" if session.own_project() else PurePath(store.name).name
    if user.role is Role.OWNER:
        who, location = "You are the owner", literal(store.name)
    else:
        who, location = f"{literal(user.name)}, {user.role}", None
    with st.container(gap=None):
        st.markdown(f"**{literal(project)}**", help=location)
        st.caption(who)
    sections: dict[str, list[str]] = {}
    for name, view in VIEWS.items():
        if may_open(user, name):
            sections.setdefault(MAIN_SECTION if user.role is Role.LABELLER else view.section, []).append(name)
    for section, names in sections.items():
        if section == MAIN_SECTION:
            frame = st.container()
        else:
            frame = st.expander(section, current in names, type="compact")
        with frame.container(gap=None):
            for name in names:
                st.page_link(page(name), width="stretch")
    if user.role is not Role.OWNER or session.current_site().needs_invites:
        st.html(f'<a href="{LEAVE_PATH}" style="color: inherit; font-size: 0.875rem">Sign out</a>')


def _show_demo_notice(store: Store, own_project: Store) -> None:
    notice, offer = st.container(border=True).columns([5, 2], vertical_alignment="center")
    notice.caption(
        "**This is a scratch demo.** Its traces are model-written and model-labelled. "
        "Changes are thrown away when the app stops."
    )
    if store.user.role is not Role.OWNER:
        return
    if own_project.exists:
        label, first_page = "Open your own project", "home"
    else:
        label, first_page = "Start your own project", "data"
    if offer.button(label, help=f"It is kept in {literal(own_project.name)}", width="stretch"):
        with user_errors():
            own_project.create()
            session.serve(own_project, session.current_site())
            st.switch_page(page(first_page))
