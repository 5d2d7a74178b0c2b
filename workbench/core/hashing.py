"""Stable hashes of JSON-like values. Stored projects depend on them, so they never change."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

import orjson

_LAYOUT = str.maketrans("", "", " \t\r\n\"'[]{},")


def digest(value: Any, size: int = 16) -> str:
    """`size` bytes of hash, in hex."""
    encoded = orjson.dumps(value, default=dict, option=orjson.OPT_SORT_KEYS)
    return blake2b(encoded, digest_size=size).hexdigest()


def trace_key(trace_id: str) -> int:
    """The 64-bit number that stands for an id in the store. Key order is a fixed random order."""
    return int.from_bytes(blake2b(trace_id.encode(), digest_size=8).digest(), signed=True)


def ids_by_key(trace_ids: Iterable[str]) -> dict[int, str]:
    return {trace_key(id_): id_ for id_ in trace_ids}


def text_key(text: str) -> int:
    """Give a text a key that is the same however a value in it was written out. Stored keys depend on it."""
    return trace_key(without_layout(text))


def without_layout(text: str) -> str:
    return text.translate(_LAYOUT)
