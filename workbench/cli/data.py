"""Commands: import, export and batches."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from workbench.cli.command import Output, command, progress_bar, table
from workbench.core.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.store.database import Store
    from workbench.workflows.intake.options import Imported

app = typer.Typer()


def _option(text: str, metavar: str | None = "COL", *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, show_default=False)


@command(app, "import")
def import_(
    store: "Store",
    file: Annotated[
        Path, typer.Argument(help="A CSV, TSV, JSON, JSONL, XLSX, Parquet or .eval file, or a folder.")
    ],
    batch: Annotated[str | None, typer.Option(metavar="NAME", help="Default: the file's name.")] = None,
    id: Annotated[str | None, _option("A unique id. A+B joins two columns.")] = None,
    question: Annotated[str | None, _option("What the user asked.")] = None,
    answer: Annotated[str | None, _option("The answer to judge.")] = None,
    messages: Annotated[str | None, _option("A whole chat.")] = None,
    reference: Annotated[str | None, _option("The right answer or answers.")] = None,
    passages: Annotated[str | None, _option("Retrieved passages.", "COL", "--context")] = None,
    system: Annotated[str | None, _option("The system prompt.")] = None,
    history: Annotated[str | None, _option("The turns before the question.")] = None,
    group: Annotated[str | None, _option("Traces that share it stay together in a split.")] = None,
    model: Annotated[str | None, _option("The system that answered.")] = None,
    time: Annotated[str | None, _option("When the answer was given.")] = None,
    mode: Annotated[str | None, _option("The failure mode of the labels or verdicts.", "NAME")] = None,
    label: Annotated[str | None, _option("People's labels.")] = None,
    reason: Annotated[str | None, _option("The labels' reasons.")] = None,
    labeller: Annotated[str | None, _option("Who gave the labels.", "NAME")] = None,
    labeller_column: Annotated[str | None, _option("Who gave each label.")] = None,
    relabel: Annotated[
        bool, _option("Replace the same labellers' earlier labels.", None, "--relabel")
    ] = False,
    judge: Annotated[str | None, _option("A name for the judge that gave the verdicts.", "NAME")] = None,
    verdict: Annotated[str | None, _option("That judge's verdicts or scores.")] = None,
    critique: Annotated[str | None, _option("That judge's critiques.")] = None,
    pass_value: Annotated[str | None, _option("The value that means Pass.", "V")] = None,
    pass_from: Annotated[float | None, _option("The lowest score that passes.", "N")] = None,
    where: Annotated[list[str] | None, _option("Read only these rows. Repeatable.", "COL=VALUE")] = None,
    sheet: Annotated[str | None, _option("The workbook's sheet.", "NAME")] = None,
    encoding: Annotated[str | None, _option("The file's encoding, such as cp1250.", "NAME")] = None,
    day_first: Annotated[
        bool | None,
        typer.Option("--day-first/--month-first", help="How to read 01/02/2026."),
    ] = None,
    skip_bad_rows: Annotated[Path | None, _option("Skip bad rows, and save them here.", "FILE")] = None,
) -> Output:
    """Import traces, with their labels and recorded verdicts. All or nothing, and never twice.

    Usual column names are recognised. A COL is a column's name, a dotted path into JSON, or none.
    """
    options = dict(locals())
    from workbench.workflows.importing import import_file
    from workbench.workflows.intake.options import how_it_was_read

    del options["store"], options["file"]
    options["context"] = options.pop("passages")
    if any("=" not in condition for condition in where or ()):
        raise WorkbenchError("--where takes COLUMN=VALUE, such as criterion=faithfulness.")
    options["where"] = dict(condition.split("=", 1) for condition in where or ())
    with progress_bar("Importing") as report:
        result = import_file(store, file, progress=report, **options)
    lines = [result.summary, how_it_was_read(result.format, result.columns), *result.notes]
    lines += [f"The bad rows are in {skip_bad_rows}."] * bool(result.skipped)
    return Output(result, "\n".join([*lines, f"Next: {_after_import(store, result)}"]))


def _after_import(store: "Store", result: "Imported") -> str:
    from workbench.workflows.listing import list_modes

    if not list_modes(store):
        return "describe what can go wrong, with `workbench mode add NAME --definition TEXT`."
    if result.labels:
        return "split the labelled traces, with `workbench split MODE`."
    return "`workbench status` shows where each failure mode stands, and `workbench ui` opens the app."


@command(app, "export")
def export(
    store: "Store",
    what: Annotated[
        str, typer.Argument(help="traces, labels, verdicts, split, or a blind sheet to label offline.")
    ],
    out: Annotated[Path, typer.Option(help="A .csv, .jsonl, .xlsx or .parquet file.")],
    mode: Annotated[str | None, typer.Option(help="The failure mode, if there are several.")] = None,
    batch: Annotated[str | None, typer.Option(help="Only this batch's traces, verdicts or sheet.")] = None,
    judge: Annotated[str | None, typer.Option(help="Only this judge's verdicts.")] = None,
    size: Annotated[int, typer.Option(help="The rows of a sheet.")] = 200,
) -> Output:
    """Export data. Test labels and test verdicts count as an opening of the test split."""
    from workbench.workflows import exporting

    result = exporting.export(store, what, out, mode=mode, batch=batch, judge=judge, size=size)
    return Output(result, result.summary)


@command(app, "batches")
def batches(store: "Store") -> Output:
    """List the batches of traces."""
    from workbench.workflows.listing import list_batches

    found = list_batches(store)
    rows = [(batch.name, f"{batch.size:,}", batch.time[:10]) for batch in found]
    return Output({"batches": found}, table(("Batch", "Traces", "First imported"), rows))
