"""`workbench label` and `withdraw`"""

from typing import TYPE_CHECKING, Annotated

import typer

from workbench.cli.command import Output, command
from workbench.core.plain import counted

if TYPE_CHECKING:
    from workbench.store.db.database import Store

app = typer.Typer()


@command(app, "label")
def label(
    store: "Store",
    mode: str,
    trace_id: Annotated[str, typer.Argument(metavar="ID")],
    choice: Annotated[str, typer.Argument(metavar="pass|fail|skip|undo")],
    reason: Annotated[str, typer.Option(help="Why, in one sentence. A fail needs one by default.")] = "",
    labeller: Annotated[str | None, typer.Option(help="Whose label it is. Default: the owner's.")] = None,
    queue: Annotated[
        str | None,
        typer.Option(
            help="How the trace was picked, such as random or flagged. With adjudication the label is final."
        ),
    ] = None,
) -> Output:
    """Label one trace."""
    from workbench.workflows.labelling.labelling import add_label

    saved = add_label(store, mode, trace_id, choice, reason, labeller=labeller, queue=queue)
    shown = {"id": trace_id, "label": saved.choice, "labeller": saved.labeller, "reason": saved.reason}
    data = shown | {"queue": saved.queue, "criteria_version": saved.criteria_version}
    return Output(data, f"Saved {saved.labeller}'s {saved.choice} on {trace_id!r}.")


@command(app, "withdraw")
def withdraw(store: "Store", mode: str, labeller: Annotated[str, typer.Option(metavar="NAME")]) -> Output:
    """Undo all of one labeller's labels, as after importing the wrong column."""
    from workbench.workflows.labelling.retracting import withdraw_labels

    withdrawn = withdraw_labels(store, mode, labeller)
    return Output(
        {"withdrawn": withdrawn},
        f"Withdrew {counted(withdrawn, 'label')} by {labeller!r}. Judges keep their examples.",
    )
