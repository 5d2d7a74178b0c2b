"""Rows from Excel workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import date, time, timedelta
from itertools import islice
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from workbench.core.errors import WorkbenchError
from workbench.formats.tables import limits
from workbench.formats.tables.delimited import HEAD_ROWS, Cells, header_index, known_names, table_rows
from workbench.formats.tables.inspect_logs import ZIP_ERRORS
from workbench.formats.tables.sources import Row, Source

_CELL = re.compile(rb'c [^<>]*?\br="([A-Z]{1,9})(\d{1,12})"[^<>]*(?<!/)>')


def workbook_rows(source: Source) -> Iterator[Row]:
    sheets = _sheets(source)
    chosen = _chosen(source, sheets)
    if len(sheets) > 1:
        source.notes.add(f"{source.name}: read {', '.join(map(repr, chosen))} of its {len(sheets)} sheets.")
    for name in chosen:
        if len(chosen) > 1:
            source.current_sheet = name
        yield from table_rows(source, _cells(source, sheets[name]))


def _sheets(source: Source) -> dict[str, CalamineSheet]:
    data = io.BytesIO(source.whole())
    try:
        with zipfile.ZipFile(data) as archive:
            source.check_archive(archive)
            for name in archive.namelist():
                if "worksheets/" in name:
                    _check_extent(source, archive.read(name))
        data.seek(0)
        book = CalamineWorkbook.from_filelike(data)
        names = [
            sheet.name
            for sheet in book.sheets_metadata
            if source.sheet or sheet.visible == SheetVisibleEnum.Visible
        ]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=True) for name in names)
        return {sheet.name: sheet for sheet in sheets if sheet.height}
    except WorkbenchError:
        raise
    except (CalamineError, *ZIP_ERRORS) as error:
        raise source.error(f"is not an Excel workbook, or is damaged or locked ({error}).") from None


def _check_extent(source: Source, sheet: bytes) -> None:
    """Refuse a sheet with a far-off cell, since the library sets memory aside for every cell up to it."""
    columns, height = set(), 0
    for cell in _CELL.finditer(sheet):
        columns.add(cell[1])
        height = max(height, int(cell[2]))
    widths = (sum((letter - 64) * 26**at for at, letter in enumerate(name[::-1])) for name in columns)
    if max(widths, default=0) * height > limits.SHEET_CELLS:
        raise source.error(
            f"a sheet spans over {limits.SHEET_CELLS:,} cells, which is the limit. "
            "Delete stray cells far from the table, or save it as CSV."
        )


def _chosen(source: Source, sheets: dict[str, CalamineSheet]) -> list[str]:
    """Return the sheet that the user named, or else those that hold the table, if they have one header."""
    listed = ", ".join(map(repr, sheets))
    if source.sheet:
        if source.sheet not in sheets:
            raise source.error(f"has no sheet named {source.sheet!r} with data. Choose from: {listed}.")
        return [source.sheet]
    heads = {
        name: [cells for _, cells in islice(_cells(source, sheet), HEAD_ROWS)]
        for name, sheet in sheets.items()
    }
    headers = {name: tuple(head[header_index(head)]) for name, head in heads.items() if head}
    tables = (
        [name for name, header in headers.items() if known_names(header) >= 2]
        or [name for name, header in headers.items() if len(header) >= 2]
        or list(headers)
    )
    if len({headers[name] for name in tables}) > 1:
        raise source.error(f"several sheets hold tables. Name one with --sheet: {listed}.")
    return tables


def _cells(source: Source, sheet: CalamineSheet) -> Iterator[tuple[int, Cells]]:
    rows: Iterator[Cells] = sheet.iter_rows(preserve_errors=True)
    left = sheet.start[1] if sheet.start else 0
    # A cell merged down over several rows, as a question often is, belongs to each of them.
    merged = {(top + 1, at - left): bottom + 1 for (top, at), (bottom, _) in sheet.merged_cell_ranges or ()}
    carried: dict[int, tuple[int, Any]] = {}
    for number, row in enumerate(rows, 1):
        cells = [_value(source, cell) for cell in row]
        if merged and any(cells):
            for at, cell in enumerate(cells):
                if (number, at) in merged:
                    carried[at] = merged[number, at], cell
                elif at in carried:
                    last_row, value = carried[at]
                    if number <= last_row:
                        cells[at] = value
        if any(str(cell).strip() for cell in cells):
            yield number, cells


def _value(source: Source, cell: Any) -> Any:
    if isinstance(cell, str):
        return source.without_nul(cell)
    if isinstance(cell, CellError):
        source.notes.add(f"{source.name} has cells that show an error, such as {cell.value}.")
        return cell.value
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return int(cell)
    if isinstance(cell, timedelta):
        return str(cell)
    return cell
