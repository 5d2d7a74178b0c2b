"""Commands: backup, restore, copy, delete and invite."""

from typing import Annotated

import typer

from workbench.cli.command import Output, Store, command, table
from workbench.cli.options import option
from workbench.core.errors import WorkbenchError
from workbench.core.plain import jsonable
from workbench.core.users import OWNER
from workbench.workflows.admin import backups, deleting, invites, restoring

app = typer.Typer()


@command(app, "backup")
def backup(
    store: Store,
    out: Annotated[str | None, option("DIR", "Default: a dated folder here.")] = None,
) -> Output:
    """Take a consistent copy while people work."""
    place = backups.backup(store, out)
    return Output({"backup": place}, f"Backed up to {place}. It opens as a project.")


@command(app, "restore")
def restore(
    store: Store,
    backup: str,
    replace: Annotated[
        bool, typer.Option("--replace", help="Back up the project's work, then replace it.")
    ] = False,
) -> Output:
    """Fill a new or empty project from a backup."""
    if replace:
        restored = restoring.replace_with_backup(store, backup)
        return Output({"project": store.name, **jsonable(restored)}, restored.in_words)
    if restoring.holds_work(store):
        refusal = f"{store.name} already holds a project. Choose a new place, or add --replace."
        raise WorkbenchError(
            "\n".join([refusal, *restoring.restore_warnings(store, backup), restoring.WHAT_STAYS])
        )
    place = restoring.restore(store, backup)
    return Output({"project": place}, f"Restored to {place}.")


@command(app, "copy")
def copy(store: Store, to: Annotated[str, option("URL", "An empty database or a new folder.")]) -> Output:
    """Copy the project into Postgres, or out of it."""
    place = backups.copy_to(store, to)
    return Output({"project": place}, f"Copied to {place}.")


@command(app, "delete")
def delete(
    store: Store, batch: str, yes: Annotated[bool, typer.Option("--yes", help="Really delete it.")] = False
) -> Output:
    """Erase a batch for privacy. Without --yes, show what would go."""
    if yes:
        deletion, title, ending = deleting.delete_batch(store, batch), "Deleted", ""
    else:
        deletion, title = deleting.plan_deletion(store, batch), "To be deleted"
        ending = " Nothing is deleted yet: add --yes."
    listed = table((title, ""), deletion.rows)
    return Output({"deleted": yes, **jsonable(deletion)}, f"{listed}\n\n{deletion.what_stays}{ending}")


@command(app, "invite")
def invite(
    store: Store,
    name: Annotated[str | None, typer.Argument(help="The person. Their labels are kept under it.")] = None,
    role: Annotated[str, typer.Option(metavar="labeller|engineer")] = "labeller",
    url: Annotated[
        str | None, typer.Option(help="The app's address. Default: where it was last served to others.")
    ] = None,
    revoke: Annotated[
        bool,
        typer.Option(
            "--revoke", help="Stop this person's link and sessions, or sign `owner` out everywhere."
        ),
    ] = False,
    listing: Annotated[bool, typer.Option("--list", help="List the people invited.")] = False,
) -> Output:
    """Make a sign-in link, revoke it, or list the invites."""
    if listing and not (name or revoke):
        people = invites.list_invites(store)
        rows = [(person.name, person.role, person.created, person.revoked or "") for person in people]
        return Output({"invites": people}, table(("Name", "Role", "Invited", "Revoked"), rows))
    if listing or name is None:
        raise WorkbenchError("Name one person to invite or to --revoke, or give --list alone.")
    if revoke:
        invites.revoke_invite(store, name)
        if name == OWNER.name:
            return Output({"revoked": name}, "Signed the owner out of every browser.")
        return Output({"revoked": name}, f"Revoked the link of {name!r}. Their labels stay.")
    new = invites.invite(store, name, role, url=url)
    earlier = " Their earlier link has stopped working." if new.replaced else ""
    return Output(
        new, f"Send this link to {new.name!r} privately. It is shown only once.{earlier}\n{new.link}"
    )
