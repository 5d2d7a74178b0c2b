"""Commands: import, export and batches."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from workbench.cli.command import Output, Store, command, progress_bar, table
from workbench.cli.options import Where, conditions, option
from workbench.core.errors import WorkbenchError
from workbench.workflows.data import exporting, importing, listing
from workbench.workflows.data.intake import options as import_options

app = typer.Typer()


@command(app, "import")
def import_(
    store: Store,
    files: Annotated[
        list[Path], typer.Argument(help="CSV, TSV, JSON, JSONL, XLSX, Parquet or .eval files, or a folder.")
    ],
    batch: Annotated[str | None, option("NAME", "Default: the first file's name.")] = None,
    id: Annotated[str | None, option("COL", "A unique id. A+B joins two columns.")] = None,
    question: Annotated[str | None, option("COL", "What the user asked.")] = None,
    answer: Annotated[str | None, option("COL", "The answer to judge.")] = None,
    messages: Annotated[str | None, option("COL", "A whole chat.")] = None,
    reference: Annotated[str | None, option("COL", "The right answer or answers.")] = None,
    passages: Annotated[str | None, option("COL", "Retrieved passages.", "--context")] = None,
    system: Annotated[str | None, option("COL", "The system prompt.")] = None,
    history: Annotated[str | None, option("COL", "The turns before the question.")] = None,
    group: Annotated[str | None, option("COL", "Traces that share it stay together in a split.")] = None,
    model: Annotated[str | None, option("COL", "The system that answered.")] = None,
    time: Annotated[str | None, option("COL", "When the answer was given.")] = None,
    keep: Annotated[
        list[str] | None, option("COL", "Keep it as metadata, though it looks like a label. Repeatable.")
    ] = None,
    id_prefix: Annotated[
        str | None, option("TEXT", "Put before each id, to keep two files' ids apart.")
    ] = None,
    mode: Annotated[str | None, option("NAME", "The failure mode of the labels or verdicts.")] = None,
    label: Annotated[str | None, option("COL", "People's labels.")] = None,
    reason: Annotated[str | None, option("COL", "The labels' reasons.")] = None,
    step: Annotated[str | None, option("COL", "A Fail's first wrong step, or a list of wrong steps.")] = None,
    categories: Annotated[
        str | None, option("COL", "Each trace's failure categories, which label several modes at once.")
    ] = None,
    category: Annotated[
        list[str] | None, option("NAME=MODE", "The failure mode of a category, or none. Repeatable.")
    ] = None,
    empty: Annotated[str | None, option("pass|unlabelled", "What an empty list of categories means.")] = None,
    labeller: Annotated[str | None, option("NAME", "Who gave the labels.")] = None,
    labeller_column: Annotated[str | None, option("COL", "Who gave each label.")] = None,
    relabel: Annotated[
        bool, option(None, "Replace the same labellers' earlier labels.", "--relabel")
    ] = False,
    hunted: Annotated[
        bool,
        option(
            None, "The labelled traces were picked for their content or a verdict, not at random.", "--hunted"
        ),
    ] = False,
    judge: Annotated[str | None, option("NAME", "A name for the judge that gave the verdicts.")] = None,
    verdict: Annotated[
        str | None, option("COL", "That judge's verdicts, or scores with --pass-from.")
    ] = None,
    score: Annotated[str | None, option("COL", "Its scores, whose threshold is then fitted on dev.")] = None,
    critique: Annotated[str | None, option("COL", "That judge's critiques.")] = None,
    pass_value: Annotated[list[str] | None, option("V", "A value that means Pass. Repeatable.")] = None,
    fail_value: Annotated[list[str] | None, option("V", "A value that means Fail. Repeatable.")] = None,
    pass_from: Annotated[float | None, option("N", "The lowest score that passes.")] = None,
    label_pass_value: Annotated[list[str] | None, option("V", "--pass-value for the labels alone.")] = None,
    label_fail_value: Annotated[list[str] | None, option("V", "--fail-value for the labels alone.")] = None,
    label_pass_from: Annotated[float | None, option("N", "--pass-from for the labels alone.")] = None,
    where: Where = None,
    sheet: Annotated[str | None, option("NAME", "The workbook's sheet.")] = None,
    encoding: Annotated[str | None, option("NAME", "The file's encoding, such as cp1250.")] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2026.")
    ] = None,
    skip_bad_rows: Annotated[Path | None, option("FILE", "Skip bad rows, and save them here.")] = None,
) -> Output:
    """Import traces, with their labels and recorded verdicts. All or nothing, and never twice.

    Usual column names are recognised. A COL is a column's name, a dotted path into JSON, or none.
    """
    options = dict(locals())
    del options["store"], options["files"]
    options["context"] = options.pop("passages")
    options["where"] = conditions(where)
    options["category"] = _modes_of_categories(category or [])
    with progress_bar("Importing") as report:
        result = importing.import_file(store, files, progress=report, **options)
    lines = [result.summary, import_options.how_it_was_read(result.format, result.columns), *result.notes]
    if result.skipped:
        lines.append(f"The bad rows are in {skip_bad_rows}.")
    return Output(result, "\n".join([*lines, f"Next: {_after_import(store, result)}"]))


def _modes_of_categories(pairs: list[str]) -> dict[str, str]:
    modes: dict[str, str] = {}
    for pair in pairs:
        category, _, mode = pair.rpartition("=")
        if not category or modes.setdefault(category, mode) != mode:
            raise WorkbenchError("--category takes NAME=MODE, such as rude=tone, once for each name.")
    return modes


def _after_import(store: Store, result: import_options.Imported) -> str:
    if not listing.list_modes(store):
        return (
            "read traces with `workbench note next`, or describe what can go wrong "
            "with `workbench mode add NAME --definition TEXT`."
        )
    if result.labels:
        return "split the labelled traces with `workbench split MODE`. An audit's labels need no split."
    if result.scores:
        return "fit the judge's threshold on dev, unless it has one, with `workbench judge threshold JUDGE`."
    return "`workbench status` shows where each failure mode stands, and `workbench ui` opens the app."


@command(app, "export")
def export(
    store: Store,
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
    result = exporting.export(store, what, out, mode=mode, batch=batch, judge=judge, size=size)
    return Output(result, result.summary)


@command(app, "batches")
def batches(store: Store) -> Output:
    """List the batches of traces."""
    stored = listing.list_batches(store)
    rows = [(batch.name, f"{batch.size:,}", batch.time[:10]) for batch in stored]
    return Output({"batches": stored}, table(("Batch", "Traces", "First imported"), rows))
