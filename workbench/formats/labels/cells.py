"""The cells of columns that the user named. A column that few rows have may first appear late in a file."""

from typing import Any

from workbench.formats.labels.values import Judgement, Origin, judgements_in
from workbench.formats.tables.json_values import as_text
from workbench.formats.tables.nested_lists import values_in
from workbench.formats.tables.table import Table


class Cells:
    def __init__(self, table: Table) -> None:
        self.table = table
        self._unseen: set[str] = set()

    def column(self, name: str | None) -> str | None:
        """Find a named column. One that the first rows lack is refused once no more rows can hold it."""
        if not name:
            return None
        column = self.table.find(name)
        if column:
            return column
        self._unseen.add(name)
        if (
            not any(self.value(row, name) is not None for _, row in self.table.head)
            and not self.table.has_more
        ):
            self.check_all_were_seen()
        return name

    def check_all_were_seen(self) -> None:
        for name in self._unseen:
            raise self.table.no_such_column(name)

    def value(self, row: dict[str, Any], column: str | None) -> Any:
        if not column:
            return None
        cell = row[column] if column in row else values_in(row, column)
        if cell is not None and self._unseen:
            self._unseen.discard(column)
        return cell

    def text(self, row: dict[str, Any], column: str | None) -> str:
        return as_text(self.value(row, column))

    def judgements(self, row: dict[str, Any], column: str | None, never: Origin) -> list[Judgement]:
        return [given for given in judgements_in(self.value(row, column)) if given.origin is not never]


def origins_of(table: Table, column: str | None) -> set[Origin]:
    """Tell who the file says gave the first values of a column."""
    return {judgement.origin for judgement in judgements_in(*table.sample.get(column or "", []))}
