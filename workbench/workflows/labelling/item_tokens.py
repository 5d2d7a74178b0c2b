"""Proof that an item was served to a labeller.

A token is signed, not stored, so serving needs no write and goes on while an import holds the database.
"""

import hmac
import json
import secrets
from collections.abc import Iterable, Sequence

from workbench.store.db.database import Store
from workbench.store.labelling import item_tokens

_KEY = secrets.token_hex(16)


def issue(store: Store, facts: Sequence[str]) -> str:
    """Make a token that only this user can redeem, and only in this project."""
    text = json.dumps(facts)
    return f"{_signature(store, _KEY, text)}:{text}"


def keep_key(store: Store) -> None:
    """Let this process's tokens outlive it."""
    with store.write() as db:
        item_tokens.keep(db, _KEY)


def redeem(store: Store, presented: Iterable[str]) -> dict[str, list[str]]:
    """Return the facts in each token that is genuine."""
    with store.read() as db:
        keys = [_KEY, *item_tokens.keys(db)]
    genuine = {}
    for token in filter(str.isascii, presented):
        signature, _, text = token.partition(":")
        if any(hmac.compare_digest(signature, _signature(store, key, text)) for key in keys):
            genuine[token] = json.loads(text)
    return genuine


def _signature(store: Store, key: str, text: str) -> str:
    message = json.dumps([store.name, store.user.name, text])
    return hmac.new(key.encode(), message.encode(), "sha256").hexdigest()[:32]
