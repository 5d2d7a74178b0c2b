"""Invites: a revocable link for each person."""

import streamlit as st

from workbench.app.session import current_site
from workbench.app.widgets.text import literal, user_errors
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
    with st.form("invite", clear_on_submit=True):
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
    with st.container(), user_errors():
        if wanted:
            _show_link(invite(store, name, role, url=site.url))
    people = list_invites(store)
    if people:
        st.header("People", anchor=False)
        for person in people:
            _show_person(store, person)


def _show_link(new: NewInvite) -> None:
    advice = f"Send this link to {literal(new.name)} privately. It is shown only once."
    if new.replaced:
        advice += " Their earlier link has stopped working."
    st.success(advice)
    st.code(new.link, language=None, wrap_lines=True)
    st.caption("Opening it yourself signs this browser in as them. Try it in a private window.")


def _show_person(store: Store, person: Invite) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{literal(person.name)}**, {person.role}", width="stretch")
        if person.revoked:
            st.caption(f"Revoked on {person.revoked[:10]}", width="content")
        else:
            st.caption(f"Invited on {person.created[:10]}", width="content")
            st.button(
                "Revoke", key=f"revoke {person.name}", on_click=revoke_invite, args=(store, person.name)
            )
