"""Rows from Parquet files."""

import math
from collections.abc import Iterator
from datetime import date, time
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.formats.tables.sources import Row, Source


def parquet_rows(source: Source) -> Iterator[Row]:
    import pyarrow.parquet  # slow to load, and most imports need none of it

    with source.opened() as (stream, _):
        try:
            file = pyarrow.parquet.ParquetFile(stream)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            source.check_unpacked(sum(group.total_byte_size for group in groups))
            size, number = source.path.stat().st_size, 0
            for batch in file.iter_batches(1000):
                for row in batch.to_pylist(maps_as_pydicts="lossy"):
                    number += 1
                    yield number, _as_json(source, row)
                source.on_progress(size * number // max(file.metadata.num_rows, 1))
        except WorkbenchError:
            raise
        except (pyarrow.ArrowException, ValueError, OverflowError) as error:
            raise source.error(f"is not a Parquet file, or is damaged ({error}).") from None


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
