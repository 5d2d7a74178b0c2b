"""`workbench backup`, `restore`, `copy` and `delete`"""

from typing import TYPE_CHECKING, Annotated

import typer

from workbench.cli.command import Output, command, table
from workbench.core.plain import jsonable

if TYPE_CHECKING:
    from workbench.store.db.database import Store

app = typer.Typer()


@command(app, "backup")
def backup(
    store: "Store",
    out: Annotated[str | None, typer.Option(metavar="DIR", help="Default: a dated folder here.")] = None,
) -> Output:
    """Take a consistent copy while people work."""
    from workbench.workflows.admin import backups

    place = backups.backup(store, out)
    return Output({"backup": place}, f"Backed up to {place}. It opens as a project.")


@command(app, "restore")
def restore(store: "Store", backup: str) -> Output:
    """Fill a new or empty project from a backup."""
    from workbench.workflows.admin import backups

    place = backups.restore(store, backup)
    return Output({"project": place}, f"Restored to {place}.")


@command(app, "copy")
def copy(
    store: "Store", to: Annotated[str, typer.Option(metavar="URL", help="An empty database or a new folder.")]
) -> Output:
    """Copy the project into Postgres, or out of it."""
    from workbench.workflows.admin.backups import copy_to

    place = copy_to(store, to)
    return Output({"project": place}, f"Copied to {place}.")


@command(app, "delete")
def delete(
    store: "Store", batch: str, yes: Annotated[bool, typer.Option("--yes", help="Really delete it.")] = False
) -> Output:
    """Erase a batch for privacy. Without --yes, show what would go."""
    from workbench.workflows.admin.deleting import delete_batch, plan_deletion

    found = (delete_batch if yes else plan_deletion)(store, batch)
    listed = table(("Deleted" if yes else "To be deleted", ""), found.rows)
    ending = "" if yes else " Nothing is deleted yet: add --yes."
    return Output({"deleted": yes, **jsonable(found)}, f"{listed}\n\n{found.what_stays}{ending}")
