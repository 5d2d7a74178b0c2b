"""Taking back what came in by mistake: a labeller's labels, or a judge."""

from workbench.core.errors import NotFoundError, WorkbenchError
from workbench.core.labels import WITHDRAWN
from workbench.store.db import deletion
from workbench.store.db.database import Store
from workbench.store.judges import judge_versions
from workbench.store.labelling import modes, progress, votes
from workbench.store.rates import audits


def list_labellers(store: Store, mode: str) -> dict[str, int]:
    """How many labels each labeller has that count."""
    with store.read() as db:
        return votes.by_labeller(db, modes.named(db, mode))


def withdraw_labels(store: Store, mode: str, labeller: str) -> int:
    """Undo all of a labeller's labels, and return how many. The log keeps them, and traces their parts."""
    store.user.require_owner("withdraw a labeller's labels")
    with store.write() as db:
        found = modes.named(db, mode)
        if withdrawn := progress.withdraw(db, found, labeller, WITHDRAWN + store.user.name):
            return withdrawn
        raise NotFoundError("labeller with labels", labeller, votes.by_labeller(db, found))


def remove_judge(store: Store, judge: str) -> int:
    """Delete a judge with its verdicts and validations, and return how many versions it had.

    Its openings of the test split stay in the log, and the replies that were paid for stay in the cache.
    """
    store.user.require_owner("remove a judge")
    with store.write() as db:
        versions = judge_versions.history(db, judge_versions.named(db, judge).judge)
        if batch := audits.batch_guided_by(db, [version.id for version in versions]):
            raise WorkbenchError(f"The audit of {batch!r} follows the verdicts of {judge!r}, so it stays.")
        deletion.delete_versions(db, versions)
    return len(versions)
