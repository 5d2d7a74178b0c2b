"""Taking back a labeller's labels, as after a wrong import."""

from workbench.core.errors import NotFoundError
from workbench.core.labels import WITHDRAWN
from workbench.store.db.database import Store
from workbench.store.labelling import modes, progress, votes


def list_labellers(store: Store, mode: str) -> dict[str, int]:
    """Count each labeller's labels that stand."""
    with store.read() as db:
        return votes.by_labeller(db, modes.named(db, mode))


def withdraw_labels(store: Store, mode: str, labeller: str) -> int:
    """Undo all of a labeller's labels, and return how many. The log keeps them, and traces their parts."""
    store.user.require_owner("withdraw a labeller's labels")
    with store.write() as db:
        failure_mode = modes.named(db, mode)
        withdrawn = progress.withdraw(db, failure_mode, labeller, WITHDRAWN + store.user.name)
        if withdrawn:
            return withdrawn
        raise NotFoundError("labeller with labels", labeller, votes.by_labeller(db, failure_mode))
