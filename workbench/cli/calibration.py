"""`workbench split`, `retire`, `validate`, `report` and `status`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

import typer

from workbench.cli.command import Output, command, progress_bar, table
from workbench.cli.options import DryRun
from workbench.core.labels import Part
from workbench.models.options import RunKeywords

if TYPE_CHECKING:
    from workbench.store.db.database import Store
    from workbench.workflows.labelling.splitting import SplitStatus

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
    from workbench.workflows.labelling import splitting

    fractions = shares and (shares[0] / 100, shares[1] / 100, shares[2] / 100)
    return _split_output(splitting.split(store, mode, seed=seed, shares=fractions))


@command(app, "retire")
def retire(store: "Store", mode: str) -> Output:
    """Move a worn test split into dev, for good."""
    from workbench.workflows.labelling.splitting import retire_test_split

    return _split_output(retire_test_split(store, mode))


@command(app, "validate")
def validate(
    store: "Store", judge: str, dry_run: DryRun = False, **run_options: Unpack[RunKeywords]
) -> Output:
    """Open the sealed test split to measure a judge. This is logged."""
    from workbench.reports.runs import ahead_sentence
    from workbench.reports.text import as_text
    from workbench.reports.validation import validation_blocks
    from workbench.workflows.judges import validation

    plan = validation.plan_validation(store, judge, **run_options)
    ahead = ahead_sentence(plan.to_judge, plan.total, plan.cost)
    if dry_run:  # without the causes of no verdict, which are results on test
        return Output({"total": plan.total, "to_judge": plan.to_judge, "cost": plan.cost}, ahead)
    if plan.total:
        typer.echo(ahead, err=True)
    with progress_bar("Judging the test split") as progress:
        result = validation.validate(store, judge, progress=progress, **run_options)
    return Output(result, as_text(validation_blocks(result)), ok=not result.validation.errors)


@command(app, "report")
def report(
    store: "Store",
    judge: str,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Ends in .html, .md or .json.")],
    batch: Annotated[str | None, typer.Option(metavar="NAME", help="Include its pass rate.")] = None,
    baseline: Annotated[str | None, typer.Option(metavar="NAME", help="A batch to compare with.")] = None,
    by: Annotated[list[str] | None, typer.Option(metavar="FIELD", help="Slice by it. Repeatable.")] = None,
    width: Annotated[float | None, typer.Option(help="Plan for an interval this wide, such as 0.05.")] = None,
) -> Output:
    """Write the report on a judge."""
    from workbench.workflows.rates import reporting

    found = reporting.report(store, judge, batch, out=out, baseline=baseline, by=by, width=width)
    return Output({"out": out, **found.as_json()}, f"Wrote {out}.")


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
