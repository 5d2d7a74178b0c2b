"""What a project holds."""

from workbench.core.labels import Mode
from workbench.store import batches, judges, modes
from workbench.store.database import Store


def list_modes(store: Store) -> list[Mode]:
    with store.read() as db:
        return [modes.named(db, name) for name in modes.names(db)]


def list_batches(store: Store) -> list[batches.Batch]:
    with store.read() as db:
        return batches.listed(db)


def list_judges(store: Store, mode: str | None = None) -> list[judges.Version]:
    """The current version of each judge, or of each judge of one failure mode."""
    with store.read() as db:
        return judges.listed(db, None if mode is None else modes.named(db, mode))
