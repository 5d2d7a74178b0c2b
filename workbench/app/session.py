"""The project that this server shows, as the present visitor may use it."""

from workbench.store.database import Store

_served: Store


def serve(store: Store) -> None:
    global _served
    _served = store


def current_store() -> Store:
    """Its `user` is the visitor."""
    return _served
