"""Commands: backup, restore, copy, delete and invite."""

from typing import TYPE_CHECKING, Annotated

import typer

from workbench.cli.command import Output, command, table
from workbench.core.errors import WorkbenchError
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


@command(app, "invite")
def invite(
    store: "Store",
    name: Annotated[str | None, typer.Argument(help="The person. Their labels are kept under it.")] = None,
    role: Annotated[str, typer.Option(metavar="labeller|engineer")] = "labeller",
    url: Annotated[
        str | None, typer.Option(help="The app's address. Default: where it was last served to others.")
    ] = None,
    revoke: Annotated[bool, typer.Option("--revoke", help="Stop this person's link and sessions.")] = False,
    listing: Annotated[bool, typer.Option("--list", help="List the people invited.")] = False,
) -> Output:
    """Make a sign-in link for a person, revoke it, or list the invites."""
    from workbench.workflows.admin.invites import invite, list_invites, revoke_invite

    if listing and not (name or revoke):
        people = list_invites(store)
        rows = [(each.name, each.role, each.created, each.revoked or "") for each in people]
        return Output({"invites": people}, table(("Name", "Role", "Invited", "Revoked"), rows))
    if listing or name is None:
        raise WorkbenchError("Name one person to invite or to --revoke, or give --list alone.")
    if revoke:
        revoke_invite(store, name)
        return Output({"revoked": name}, f"Revoked the link of {name!r}. Their labels stay.")
    new = invite(store, name, role, url=url)
    earlier = " Their earlier link has stopped working." if new.replaced else ""
    return Output(
        new, f"Send this link to {new.name!r} privately. It is shown only once.{earlier}\n{new.link}"
    )
