"""`workbench mode ...`"""

from typing import TYPE_CHECKING, Annotated

import typer

from workbench.cli.command import Output, command, table

if TYPE_CHECKING:
    from workbench.store.database import Store

app = typer.Typer()
mode = typer.Typer(help="Define failure modes.", no_args_is_help=True)
app.add_typer(mode, name="mode")


@command(mode, "add")
def add(
    store: "Store",
    name: str,
    definition: Annotated[str, typer.Option(help="What a failing answer does, in the expert's words.")],
    exclusions: Annotated[str, typer.Option(help="What does not count.")] = "",
) -> Output:
    """Add a failure mode."""
    from workbench.workflows.modes import add_mode

    added = add_mode(store, name, definition, exclusions=exclusions)
    return Output(added, f"Added the failure mode {added.name!r}.")


@command(mode, "list")
def list_(store: "Store") -> Output:
    """List the failure modes."""
    from workbench.workflows.listing import list_modes

    found = list_modes(store)
    rows = [(each.name, each.criteria.version, each.criteria.definition) for each in found]
    return Output({"modes": found}, table(("Name", "Version", "Definition"), rows))
