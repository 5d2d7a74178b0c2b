"""Keeping the owner's browser signed in to a shared server, through restarts."""

from datetime import UTC, datetime, timedelta

from workbench.store.admin import sign_ins
from workbench.store.db.database import Store
from workbench.workflows.admin.invites import new_token

SIGNED_IN_FOR = timedelta(days=90)


def sign_owner_in(store: Store) -> str:
    """Return a token for one browser. It is not the printed link's, which may linger in a server's log."""
    token = new_token()
    with store.write() as db:
        sign_ins.add(db, store.name, token)
    return token


def is_owners_token(store: Store, token: str) -> bool:
    with store.read() as db:
        since = sign_ins.time_of(db, store.name, token)
    return since is not None and datetime.now(UTC) - datetime.fromisoformat(since) < SIGNED_IN_FOR


def sign_owner_out(store: Store, token: str) -> None:
    if is_owners_token(store, token):
        with store.write() as db:
            sign_ins.remove(db, store.name, token)
