"""Trigrams, the runs of three characters in a text. A text that says a phrase has all of its trigrams.

A trigram is a number, made of three UTF-16 code units. Those that start alike are therefore one range.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

_BITS = 16  # of a code unit, and of a text's position
_UNIT = np.dtype("<u2")


def postings(texts: Mapping[int, str]) -> Iterator[tuple[int, bytes]]:
    """Yield each trigram of these texts, with the packed positions of the texts that have it.

    The texts are given by their positions, which are below 65,536. Every character starts a trigram.
    """
    encoded = [f"{text}\n\n".encode("utf-16-le") for text in texts.values()]
    lengths = [len(text) // _UNIT.itemsize for text in encoded]
    # One sort of each trigram with its text's position is many times faster than a database's own index.
    pairs = _trigrams(b"".join(encoded))
    pairs <<= _BITS
    pairs |= np.repeat(np.fromiter(texts, _UNIT), lengths)[:-2]
    pairs.sort()
    pairs = pairs[_starts_a_run(pairs)]
    positions = pairs.astype(_UNIT)
    pairs >>= _BITS
    starts = np.flatnonzero(_starts_a_run(pairs))
    for start, end in pairwise(np.append(starts, len(pairs))):
        yield int(pairs[start]), positions[start:end].tobytes()


def in_at_least(count: int, packed: Iterable[bytes]) -> list[int]:
    """List the positions that are in `count` or more of these postings."""
    times = np.bincount(np.frombuffer(b"".join(packed), _UNIT))
    return np.flatnonzero(times >= count).tolist()


def trigrams_of(text: str) -> set[int]:
    return set(_trigrams(text.encode("utf-16-le")).tolist())


def starting_with(short_text: str) -> tuple[int, int]:
    """Return the first and the last trigram that start with a text which is too short to have one."""
    (first,), (last,) = (
        _trigrams(short_text.encode("utf-16-le").ljust(3 * _UNIT.itemsize, fill)) for fill in (b"\0", b"\xff")
    )
    return int(first), int(last)


def _trigrams(utf16: bytes) -> NDArray[np.uint64]:
    units = np.frombuffer(utf16, _UNIT)
    trigrams = units[:-2].astype(np.uint64)
    for following in (units[1:-1], units[2:]):
        trigrams <<= _BITS
        trigrams |= following
    return trigrams


def _starts_a_run(ordered: NDArray[np.uint64]) -> NDArray[np.bool_]:
    differs = np.ones(len(ordered), bool)
    differs[1:] = ordered[1:] != ordered[:-1]
    return differs
