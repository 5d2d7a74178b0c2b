"""The project that this server shows, as the present visitor may use it."""

from urllib.parse import quote, unquote

import streamlit as st
from starlette.types import Scope

from workbench.app.widgets.uploads import share_uploaded_bytes
from workbench.core.site import Site
from workbench.core.users import Role, User
from workbench.store.db.database import Store

# The gate names the visitor in this header. Streamlit copies it to `st.user`, and will not hand a session
# over to a connection that has another value.
VISITOR_HEADER = "x-workbench-visitor"

_served: Store
_site: Site | None = None
_own_project: Store | None = None


def serve(store: Store, site: Site | None = None, *, own_project: Store | None = None) -> None:
    """With no site there is no server, and the visitor is `store.user`.

    With `own_project`, the store is a scratch demo that stands in for that project.
    """
    global _served, _site, _own_project
    _served, _site, _own_project = store, site, own_project
    share_uploaded_bytes()


def served_store() -> Store:
    return _served


def current_site() -> Site:
    return _site or Site()


def own_project() -> Store | None:
    """While the demo is shown, the project that the visitor may start instead."""
    return _own_project


def current_store() -> Store:
    """Its `user` is the visitor."""
    if _site is None:
        return _served
    role, _, name = str(st.user["visitor"]).partition(" ")
    return _served.as_user(User(unquote(name), Role(role)))


def identified(scope: Scope, user: User) -> Scope:
    """The request with its visitor named, in place of anything that it claimed."""
    header = VISITOR_HEADER.encode()
    others = [(name, value) for name, value in scope["headers"] if name != header]
    return {**scope, "headers": [*others, (header, f"{user.role} {quote(user.name)}".encode())]}
