"""A file's rows as one `Table`, which finds its columns and words its errors for every reader."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, Self

from workbench.core.errors import WorkbenchError
from workbench.core.paths import File
from workbench.formats.tables.column_names import snake_case
from workbench.formats.tables.json_values import cell_text, pick
from workbench.formats.tables.rows import rows_of
from workbench.formats.tables.sources import Row, Source

SAMPLE_ROWS = 500
_FIELDS_SHOWN = 60
ORIGINAL = "\0original"  # where a tool's reader keeps the record that it flattened
PROBLEM = "\0problem"  # what that reader wants the user told about the record
Sample = dict[str, list[Any]]  # the first rows' values by column, empty ones left out


class TableRow(NamedTuple):
    number: int
    cells: dict[str, Any]

    def text(self, column: str) -> str:
        return cell_text(self.cells.get(column))


@dataclass
class Table:
    """The rows of one file. `load` holds them all, and `stream` only the first, for a file of any size."""

    source: Source
    head: list[TableRow]  # the rows in memory, which no filter changes
    columns: list[str]
    sample: Sample
    rows: Iterable[Row]
    has_more: bool = False  # than its head

    @classmethod
    def load(cls, file: File) -> Self:
        source = Source(Path(file))
        head = [TableRow(number, _interned(cells)) for number, cells in rows_of(source)]
        columns = list(dict.fromkeys(column for row in head for column in row.cells))
        return cls(source, head, columns, _sample_of(head[:SAMPLE_ROWS]), head)

    @classmethod
    def stream(cls, source: Source, rows: Iterator[Row]) -> Self:
        """Make a table that can be iterated once. Its columns include the dotted paths into objects."""
        head = source.head(map(TableRow._make, rows), SAMPLE_ROWS)
        next_row = list(islice(rows, 1))
        sample = _sample_of(head)
        return cls(source, head, list(sample), sample, chain(head, next_row, rows), has_more=bool(next_row))

    def __iter__(self) -> Iterator[TableRow]:
        return map(TableRow._make, self.rows)

    def require_rows(self) -> None:
        if not self.head:
            causes = [f" Row {bad.row}: {bad.cause}" for bad in self.source.skipped or ()]
            raise self.source.error("holds no rows of data." + "".join(causes[:1]))

    def find(self, name: str) -> str | None:
        return find_column(name, self.columns)

    def column(self, name: str) -> str:
        """Return the column that a user means by this name, or refuse the file."""
        column = self.find(name)
        if not column:
            raise self.no_such_column(name)
        return column

    def first_named(self, names: Iterable[str]) -> str | None:
        """Return the column that has the earliest of these snake-case names."""
        by_name = {snake_case(column): column for column in reversed(self.columns)}
        return next((by_name[name] for name in names if name in by_name), None)

    def rows_with(self, column: str, value: str) -> Iterator[Row]:
        """Yield the rows that hold this value in this column, in any letter case."""
        wanted = value.strip().casefold()
        return (
            (number, cells)
            for number, cells in self.rows
            if cell_text(value_at(cells, column)).casefold() == wanted
        )

    def required_text(self, row: TableRow, column: str) -> str:
        text = row.text(column)
        if not text:
            raise self.source.error(f"{column} is empty. Fill it in, or remove the row.", row.number)
        return text

    def no_such_column(self, name: str) -> WorkbenchError:
        return self.source.error(f"there is no column {name!r}. Its columns are: {self.column_list}.")

    @property
    def column_list(self) -> str:
        return ", ".join(self.columns[:60])


def find_column(name: str, columns: Iterable[str]) -> str | None:
    """Find a column by its name, in any case and spacing, or by the end of its path. Two matches are none."""
    columns = list(columns)
    if name in columns:
        return name
    wanted = snake_case(name)
    matches = (
        [column for column in columns if snake_case(column) == wanted]
        or [column for column in columns if snake_case(column.rpartition(".")[2]) == wanted]
        or [f"scores.{part}" for part in name.split(".") if f"scores.{part}" in columns]
    )
    if len(matches) == 1:
        return matches[0]
    return None


def value_at(row: Mapping[str, Any], column: str) -> Any:
    """Return the value in a column or at a dotted path, of the row or else of the record it was made from."""
    value = pick(row, column)
    if value is None:
        return pick(row.get(ORIGINAL), column)
    return value


def fields_in(value: Any, column: str = "") -> str:
    """List the dotted paths to a value's innermost fields, as an option takes them."""
    prefix = f"{column}." if column else ""
    if isinstance(value, list) and value:
        return fields_in(value[0], f"{prefix}0")
    if not isinstance(value, dict):
        return column
    paths = [fields_in(cell, path) for path, cell in cells_of(value, prefix) if not isinstance(cell, dict)]
    return ", ".join(", ".join(paths).split(", ")[:_FIELDS_SHOWN])


def cells_of(row: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield every column with its value, and those inside objects under their dotted paths."""
    for name, value in row.items():
        if name not in (ORIGINAL, PROBLEM):
            yield prefix + name, value
            if isinstance(value, dict) and prefix.count(".") < 3:
                yield from cells_of(value, f"{prefix}{name}.")


def _interned(cells: Mapping[str, Any]) -> dict[str, Any]:
    """Keep one copy of each text, since an answer comes again in each of its matches or ratings."""
    return {name: sys.intern(cell) if type(cell) is str else cell for name, cell in cells.items()}


def _sample_of(rows: Iterable[TableRow]) -> Sample:
    sample: Sample = {}
    for row in rows:
        for name, value in cells_of(row.cells):
            values = sample.setdefault(name, [])
            if value not in (None, "", [], {}):
                values.append(value)
    return sample
