"""Gives each row of a file of traces its trace: the stored one that it is, or a new one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from workbench.core.traces import Trace
from workbench.formats.traces.reading import TraceRow
from workbench.formats.traces.row_ids import Attributes, attributes_of, contradictions, id_stem, second_id
from workbench.store.data import imports, traces
from workbench.store.db.sql import Db
from workbench.workflows.data.intake.batching import FileBatch


class SortedRows(NamedTuple):
    new: list[TraceRow]
    new_keys: list[int]
    unchanged: list[TraceRow]
    unresolved: list[TraceRow]  # repeats, conflicts, and rows whose stored trace has other attributes


class _PossibleIds(NamedTuple):
    """The ids that a row with no id could have."""

    attributes: Attributes
    first_ids: tuple[str, str]
    stem: str


def _possible_ids(row: Trace) -> _PossibleIds:
    given, content_hash = attributes_of(row), row.content_hash
    return _PossibleIds(given, (content_hash, second_id(row, content_hash)), id_stem(given, content_hash))


class Deduplicator:
    """A row with no id is the stored trace with its content and its attributes, if no other row is.

    A labelled copy, or a trace of this batch, may have fewer attributes or more, but no other ones.
    """

    def __init__(self, db: Db, batch: FileBatch) -> None:
        self._db, self._batch, self._ids = db, batch, batch.ids
        self._stored: dict[str, Attributes] = {}
        self._may_differ: set[str] = set()

    def store_plain_rows(self, records: Sequence[TraceRow]) -> SortedRows:
        """Store the new rows and pick out the unchanged ones, in one query. Few rows are neither."""
        rows = [traces.encode(trace) for _, _, trace in records]
        stored = traces.hashes_and_details(self._db, rows)
        take = self._ids.keys.add
        result, new_rows = SortedRows([], [], [], []), []
        for record, row in zip(records, rows, strict=True):
            key, id_, content_hash, _, _, details = row
            if key in stored:
                if stored[key] == (content_hash, details) and take(key):
                    result.unchanged.append(record)
                else:
                    result.unresolved.append(record)
            elif (id_ == content_hash and id_ in self._recurring_in_batch) or not take(key):
                result.unresolved.append(record)
            else:
                result.new.append(record)
                result.new_keys.append(key)
                new_rows.append(row)
        traces.insert(self._db, new_rows)
        return result

    def with_ids(self, records: Sequence[TraceRow]) -> list[TraceRow]:
        """Give each unresolved row the id of its stored trace, or of a new one."""
        choices = {at: _possible_ids(row) for at, (_, _, row) in enumerate(records) if not row.id}
        self._load(choices.values())
        placed = list(records)
        for at, possible_ids in choices.items():
            number, cells, row = records[at]
            id_ = self._choose(possible_ids)
            self._ids.take(id_)
            placed[at] = (number, cells, Trace(id_, *row[1:]))
        return placed

    @cached_property
    def _recurring_in_batch(self) -> set[str]:
        """A batch can hold a later occurrence of an exchange whose first was deleted with another batch."""
        if self._batch.before is None:
            return set()
        return imports.recurring_hashes(self._db, self._batch.before)

    def _load(self, choices: Iterable[_PossibleIds]) -> None:
        first_ids: set[str] = set()
        stems: Counter[str] = Counter()
        for row in choices:
            first_ids.update(row.first_ids)
            stems[row.stem] += 1
        wanted = [id_ for id_ in first_ids if not self._ids.is_taken(id_)]
        for stem, rows in stems.items():
            wanted += islice(self._ids.numbered(stem), rows)
        self._stored = {id_: attributes_of(trace) for id_, trace in traces.by_id(self._db, wanted).items()}
        self._may_differ = imports.copies_of_rows(
            self._db, self._batch.before, first_ids & self._stored.keys()
        )

    def _choose(self, row: _PossibleIds) -> str:
        """Choose a stored trace with the row's very attributes, else one that allows them, else a new id."""
        free = [id_ for id_ in row.first_ids if not self._ids.is_taken(id_)]
        for id_ in free:
            if self._stored.get(id_) == row.attributes:
                return id_
        numbered = next(self._ids.numbered(row.stem))
        if numbered in self._stored:
            return numbered
        for id_ in free:
            if id_ in self._may_differ and not contradictions(row.attributes, self._stored[id_]):
                return id_
        self._batch.note_passed_over(row.first_ids[0])
        return next((id_ for id_ in free if id_ not in self._stored), numbered)
