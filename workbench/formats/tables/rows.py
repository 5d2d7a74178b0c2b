"""Any table or JSON file as numbered rows."""

from collections.abc import Iterator
from pathlib import Path

from workbench.core.paths import File
from workbench.formats.tables.delimited import delimited_rows
from workbench.formats.tables.inspect_logs import eval_rows
from workbench.formats.tables.json_files import json_rows
from workbench.formats.tables.sources import Row, Source

SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".xlsm", ".parquet", ".eval")


def read_rows(path: File) -> Iterator[Row]:
    """(row number, cells by column) for each row of a file. The cells of a CSV file are all text."""
    return rows_of(Source(Path(path)))


def rows_of(source: Source) -> Iterator[Row]:
    if not source.path.is_file():
        raise source.error(f"there is no such file in {source.path.absolute().parent}.")
    match source.suffix:
        case ".csv" | ".tsv":
            return delimited_rows(source)
        case ".json" | ".jsonl" | ".ndjson":
            return json_rows(source)
        case ".txt" | ".log" | "":
            first = next(filter(str.strip, source.lines()), "").lstrip()
            return json_rows(source) if first.startswith(("{", "[")) else delimited_rows(source)
        case ".eval":
            return eval_rows(source)
        case ".xlsx" | ".xlsm":
            from workbench.formats.tables.workbooks import workbook_rows

            return workbook_rows(source)
        case ".parquet":
            from workbench.formats.tables.parquet import parquet_rows

            return parquet_rows(source)
    raise source.error(f"cannot be read. Save it as one of: {', '.join(SUFFIXES)}, gzipped or not.")
