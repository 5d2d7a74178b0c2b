"""Commands: agreement and invite."""

from typing import TYPE_CHECKING, Annotated

import typer

from workbench.cli.command import Output, command, in_sections, table
from workbench.core.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.store.db.database import Store

app = typer.Typer()


@command(app, "agreement")
def agreement(store: "Store", mode: str) -> Output:
    """Show how well the labellers agree with each other, and the judges with them."""
    from workbench.reports.agreement import agreement_sections
    from workbench.workflows.labelling.agreement import agreement

    result = agreement(store, mode)
    return in_sections(result, agreement_sections(result))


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
