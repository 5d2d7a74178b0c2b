"""Rows from Parquet files."""

import math
from collections.abc import Iterator
from datetime import date, time
from typing import Any

from workbench.core.chunks import CHUNK_SIZE
from workbench.core.errors import WorkbenchError
from workbench.formats.tables import limits
from workbench.formats.tables.sources import Row, Source

_FEW_ROWS = 32
_MANY_ROWS = 1024
_BATCH_SIZE = CHUNK_SIZE // 4  # a batch is held several times over, on its way to being rows


def parquet_rows(source: Source) -> Iterator[Row]:
    import pyarrow.parquet  # slow to load, and most imports need none of it

    with source.opened() as (stream, _):
        try:
            file = pyarrow.parquet.ParquetFile(stream, buffer_size=limits.MB, pre_buffer=False)
            _check_declared_size(source, file.metadata)
            size, number = source.path.stat().st_size, 0
            for batch in file.iter_batches(_rows_that_fit(source, file), use_threads=False):
                source.size_read += _size(batch)
                for row in batch.to_pylist(maps_as_pydicts="lossy"):
                    number += 1
                    yield number, _as_json(source, row)
                source.on_progress(size * number // max(file.metadata.num_rows, 1))
        except (WorkbenchError, MemoryError):
            raise
        except (pyarrow.ArrowException, ValueError, OverflowError) as error:
            raise source.error(f"is not a Parquet file, or is damaged ({error}).") from None


def _check_declared_size(source: Source, metadata: Any) -> None:
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    columns = (group.column(at) for group in groups for at in range(group.num_columns))
    sizes = (max(column.total_uncompressed_size, column.num_values) for column in columns)
    source.check_unpacked(sum(sizes))


def _rows_that_fit(source: Source, file: Any) -> int:
    """Unpack the file a few rows at a time, and return how many rows may be held at once.

    Parquet stores a repeated value once, so only unpacking shows its size.
    """
    total, largest = 0, 1
    for batch in file.iter_batches(_FEW_ROWS, use_threads=False):
        size = _size(batch)
        total, largest = total + size, max(largest, size)
        source.check_unpacked(total)
    return max(1, min(_MANY_ROWS, _FEW_ROWS * _BATCH_SIZE // largest))


def _size(batch: Any) -> int:
    """Count a batch's bytes. A categorical column holds each value once, and its rows hold only numbers."""
    import pyarrow

    return sum(
        (column.dictionary_decode() if pyarrow.types.is_dictionary(column.type) else column).nbytes
        for column in batch.columns
    )


def _as_json(source: Source, value: Any) -> Any:
    if isinstance(value, str):
        return source.without_nul(value)
    if isinstance(value, dict):
        return {str(key): _as_json(source, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_json(source, item) for item in value]
    if isinstance(value, float):
        if math.isfinite(value):
            return value
        return None
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return _as_json(source, value.decode(errors="replace"))
    if value is None or isinstance(value, int):
        return value
    return str(value)
