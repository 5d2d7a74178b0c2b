"""What a project holds."""

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Mode
from workbench.store.data import batches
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


def list_judges(store: Store, mode: str | None = None) -> list[judge_versions.Version]:
    """List the current version of each judge, or of each judge of one failure mode."""
    with store.read() as db:
        if mode is None:
            return judge_versions.listed(db, None)
        return judge_versions.listed(db, modes.named(db, mode))


def only_mode(db: Db, name: str | None) -> Mode:
    """Return the failure mode of this name or, without a name, the project's only one."""
    if name is not None:
        return modes.named(db, name)
    known = modes.names(db)
    if len(known) == 1:
        return modes.named(db, known[0])
    advice = "Add one with `workbench mode add`."
    if known:
        advice = f"Choose from: {', '.join(map(repr, known))}."
    raise WorkbenchError(f"Name the failure mode with --mode. {advice}")
