"""`workbench status`"""

from typing import TYPE_CHECKING

import typer

from workbench.cli.command import Output, command, table

if TYPE_CHECKING:
    from workbench.store.db.database import Store

app = typer.Typer()


@command(app, "status")
def status(store: "Store") -> Output:
    """Show where each failure mode stands, and the next step."""
    from workbench.workflows.status import status

    found = status(store)
    rows = [
        (each.mode, each.passes, each.failures, each.judge or "", each.next.action) for each in found.modes
    ]
    header = ("Failure mode", "Pass", "Fail", "Judge", "Next step")
    return Output(found, f"{found.next.action}. {found.next.why}" if found.next else table(header, rows))
