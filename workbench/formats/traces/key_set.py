"""Containers that take 8 bytes for each 64-bit key, where Python's own take 70 or more."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence

_BUCKET_SHIFT = 52  # a key's top 12 bits choose its bucket, so each bucket stays short


class KeySet:
    """Holds 64-bit numbers, and gives them back in rising order."""

    def __init__(self) -> None:
        self._buckets: defaultdict[int, array[int]] = defaultdict(lambda: array("q"))

    def add(self, key: int) -> bool:
        """Add a key, and tell whether it is new."""
        bucket = self._buckets[key >> _BUCKET_SHIFT]
        at = bisect_left(bucket, key)
        if at < len(bucket) and bucket[at] == key:
            return False
        bucket.insert(at, key)
        return True

    def __contains__(self, key: int) -> bool:
        bucket = self._buckets[key >> _BUCKET_SHIFT]
        at = bisect_left(bucket, key)
        return at < len(bucket) and bucket[at] == key

    def __iter__(self) -> Iterator[int]:
        for top in sorted(self._buckets):
            yield from self._buckets[top]

    def __len__(self) -> int:
        return sum(map(len, self._buckets.values()))


class KeyLists:
    """Maps a 64-bit number to a list of others."""

    def __init__(self) -> None:
        self._buckets: defaultdict[int, tuple[array[int], array[int]]] = defaultdict(
            lambda: (array("q"), array("q"))
        )

    def add(self, key: int, value: int) -> None:
        keys, values = self._buckets[key >> _BUCKET_SHIFT]
        at = bisect_right(keys, key)
        keys.insert(at, key)
        values.insert(at, value)

    def __getitem__(self, key: int) -> Sequence[int]:
        keys, values = self._buckets.get(key >> _BUCKET_SHIFT, ((), ()))
        return values[bisect_left(keys, key) : bisect_right(keys, key)]

    def __bool__(self) -> bool:
        return bool(self._buckets)
