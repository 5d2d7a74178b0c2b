"""What a project holds."""

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Mode
from workbench.core.traces import Trace
from workbench.store.data import batches, scopes
from workbench.store.data.scopes import Scope
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions
from workbench.store.labelling import modes


def list_modes(store: Store) -> list[Mode]:
    with store.read() as db:
        return [modes.named(db, name) for name in modes.names(db)]


def list_batches(store: Store) -> list[batches.Batch]:
    with store.read() as db:
        return batches.listed(db)


def list_traces(store: Store, batch: str, *, start: int = 0, size: int = 50) -> list[Trace]:
    """A page of a batch, in a fixed random order. No trace of any test split is in it."""
    with store.read() as db:
        return scopes.outside_every_test(
            db, Scope.of_batch(batches.named(db, batch)), max(start, 0), max(size, 0)
        )


def list_judges(store: Store, mode: str | None = None) -> list[judge_versions.Version]:
    """The current version of each judge, or of each judge of one failure mode."""
    with store.read() as db:
        return judge_versions.listed(db, None if mode is None else modes.named(db, mode))


def only_mode(db: Db, name: str | None) -> Mode:
    """The failure mode of this name or, without a name, the project's only one."""
    known = modes.names(db)
    if name is None and len(known) != 1:
        choices = (
            f"Choose from: {', '.join(map(repr, known))}." if known else "Add one with `workbench mode add`."
        )
        raise WorkbenchError(f"Name the failure mode with --mode. {choices}")
    return modes.named(db, known[0] if name is None else name)
