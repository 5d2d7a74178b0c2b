"""Rows written as CSV, JSONL, XLSX or Parquet, streamed, and safe to open in a spreadsheet."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar
from uuid import uuid4

import orjson

from workbench.core.chunks import sized_chunks
from workbench.core.errors import WorkbenchError
from workbench.core.paths import File
from workbench.formats.tables.delimited import inert
from workbench.formats.tables.json_values import as_text

WRITABLE = (".csv", ".jsonl", ".xlsx", ".parquet")
CELL_SIZE = 32_767  # Excel's limits
_SHEET_ROWS = 1_048_575
_WIDE = frozenset(("question", "answer", "reason", "critique", "earlier_turns", "sources", "good_answer"))
_WIDE |= {"numbered_steps", "continued_1", "continued_2", "continued_3"}
# Parquet needs each column's type before the first row, and that row's cell may be empty.
_NUMBERS = dict.fromkeys(
    ("criteria_version", "judge_step", "row", "step", "version"), "int64"
) | dict.fromkeys(("fail_probability", "judge_score", "score"), "float64")
T = TypeVar("T")
Rows = Iterable[Sequence[Any]]


def check_writable(path: Path) -> None:
    if path.suffix.lower() not in WRITABLE:
        raise WorkbenchError(f"Cannot write {path.name}: end its name with one of {', '.join(WRITABLE)}.")
    if not path.parent.is_dir() or path.is_dir():
        raise WorkbenchError(f"Cannot write {path}: name a file in a folder that exists.")


def write_rows(
    path: File,
    columns: Sequence[str],
    rows: Iterable[Sequence[Any] | Mapping[str, Any]],
    *,
    guide: Sequence[str] = (),
) -> int:
    """Write the file whole or not at all, and return the number of rows.

    A row is a mapping, or a sequence in the columns' order. Lists and objects become JSON text, except in
    JSONL. A `guide` makes a workbook one to fill in: its lines go on a second sheet.
    """
    path = Path(path)
    check_writable(path)
    tally = count()
    cells = (
        [row.get(name) for name in columns] if isinstance(row, Mapping) else row
        for row, _ in zip(rows, tally, strict=False)
    )
    draft = path.with_name(f".{uuid4().hex}.part")
    try:
        match path.suffix.lower():
            case ".csv":
                _write_csv(draft, columns, cells)
            case ".jsonl":
                _write_jsonl(draft, columns, cells)
            case ".xlsx":
                _write_xlsx(draft, columns, cells, guide)
            case ".parquet":
                _write_parquet(draft, columns, cells)
        draft.replace(path)
    except OSError as error:
        raise WorkbenchError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        draft.unlink(missing_ok=True)
    return next(tally)


def _flat(rows: Rows) -> Iterator[list[Any]]:
    """Turn lists and objects into JSON text, and empty ones into empty cells."""
    for row in rows:
        cells = list(row)
        for at, cell in enumerate(cells):
            if isinstance(cell, list | tuple | dict):
                cells[at] = as_text(cell) if cell else None
        yield cells


def _write_csv(path: Path, columns: Sequence[str], rows: Rows) -> None:
    # The byte-order mark makes Excel read UTF-8. Quotes keep a cell whole where it expects semicolons.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerow(map(inert, columns))
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(map(inert, row) for row in _flat(rows))


def _write_jsonl(path: Path, columns: Sequence[str], rows: Rows) -> None:
    with path.open("wb") as file:
        for row in rows:
            file.write(orjson.dumps(dict(zip(columns, row, strict=True)), option=orjson.OPT_APPEND_NEWLINE))


def _write_xlsx(path: Path, columns: Sequence[str], rows: Rows, guide: Sequence[str]) -> None:
    from xlsxwriter import Workbook

    with path.open("wb") as file, Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        sheet = book.add_worksheet("Data")
        text = book.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
        bold = book.add_format({"bold": True})
        cell_style = text if guide else None
        sheet.freeze_panes(1, 0)
        for at, name in enumerate(columns):
            sheet.set_column(at, at, 50 if name in _WIDE else 16, cell_style)
            _write_text(sheet, 0, at, name, bold)
        for number, row in enumerate(_flat(rows), 1):
            if number > _SHEET_ROWS:
                raise WorkbenchError(f"Excel holds {_SHEET_ROWS:,} rows at most. Export as CSV or JSONL.")
            for at, cell in enumerate(row):
                if isinstance(cell, str) and cell:
                    _write_text(sheet, number, at, cell, cell_style)
                elif cell not in (None, ""):
                    sheet.write(number, at, cell)
        if guide:
            at = columns.index("label")
            sheet.data_validation(1, at, _SHEET_ROWS, at, {"validate": "list", "source": ["Pass", "Fail"]})
            notes = book.add_worksheet("How to label")
            notes.set_column(0, 0, 110)
            for number, line in enumerate(guide):
                _write_text(notes, number, 0, line, text)


def _write_text(sheet: Any, row: int, column: int, cell: str, style: Any) -> None:
    if len(cell) > CELL_SIZE:
        raise WorkbenchError(
            f"Row {row + 1} has a text longer than Excel's {CELL_SIZE:,} characters. Export as CSV or JSONL."
        )
    if cell.startswith("<r>") and cell.endswith("</r>"):  # XlsxWriter would take it for its own markup
        sheet.write_rich_string(row, column, cell[:1], cell[1:2], cell[2:], *filter(None, [style]))
    else:
        sheet.write_string(row, column, cell, style)


def _write_parquet(path: Path, columns: Sequence[str], rows: Rows) -> None:
    import pyarrow
    import pyarrow.parquet

    schema = pyarrow.schema((name, _NUMBERS.get(name, "string")) for name in columns)
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for batch in sized_chunks(_flat(rows), _text_size, 1000):
            arrays = list(zip(*batch, strict=True))
            for at, name in enumerate(columns):
                if name not in _NUMBERS:
                    arrays[at] = tuple(None if cell is None else as_text(cell) for cell in arrays[at])
            writer.write_table(pyarrow.table(arrays, schema=schema))


def _text_size(row: list[Any]) -> int:
    return sum(len(cell) for cell in row if isinstance(cell, str))


def written(suffix: str, write: Callable[[Path], T]) -> tuple[bytes, T]:
    """Return the content of the file that `write` makes, for a download, and what `write` returns."""
    with TemporaryDirectory() as folder:
        path = Path(folder, Path(f"download{suffix}").name)
        result = write(path)
        return path.read_bytes(), result
