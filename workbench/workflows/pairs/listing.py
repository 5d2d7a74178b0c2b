"""Finding a project's comparisons. It loads no judge and no reader of files."""

from workbench.core.errors import NotFoundError, WorkbenchError
from workbench.store.db.database import Store
from workbench.store.pairs import comparisons
from workbench.store.pairs.comparisons import Comparison


def list_comparisons(store: Store) -> list[Comparison]:
    """List the project's comparisons, oldest first."""
    if not store.exists:
        return []
    with store.read() as db:
        return comparisons.listed(db)


def comparison_named(store: Store, name: str | None = None) -> Comparison:
    """Return the comparison with this name or, without one, the project's only comparison."""
    by_name = {comparison.name: comparison for comparison in list_comparisons(store)}
    if name is None and not by_name:
        raise WorkbenchError("This project has no comparisons. Make one with `workbench compare`.")
    if name is None and len(by_name) > 1:
        names = ", ".join(map(repr, by_name))
        raise WorkbenchError(f"This project has {len(by_name)} comparisons. Name one of: {names}.")
    if name is not None and name not in by_name:
        raise NotFoundError("comparison", name, by_name)
    return by_name[name or next(iter(by_name))]


def compared_systems(store: Store, comparison: str | None = None) -> dict[str, int]:
    """Count the outputs of each of a comparison's systems."""
    compared = comparison_named(store, comparison)
    with store.read() as db:
        return comparisons.sizes(db, compared)
