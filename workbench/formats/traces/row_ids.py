"""Ids for rows that have none. Stored projects depend on them, so they never change.

A row gets the first of these that no other row has:

    HASH            its content hash
    HASH-X          X is a hash of its time, model and group
    HASH-Y-1, -2…   Y is a hash of those and of its metadata

No id holds a row's number, so a reordered or grown file finds its traces again.
"""

from collections.abc import Container, Iterator

from workbench.core.hashing import digest, trace_key
from workbench.core.traces import CONTENT_HASH_BYTES, Trace
from workbench.formats.tables.json_values import as_text
from workbench.formats.traces.key_set import KeySet

Attributes = dict[str, str]
METADATA = "metadata."  # opens a metadata column's name among the attributes
_ROW_NUMBERS = ("column 1", "Unnamed: 0", "index")  # as pandas writes them; they say only where a row stood


def attributes_of(trace: Trace) -> Attributes:
    """Return a trace's time, model, group and metadata, which tell apart rows with the same content.

    All are text, so that CSV and JSON agree.
    """
    given = {"time": trace.time, "model": trace.model, "group": trace.group}
    for name, value in trace.metadata.items():
        if name not in _ROW_NUMBERS:
            given[METADATA + name] = as_text(value)
    return {name: value for name, value in given.items() if value}


def contradictions(row: Attributes, stored: Attributes) -> list[str]:
    """List the attributes for which both have a value, and not the same one."""
    return [name for name, value in row.items() if stored.get(name, value) != value]


def has_own_id(trace: Trace) -> bool:
    """Tell whether a file gave the trace's id, which was otherwise made here."""
    stem = trace.id.partition("-")[0]
    return len(stem) != 2 * CONTENT_HASH_BYTES or stem != trace.content_hash  # hashing is slow


def second_id(row: Trace, content_hash: str) -> str:
    return f"{content_hash}-{digest([row.time, row.model, row.group], size=6)}"


def id_stem(given: Attributes, content_hash: str) -> str:
    """Return what the numbered ids of identical rows start with."""
    return f"{content_hash}-{digest(given, size=6)}"


class RowIds:
    """The ids that the rows of one import have taken."""

    def __init__(self) -> None:
        self.keys = KeySet()
        self._last_numbers: dict[int, int] = {}  # by the stem's key, so that no row counts up from 1

    def take(self, id_: str) -> bool:
        """Take an id, and tell whether no row had it before."""
        return self.keys.add(trace_key(id_))

    def is_taken(self, id_: str) -> bool:
        return trace_key(id_) in self.keys

    def numbered(self, stem: str) -> Iterator[str]:
        """Yield the stem's numbered ids, from the first that is not taken."""
        key = trace_key(stem)
        number = self._last_numbers.get(key, 0) + 1
        while self.is_taken(f"{stem}-{number}"):
            self._last_numbers[key] = number
            number += 1
        while True:
            yield f"{stem}-{number}"
            number += 1

    def with_new_id(self, row: Trace, content_hash: str, stored: Container[str] = ()) -> Trace:
        """Give the row the first of its ids that is neither stored nor taken, and take that id."""
        ids = self._ids_for(row, content_hash)
        id_ = next(ids)
        while id_ in stored or not self.take(id_):
            id_ = next(ids)
        return Trace(id_, *row[1:])

    def _ids_for(self, row: Trace, content_hash: str) -> Iterator[str]:
        yield content_hash
        yield second_id(row, content_hash)
        yield from self.numbered(id_stem(attributes_of(row), content_hash))
