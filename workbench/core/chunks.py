"""Lists that are short enough to hold in memory, whether their items are short or long."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
CHUNK_SIZE = 8 << 20  # characters


def sized_chunks(items: Iterable[T], size_of: Callable[[T], int], count: int) -> Iterator[list[T]]:
    """Split the items into lists of `count`, or of fewer where those would pass CHUNK_SIZE."""
    chunk, size = [], 0
    for item in items:
        chunk.append(item)
        size += size_of(item)
        if len(chunk) == count or size > CHUNK_SIZE:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
