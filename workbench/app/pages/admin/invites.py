"""Invites: a revocable link for each person."""

import streamlit as st

from workbench.app.session import current_site
from workbench.app.widgets.long_writes import write_to_the_end
from workbench.app.widgets.text import literal, user_errors
from workbench.core.users import OWNER
from workbench.store.admin.invites import Invite
from workbench.store.db.database import Store
from workbench.workflows.admin.invites import INVITED_ROLES, NewInvite, invite, list_invites, revoke_invite


def show(store: Store) -> None:
    st.write("Each person gets a link of their own, and their labels are kept under their name.")
    site = current_site()
    if not site.needs_invites:
        st.info(
            "For now, links work on this machine only. For people elsewhere, put the app behind a TLS proxy "
            "and start it with `workbench ui --public-url https://your.address`.",
            icon=":material/lan:",
        )
    # The link on show, by what was asked. A rerun does not lose it, and a second click does not replace it.
    links: dict[tuple[str, str], NewInvite] = st.session_state.setdefault("invite links", {})
    with st.form("invite"):
        name = st.text_input("Name")
        role = st.radio(
            "Role",
            INVITED_ROLES,
            format_func=str.capitalize,
            captions=(
                "Labels traces and sees their own history. Nothing else.",
                "Does everything but invite people, name server files and choose where API keys go.",
            ),
        )
        wanted = st.form_submit_button("Make a link", type="primary")

    def make_link() -> str:
        new = invite(store, name, role, url=site.url)
        links.clear()
        links[name, role] = new
        return f"Made a link for {new.name}. It is on the Invites tab."

    with st.container(), user_errors():
        if wanted and (name, role) not in links:
            write_to_the_end(store, f"Inviting {name}", make_link)
    with st.container():
        for new in list(links.values()):
            _show_link(new)
    people = list_invites(store)
    if people:
        st.header("People", anchor=False)
        for person in people:
            _show_person(store, person)
    if site.needs_invites:
        st.button(
            "Sign me out everywhere",
            help="To sign in again, open the link that the server printed when it started.",
            on_click=revoke_invite,
            args=(store, OWNER.name),
        )


def _show_link(new: NewInvite) -> None:
    advice = f"Send this link to {literal(new.name)} privately. Once hidden, it cannot be shown again."
    if new.replaced:
        advice += " Their earlier link has stopped working."
    st.success(advice)
    st.code(new.link, language=None, wrap_lines=True)
    st.caption("Opening it yourself signs this browser in as them. Try it in a private window.")
    st.button("Hide the link", on_click=_hide_link)


def _hide_link() -> None:
    st.session_state["invite links"].clear()


def _revoke(store: Store, name: str) -> None:
    revoke_invite(store, name)
    if any(new.name == name for new in st.session_state["invite links"].values()):
        _hide_link()


def _show_person(store: Store, person: Invite) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{literal(person.name)}**, {person.role}", width="stretch")
        if person.revoked:
            st.caption(f"Revoked on {person.revoked[:10]}", width="content")
        else:
            st.caption(f"Invited on {person.created[:10]}", width="content")
            st.button("Revoke", key=f"revoke {person.name}", on_click=_revoke, args=(store, person.name))
