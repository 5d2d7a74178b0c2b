"""Notes as the rows of a spreadsheet, in and out."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from workbench.core.hashing import digest
from workbench.core.notes import FoundBy, NoteRow, Reading, Remark
from workbench.core.paths import File
from workbench.core.text import storable
from workbench.formats.tables.column_names import LABELLERS, ROLES, snake_case
from workbench.formats.tables.json_values import small_number
from workbench.formats.tables.table import Table, TableRow
from workbench.formats.writing import write_rows

COLUMNS = ("trace_id", "note", "step", "note_group", "author", "found_by", "note_uid")
_IDS = ("trace_id", *ROLES["id"], "trace")
_NOTES = ("note", "notes", "comment", "comments", "open_code", "observation", "critique", "reason", "text")
_STEPS = ("step", "step_number")
_GROUPS = ("note_group", "category", "theme", "axial_code", "failure_mode", "group")
_AUTHORS = ("author", "reader", *LABELLERS)
_FINE = frozenset(("fine", "ok", "okay", "good", "pass", "none", "no_issue", "no_issues"))
_NO_STEP = frozenset(("", "n_a", "na", "nan", "none"))  # a dash is empty too


class _Columns(NamedTuple):
    trace_id: str
    note: str
    step: str
    group: str
    author: str
    found_by: str
    uid: str


def write_notes(path: File, rows: Iterable[NoteRow]) -> int:
    """A trace that was marked as fine has the note "fine", and one that was skipped has none."""
    cells = (
        (
            row.reading.trace_id,
            "fine" if row.reading.remark is Remark.FINE else row.reading.text,
            row.reading.step,
            row.group,
            row.author,
            row.reading.found_by.value,
            row.reading.uid if row.reading.text else None,  # any other row may come back as a note
        )
        for row in rows
    )
    return write_rows(path, COLUMNS, cells)


def read_notes(
    table: Table, author: str, found_by: FoundBy, *, id: str | None, note: str | None, group: str | None
) -> Iterator[tuple[int, NoteRow]]:
    """Yield each row with its number. `author` and `found_by` serve the rows that name none."""
    table.require_rows()
    columns = _Columns(
        trace_id=_required(table, id, _IDS, "the traces' ids"),
        note=_required(table, note, _NOTES, "the notes"),
        step=table.first_named(_STEPS) or "",
        group=table.column(group) if group else table.first_named(_GROUPS) or "",
        author=table.first_named(_AUTHORS) or "",
        found_by=table.find("found_by") or "",
        uid=table.find("note_uid") or "",
    )
    uids: set[str] = set()
    for row in table:
        text = storable(row.text(columns.note)).replace("\r\n", "\n")
        if not (text or row.text(columns.trace_id)):
            continue
        trace_id = table.required_text(row, columns.trace_id)
        writer, step = row.text(columns.author) or author, _step(table, row, columns.step)
        # A row that was copied to start another note brings its uid along.
        uid = storable(row.text(columns.uid))
        if not uid or uid in uids:
            uid = digest([trace_id, text.split(), step, writer])
        uids.add(uid)
        reading = Reading(
            trace_id, _remark(text), _found_by(table, row, columns) or found_by, text, step, uid
        )
        yield row.number, NoteRow(reading, writer, row.text(columns.group) or None)


def _required(table: Table, given: str | None, names: tuple[str, ...], what: str) -> str:
    column = table.column(given) if given else table.first_named(names)
    if not column:
        raise table.source.error(
            f"no column holds {what}. Name one {names[0]!r}. Its columns are: {table.column_list}."
        )
    return column


def _remark(text: str) -> Remark:
    if not text:
        return Remark.SKIP
    return Remark.FINE if snake_case(text) in _FINE else Remark.NOTE


def _step(table: Table, row: TableRow, column: str) -> int | None:
    cell = row.text(column)
    if snake_case(cell) in _NO_STEP:
        return None
    number = small_number(cell.casefold().removeprefix("step"))
    if number is None or not number.is_integer() or abs(number) > 1e9:
        raise table.source.error(f"{column} is {cell!r}. Write a step's number, or nothing.", row.number)
    return int(number)


def _found_by(table: Table, row: TableRow, columns: _Columns) -> FoundBy | None:
    cell = row.text(columns.found_by).casefold()
    if cell and cell not in set(FoundBy):
        raise table.source.error(f"{columns.found_by} is {cell!r}. Write {', '.join(FoundBy)}.", row.number)
    return FoundBy(cell) if cell else None
