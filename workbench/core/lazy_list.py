"""A long list of which most readers want only the length, or one page."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


class LazyList(Sequence[T]):
    """Each item is made when it is first read."""

    def __init__(self, size: int, make: Callable[[int], T]) -> None:
        self._positions, self._make = range(size), cache(make)

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(map(self._make, self._positions[index]))
        return self._make(self._positions[index])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def __repr__(self) -> str:
        return f"<{len(self):,} items>"
