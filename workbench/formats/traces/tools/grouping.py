"""Rows that belong together, wherever in a file they lie."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from tempfile import TemporaryFile

from workbench.formats.tables.sources import Row, Source
from workbench.formats.traces.tools.flat import Record


def grouped(source: Source, rows: Iterable[Row], key: Callable[[Record], str]) -> Iterator[list[Row]]:
    """Yield the rows that share a key, in the order of each key's first row. A row with no key is alone.

    The rows wait on disk, so that memory holds only one group and the place of each row.
    """
    places: dict[str | int, list[int]] = {}
    with TemporaryFile() as waiting:
        for number, record in rows:
            place = waiting.tell()
            places.setdefault(key(record) or place, []).append(place)
            pickle.dump((number, record), waiting)
        for group in places.values():
            members = []
            for place in group:
                waiting.seek(place)
                members.append(pickle.load(waiting))
                source.size_read += waiting.tell() - place
            yield members


def with_descendants(
    rows: list[Row], id_of: Callable[[Record], str], parent_of: Callable[[Record], str]
) -> Iterator[tuple[Row, list[Record]]]:
    """Yield each root among one trace's rows, with the records under it. Any other row comes alone."""
    roots = [row for row in rows if not parent_of(row[1])]
    if len(roots) == 1:  # the steps between may have been filtered out of the export
        yield roots[0], [record for _, record in rows if parent_of(record)]
        return
    children: dict[str, list[Row]] = {}
    for number, record in rows:
        if parent_of(record):
            children.setdefault(parent_of(record), []).append((number, record))
    for number, root in roots:
        family = [root]
        for member in family:
            family += [child for _, child in children.pop(id_of(member), [])]
        yield (number, root), family[1:]
    for orphans in children.values():
        for orphan in orphans:
            yield orphan, []
