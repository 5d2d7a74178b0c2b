"""Rows from delimited text, and the header of any table as people lay it out."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from workbench.core.plain import counted
from workbench.formats.tables import limits
from workbench.formats.tables.column_names import KNOWN, snake_case
from workbench.formats.tables.sources import Row, Source

HEAD_ROWS = 40
# What a spreadsheet would run. Our CSV exports put an apostrophe before it, and reading takes one off.
_FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r])")
Cells = Sequence[Any]


def inert(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and _FORMULA.match(cell):
        return "'" + cell
    return cell


def known_names(cells: Cells) -> int:
    return len(
        KNOWN.intersection(snake_case(cell) for cell in cells if isinstance(cell, str) and len(cell) < 50)
    )


def _filled(cells: Cells) -> int:
    return sum(bool(str(cell).strip()) for cell in cells)


def header_index(head: Sequence[Cells]) -> int:
    """Find the first row that names two known columns, or else the first about as wide as the table."""
    widest = max(map(_filled, head))
    named = (at for at, cells in enumerate(head) if known_names(cells) >= 2)
    wide = (at for at, cells in enumerate(head) if 2 * _filled(cells) > widest)
    return next(chain(named, wide), 0)


def table_rows(source: Source, numbered: Iterator[tuple[int, Cells]]) -> Iterator[Row]:
    """Find the header among a sheet's non-empty rows, and yield the rows below it by column."""
    head = source.head(numbered, HEAD_ROWS)
    if not head:
        return
    at = header_index([cells for _, cells in head])
    number, as_written = head[at]
    if at:
        source.notes.add(f"{source.name}: the header is row {number}; the rows above it were left out.")
    header = [str(cell).strip() for cell in as_written]
    while not header[-1]:
        header.pop()
    names = [name or f"column {position}" for position, name in enumerate(header, 1)]
    width, copies = len(names), _same_name_pairs(names)
    for number, cells in chain(head[at + 1 :], numbered):
        if cells == as_written:
            source.note("The header is repeated, and was left out", number)
        elif len(cells) == width or (len(cells) > width and not _filled(cells[width:])):
            for one, other in copies:
                if cells[one] != cells[other]:
                    raise source.error(f"two columns are named {names[one]!r}. Rename one of them.")
            yield number, dict(zip(names, cells))  # noqa: B905 (the lengths were just compared)
        else:
            fix = "A column has no name, or text no quotes"
            if len(cells) < width:
                fix = "A column is missing"
            cause = f"has {counted(len(cells), 'cell')}, but the header names {width} columns"
            source.reject(number, f"{cause} ({', '.join(names)}). {fix}.", list(cells))


def _same_name_pairs(names: list[str]) -> list[tuple[int, int]]:
    """Pair each column with the last one of its name. pandas writes an index that is also a column twice."""
    last = {name: at for at, name in enumerate(names)}
    return [(at, last[name]) for at, name in enumerate(names) if last[name] != at]


def delimited_rows(source: Source) -> Iterator[Row]:
    csv.field_size_limit(limits.RECORD_SIZE)
    head = source.head(source.lines(), 200)
    separators = "\t,;|" if source.suffix == ".tsv" else ",;\t|"
    separator = max(separators, key=lambda mark: _fit(_first_rows(head, mark)))
    header = _header_of(_first_rows(head, separator))
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    return table_rows(source, _records(source, separator, spaced=spaced))


def _first_rows(lines: Iterable[str], separator: str) -> list[list[str]]:
    try:
        return list(islice(filter(_filled, csv.reader(lines, delimiter=separator)), HEAD_ROWS))
    except csv.Error:
        return []


def _header_of(rows: list[list[str]]) -> list[str]:
    if rows:
        return rows[header_index(rows)]
    return []


def _fit(rows: list[list[str]]) -> tuple[int, int]:
    """Score a separator by the known column names it reveals, then by the rows it cuts like the header."""
    header = _header_of(rows)
    if len(header) < 2:
        return 0, 0
    return known_names(header), sum(len(cells) == len(header) for cells in rows)


def _records(source: Source, separator: str, *, spaced: bool) -> Iterator[tuple[int, Cells]]:
    reader = csv.reader(source.lines(), delimiter=separator, skipinitialspace=spaced, strict=True)
    number = last_line = 0
    while True:
        try:
            for cells in reader:
                number += 1
                last_line = reader.line_num
                joined = "\x1f" + "\x1f".join(cells)
                if "\x1f'" in joined:
                    cells = [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]
                if not joined.isspace():
                    yield number, cells
            return
        except csv.Error as error:
            number += 1
            line = source.recent_line(last_line + 1).rstrip("\r\n")
            if reader.line_num > last_line + 1 or "expected after" not in str(error):
                raise source.error(
                    f"row {number} opens a quote that is not closed, or holds a cell over the limit of "
                    f"{limits.RECORD_SIZE // limits.MB} MB. Close the quote, and double those inside a cell."
                ) from None
            if separator == "\t":  # tab-separated text is often written with no quoting at all
                yield number, line.split("\t")
            else:
                source.reject(number, "a quote is out of place. Double the quotes inside a cell.", line)
            last_line = reader.line_num
