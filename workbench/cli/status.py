"""`workbench status`"""

import typer

from workbench.cli.command import Output, Store, command, table
from workbench.workflows import status

app = typer.Typer()


@command(app, "status")
def show_status(store: Store) -> Output:
    """Show where each failure mode stands, and the next step."""
    result = status.status(store)
    if result.next:
        return Output(result, f"{result.next.action}. {result.next.why}")
    rows = [(row.mode, row.passes, row.failures, row.judge_in_words, row.next.action) for row in result.modes]
    return Output(result, table(("Failure mode", "Pass", "Fail", "Judge", "Next step"), rows))
