"""Defining failure modes."""

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Mode
from workbench.core.names import checked_name
from workbench.store import modes
from workbench.store.database import Store


def add_mode(store: Store, name: str, definition: str, *, exclusions: str = "") -> Mode:
    """Add a failure mode: what goes wrong, in the expert's words, and what does not count."""
    name = checked_name(name, "failure mode")
    if not definition.strip():
        raise WorkbenchError("Give the failure mode a definition: say what a failing answer does.")
    with store.write() as db:
        if name in modes.names(db):
            raise WorkbenchError(f"There is already a failure mode named {name!r}. Edit it instead.")
        return modes.add(db, name, definition.strip(), exclusions.strip(), store.user.name)
