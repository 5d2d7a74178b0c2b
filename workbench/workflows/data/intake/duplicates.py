"""The stored traces that have one content, and which of them a row's time, model, group and metadata fit."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from workbench.core.traces import Trace
from workbench.formats.traces.row_ids import Attributes, attributes_of, contradictions

_Names = frozenset[str]
_Values = frozenset[tuple[str, str]]


@dataclass
class _Alike:
    """Copies that one row fits equally well."""

    ids: list[str] = field(default_factory=list)
    passed: dict[str, int] = field(default_factory=dict)  # by labeller: so many are no longer free


class Duplicates:
    """Indexed, so that a row finds its copy as fast among 100,000 as among two."""

    def __init__(self, first: Trace) -> None:
        self.first = first
        self.ids = {first.id}
        self._first_has = attributes_of(first)
        self._by_names: dict[_Names, list[tuple[str, Attributes]]] = {
            frozenset(self._first_has): [(first.id, self._first_has)]
        }
        self._indexes: dict[_Names, dict[_Names, dict[_Values, _Alike]]] = defaultdict(dict)

    def add(self, copy: Trace) -> None:
        has = attributes_of(copy)
        self.ids.add(copy.id)
        self._by_names.setdefault(frozenset(has), []).append((copy.id, has))
        for shared, index in self._indexes[frozenset(has)].items():
            index[_values(has, shared)].ids.append(copy.id)

    def trace(self, id_: str) -> Trace:
        """A copy's content. Only the first comes with its time, model, group and metadata."""
        if id_ == self.first.id:
            return self.first
        return self.first._replace(id=id_, time="", model="", group="", metadata={})

    def fitting(self, given: Attributes) -> Iterator[list[str]]:
        """The copies that do not contradict a row."""
        return (alike.ids for alike in self._fitting(given))

    def next_free(self, given: Attributes, labeller: str, is_free: Callable[[str], bool]) -> str | None:
        """The first fitting copy that is free. One that is not free to a labeller must stay so."""
        for alike in self._fitting(given):
            for at in range(alike.passed.get(labeller, 0), len(alike.ids)):
                if is_free(alike.ids[at]):
                    return alike.ids[at]
                alike.passed[labeller] = at + 1
        return None

    def _fitting(self, given: Attributes) -> Iterator[_Alike]:
        """Those first that have the row's own columns."""
        if len(self.ids) == 1:  # most exchanges never recur, and need no index
            if not contradictions(given, self._first_has):
                yield _Alike([self.first.id])
            return
        for names in sorted(self._by_names, key=lambda names: len(names.symmetric_difference(given))):
            shared, indexes = names.intersection(given), self._indexes[names]
            if shared not in indexes:
                indexes[shared] = defaultdict(_Alike)
                for id_, has in self._by_names[names]:
                    indexes[shared][_values(has, shared)].ids.append(id_)
            alike = indexes[shared].get(_values(given, shared))
            if alike:
                yield alike


def _values(has: Attributes, names: _Names) -> _Values:
    return frozenset((name, has[name]) for name in names)
