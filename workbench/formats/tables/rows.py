"""Any table or JSON file as numbered rows. `READERS` says which function reads which kind of file."""

from collections.abc import Callable, Iterator
from pathlib import Path

from workbench.core.paths import File
from workbench.formats.tables.delimited import delimited_rows
from workbench.formats.tables.inspect_logs import eval_rows
from workbench.formats.tables.json_files import json_rows
from workbench.formats.tables.parquet import parquet_rows
from workbench.formats.tables.sources import Row, Source
from workbench.formats.tables.workbooks import workbook_rows

READERS: dict[str, Callable[[Source], Iterator[Row]]] = {
    ".csv": delimited_rows,
    ".tsv": delimited_rows,
    ".json": json_rows,
    ".jsonl": json_rows,
    ".ndjson": json_rows,
    ".xlsx": workbook_rows,
    ".xlsm": workbook_rows,
    ".parquet": parquet_rows,
    ".eval": eval_rows,
}


def read_rows(path: File) -> Iterator[Row]:
    """Yield each row's number and its cells by column. The cells of a CSV file are all text."""
    return rows_of(Source(Path(path)))


def rows_of(source: Source) -> Iterator[Row]:
    if not source.path.is_file():
        raise source.error(f"there is no such file in {source.path.absolute().parent}.")
    if source.suffix in READERS:
        return READERS[source.suffix](source)
    if source.suffix not in (".txt", ".log", ""):
        raise source.error(f"cannot be read. Save it as one of: {', '.join(READERS)}, gzipped or not.")
    first_line = next(filter(str.strip, source.lines()), "").lstrip()
    if first_line.startswith(("{", "[")):
        return json_rows(source)
    return delimited_rows(source)
