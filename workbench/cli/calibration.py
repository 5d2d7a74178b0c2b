"""`workbench split`, `retire` and `validate`"""

from typing import TYPE_CHECKING, Annotated

import typer

from workbench.cli.command import Output, command

if TYPE_CHECKING:
    from workbench.store.database import Store
    from workbench.workflows.splitting import SplitStatus

app = typer.Typer()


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
    from workbench.workflows import splitting

    fractions = shares and (shares[0] / 100, shares[1] / 100, shares[2] / 100)
    return _split_output(splitting.split(store, mode, seed=seed, shares=fractions))


@command(app, "retire")
def retire(store: "Store", mode: str) -> Output:
    """Move a worn test split into dev, for good."""
    from workbench.workflows.splitting import retire_test_split

    return _split_output(retire_test_split(store, mode))


def _split_output(status: "SplitStatus") -> Output:
    from workbench.reports.split import counts_table, held_out_sentence, needs_sentence
    from workbench.reports.text import as_text

    held_out = [held_out_sentence(status.held_out)] if status.held_out else []
    return Output(
        status,
        "\n\n".join([as_text([counts_table(status.counts)]), needs_sentence(status.test_needs), *held_out]),
    )
