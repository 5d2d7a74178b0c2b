"""Commands: label, withdraw, agreement, split and retire."""

from typing import TYPE_CHECKING, Annotated

import typer

from workbench.cli.command import Output, command, in_sections
from workbench.core.labels import Part
from workbench.core.plain import counted

if TYPE_CHECKING:
    from workbench.store.db.database import Store
    from workbench.workflows.labelling.splitting import SplitStatus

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


@command(app, "agreement")
def agreement(store: "Store", mode: str) -> Output:
    """Show how well the labellers agree with each other, and the judges with them."""
    from workbench.reports.agreement import agreement_sections
    from workbench.workflows.labelling.agreement import agreement

    result = agreement(store, mode)
    return in_sections(result, agreement_sections(result))


@command(app, "split")
def split(
    store: "Store",
    mode: str,
    seed: Annotated[int | None, typer.Option(help="Default: as last time, else 0.")] = None,
    shares: Annotated[
        tuple[float, float, float] | None,
        typer.Option(metavar="TRAIN DEV TEST", help="Percentages. Default: as last time, else 15 42.5 42.5."),
    ] = None,
) -> Output:
    """Deal newly labelled traces into train, dev and test."""
    from workbench.workflows.labelling import splitting

    fractions = shares and (shares[0] / 100, shares[1] / 100, shares[2] / 100)
    return _split_output(splitting.split(store, mode, seed=seed, shares=fractions))


@command(app, "retire")
def retire(store: "Store", mode: str) -> Output:
    """Move a worn test split into dev, for good."""
    from workbench.workflows.labelling.splitting import retire_test_split

    return _split_output(retire_test_split(store, mode))


def _split_output(status: "SplitStatus") -> Output:
    from workbench.reports.split import counts_table, few_groups_sentence, held_out_sentence, needs_sentence
    from workbench.reports.text import as_text

    few = few_groups_sentence(status.test_groups, status.counts[Part.TEST])
    held_out = [held_out_sentence(status.held_out)] if status.held_out else []
    return Output(
        status,
        "\n\n".join(
            [
                as_text([counts_table(status.counts)]),
                f"{needs_sentence(status.test_needs, status.hunted_in_test)} {few}".strip(),
                *held_out,
            ]
        ),
    )
