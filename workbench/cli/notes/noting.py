"""`workbench note ...`: reading traces and writing notes. The commands on groups are in `grouping`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from workbench.cli.command import Output, Store, command, table
from workbench.cli.notes.grouping import commands as grouping_commands
from workbench.cli.options import option
from workbench.core.plain import counted
from workbench.reports import notes as note_words
from workbench.workflows.notes import grouping, note_files, noting, reading

app = typer.Typer()
note = typer.Typer(help="Note what is wrong with traces, and group the notes.", no_args_is_help=True)
app.add_typer(note, name="note")

TraceId = Annotated[str, typer.Argument(metavar="TRACE_ID")]
Author = Annotated[str | None, option("NAME", "Who read it. Default: the owner.")]
FoundBy = Annotated[
    str | None,
    option("HOW", "random, search, flagged, import or named. Default: random after `note next`, else named."),
]


@command(note, "next")
def next_(
    store: Store,
    count: Annotated[int, option("N", "Answer every one, with `note add` or `note fine`.")] = 1,
    batch: Annotated[str | None, option("NAME", "Default: all batches.")] = None,
    author: Author = None,
) -> Output:
    """Show the next traces to read, in random order."""
    traces = reading.next_to_read(store, count=count, batch=batch, author=author)
    rows = [(trace.id, trace.question, trace.answer or "") for trace in traces]
    text = table(("Id", "Question", "Answer"), rows) if rows else "There is nothing left to read."
    return Output({"traces": traces}, text)


@command(note, "add")
def add(
    store: Store,
    trace_id: TraceId,
    text: str,
    step: Annotated[int | None, option("N", "The step that it is about.")] = None,
    found_by: FoundBy = None,
    author: Author = None,
) -> Output:
    """Write what is wrong with a trace."""
    added = noting.add_note(store, trace_id, text, step=step, found_by=found_by, author=author)
    return Output(added, f"Added note {added.id} on {trace_id!r}.")


@command(note, "fine")
def fine(store: Store, trace_id: TraceId, found_by: FoundBy = None, author: Author = None) -> Output:
    """Record that a trace was read, and nothing was wrong."""
    noting.mark_fine(store, trace_id, found_by=found_by, author=author)
    return Output({"trace_id": trace_id}, f"Marked {trace_id!r} as fine.")


@command(note, "undo")
def undo(store: Store, trace_id: TraceId, author: Author = None) -> Output:
    """Take back the last note or mark on a trace."""
    noting.undo_reading(store, trace_id, author=author)
    return Output({"trace_id": trace_id}, f"Took back the last note or mark on {trace_id!r}.")


@command(note, "edit")
def edit(
    store: Store,
    note_id: int,
    text: str,
    step: Annotated[int | None, option("N", "Default: as before. 0 is no step.")] = None,
) -> Output:
    """Replace a note's text."""
    return Output(noting.edit_note(store, note_id, text, step=step), f"Changed note {note_id}.")


@command(note, "delete")
def delete(store: Store, note_id: int) -> Output:
    """Delete a note."""
    noting.delete_note(store, note_id)
    return Output({"deleted": note_id}, f"Deleted note {note_id}.")


@command(note, "list")
def list_(
    store: Store,
    group: Annotated[str | None, option("NAME", "Only this group's.")] = None,
    ungrouped: Annotated[bool, option(None, "Only those in no group.", "--ungrouped")] = False,
    trace: Annotated[str | None, option("ID", "Only those on this trace.")] = None,
    start: Annotated[int, option("N", "Pass over this many.")] = 0,
    size: Annotated[int | None, option("N", "Default: all.")] = None,
) -> Output:
    """List notes, oldest first."""
    page = grouping.list_notes(
        store, group=group, ungrouped=ungrouped, trace_id=trace, start=start, size=size
    )
    lines = list(map(note_words.note_lines, page.notes)) or ["There is no such note."]
    if page.withheld:
        lines.append(f"Left out {counted(page.withheld, 'note')} on sealed test traces.")
    return Output(page, "\n".join(lines))


@command(note, "import")
def import_(
    store: Store,
    file: Path,
    random: Annotated[
        bool, option(None, "The rows are a whole random sample, so they count in the shares.", "--random")
    ] = False,
    author: Annotated[str | None, option("NAME", "For rows that name none. Default: the owner.")] = None,
    id: Annotated[str | None, option("COLUMN", "The traces' ids.", "--id")] = None,
    note: Annotated[str | None, option("COLUMN", "The notes.")] = None,
    group: Annotated[str | None, option("COLUMN", "The notes' groups.")] = None,
) -> Output:
    """Import notes from a spreadsheet, with their steps and groups."""
    result = note_files.import_notes(store, file, random=random, author=author, id=id, note=note, group=group)
    return Output(result, result.summary)


@command(note, "export")
def export(
    store: Store, out: Annotated[Path, option("FILE", "A .csv, .xlsx, .jsonl or .parquet file.")]
) -> Output:
    """Export the notes as a spreadsheet."""
    result = note_files.export_notes(store, out)
    return Output(result, result.summary)


note.add_typer(grouping_commands)
