"""A file's rows as those of a plain table, whichever tool wrote it."""

from collections.abc import Collection, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from workbench.formats.tables.rows import rows_of
from workbench.formats.tables.sources import Row, Source
from workbench.formats.tables.table import ORIGINAL
from workbench.formats.traces.columns import (
    are_the_users_own,
    speakers_in,
)
from workbench.formats.traces.tools import A_TABLE, flattened
from workbench.formats.traces.wrapped_cells import with_parsed_cells


def flat_rows(
    source: Source, named: Mapping[str, str | None], of_labels: Collection[str]
) -> tuple[str, Iterator[Row]]:
    """Return the format's name and the rows. No tool's reader stands between a user and a named column."""
    rows = rows_of(source)
    first = list(islice(rows, 2))
    rows = chain(first, rows)
    is_one_row = len(first) == 1 and _lists_its_failures(first[0][1], of_labels)
    if is_one_row or any(are_the_users_own(named, row) for _, row in first):
        return A_TABLE, rows
    format_, rows = flattened(source, rows)
    if format_ == A_TABLE:
        return format_, with_parsed_cells(source, rows, named)
    columns = [column for role, column in named.items() if column and role != "id"]
    if columns:
        return format_, ((number, _with_own_cells(row, columns)) for number, row in rows)
    return format_, rows


def _lists_its_failures(row: dict[str, Any], of_labels: Collection[str]) -> bool:
    """Tell one row of labels, such as {"id": 1, "failures": [...]}, from a document that wraps its rows."""
    lists = [name for name, cell in row.items() if isinstance(cell, list)]
    return any(path.startswith(f"{name}.") and name != "scores" for name in lists for path in of_labels)


def _with_own_cells(row: dict[str, Any], columns: list[str]) -> dict[str, Any]:
    """Put back the named cells of a record, where its tool's reader made others of the same name."""
    record = row.get(ORIGINAL) or {}
    own = {name: record[name] for name in columns if name in row and name in record}
    if "messages" in own and speakers_in(own["messages"]) == speakers_in(row["messages"])[:-1]:
        del own["messages"]  # they are a request, to which the reader only added the reply
    return row | own
