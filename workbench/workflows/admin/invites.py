"""Letting other people in, each by a link of their own."""

import secrets
from dataclasses import dataclass, field

from workbench.core.errors import NotFoundError, WorkbenchError
from workbench.core.names import checked_name
from workbench.core.site import Site, checked_url
from workbench.core.users import OWNER, Role
from workbench.store.admin import invites, sign_ins
from workbench.store.admin.invites import Invite
from workbench.store.db.database import Store

JOIN_PATH = "/join/"
INVITED_ROLES = (Role.LABELLER, Role.ENGINEER)


@dataclass(frozen=True, slots=True)
class NewInvite:
    name: str
    role: Role
    link: str = field(repr=False)  # cannot be shown again
    replaced: bool  # this person's earlier link has stopped working


def invite(store: Store, name: str, role: str = Role.LABELLER, *, url: str | None = None) -> NewInvite:
    """Make a link that signs a person in as a labeller or an engineer. It replaces their earlier link.

    The link leads to `url`, by default the address at which the app was last served to others.
    """
    store.user.require_owner("invite people")
    name = checked_name(name, "person")
    if name.casefold() == OWNER.name:
        raise WorkbenchError(f"The owner's labels are kept under {OWNER.name!r}. Choose another name.")
    if role not in INVITED_ROLES:
        raise NotFoundError("role", role, map(str, INVITED_ROLES))
    url = url and checked_url(url)
    token = new_token()
    store.create()
    with store.write() as db:
        replaced = invites.revoke(db, name)
        invites.add(db, name, Role(role), token)
        url = url or invites.site_url(db) or Site().url
    return NewInvite(name, Role(role), url + JOIN_PATH + token, replaced)


def list_invites(store: Store) -> list[Invite]:
    """List everyone who has been invited, and whether their link is revoked."""
    store.user.require_owner("see the invites")
    with store.read() as db:
        return invites.listed(db)


def revoke_invite(store: Store, name: str) -> None:
    """Stop a person's link, and end the sessions that they have open. Their labels stay.

    The name "owner" signs the owner out of every browser.
    """
    store.user.require_owner("revoke invites")
    if name == OWNER.name:
        with store.write() as db:
            sign_ins.remove_all(db)
        return
    known = [person.name for person in list_invites(store)]
    if name not in known:
        raise NotFoundError("invited person", name, known)
    with store.write() as db:
        invites.revoke(db, name)


def new_token() -> str:
    return secrets.token_urlsafe(32)


def invite_with_token(store: Store, token: str) -> Invite | None:
    with store.read() as db:
        return invites.with_token(db, token)


def remember_site(store: Store, url: str) -> None:
    with store.read() as db:
        if invites.site_url(db) == url:
            return  # and a restart need not wait behind a long import
    with store.write() as db:
        invites.set_site_url(db, url)
