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
    """The stored traces with one content, indexed so that a row finds its copy fast even among 100,000."""

    def __init__(self, first: Trace) -> None:
        self.first = first
        self.ids = {first.id}
        self._first_attributes = attributes_of(first)
        self._by_names: dict[_Names, list[tuple[str, Attributes]]] = {
            frozenset(self._first_attributes): [(first.id, self._first_attributes)]
        }
        self._indexes: dict[_Names, dict[_Names, dict[_Values, _Alike]]] = defaultdict(dict)

    def add(self, copy: Trace) -> None:
        attributes = attributes_of(copy)
        self.ids.add(copy.id)
        self._by_names.setdefault(frozenset(attributes), []).append((copy.id, attributes))
        for shared, index in self._indexes[frozenset(attributes)].items():
            index[_values(attributes, shared)].ids.append(copy.id)

    def trace(self, id_: str) -> Trace:
        """Return a copy's content. Only the first copy comes with its attributes."""
        if id_ == self.first.id:
            return self.first
        return self.first._replace(id=id_, time="", model="", group="", metadata={})

    def fitting(self, given: Attributes) -> Iterator[list[str]]:
        """Yield the ids of the copies that do not contradict a row's attributes."""
        return (alike.ids for alike in self._fitting(given))

    def next_free(self, given: Attributes, labeller: str, is_free: Callable[[str], bool]) -> str | None:
        """Find the first fitting copy that is free. One that a labeller passed is not tried again."""
        for alike in self._fitting(given):
            for at in range(alike.passed.get(labeller, 0), len(alike.ids)):
                if is_free(alike.ids[at]):
                    return alike.ids[at]
                alike.passed[labeller] = at + 1
        return None

    def _fitting(self, given: Attributes) -> Iterator[_Alike]:
        """Yield the fitting copies, starting with those that have the same columns as the row."""
        if len(self.ids) == 1:  # most exchanges never recur, and need no index
            if not contradictions(given, self._first_attributes):
                yield _Alike([self.first.id])
            return
        for names in sorted(self._by_names, key=lambda names: len(names.symmetric_difference(given))):
            shared, indexes = names.intersection(given), self._indexes[names]
            if shared not in indexes:
                indexes[shared] = defaultdict(_Alike)
                for id_, attributes in self._by_names[names]:
                    indexes[shared][_values(attributes, shared)].ids.append(id_)
            alike = indexes[shared].get(_values(given, shared))
            if alike:
                yield alike


def _values(attributes: Attributes, names: _Names) -> _Values:
    return frozenset((name, attributes[name]) for name in names)
