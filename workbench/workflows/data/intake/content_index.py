"""Finds the trace that a row of labels or verdicts with no id is about."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import chain

from workbench.core.hashing import trace_key
from workbench.core.traces import Trace
from workbench.formats.tables.sources import BadRowError, quoted
from workbench.formats.traces.comparison import content_key, describes
from workbench.formats.traces.key_set import KeyLists
from workbench.formats.traces.row_ids import (
    METADATA,
    Attributes,
    attributes_of,
    contradictions,
    has_own_id,
)
from workbench.store.data import imports, traces
from workbench.store.db.sql import Db, chunks
from workbench.workflows.data.intake.batching import FileBatch
from workbench.workflows.data.intake.duplicates import Duplicates

_Exchanges = dict[str, Duplicates]  # of one question and answer, by content hash or by a given id


class ContentIndex:
    """A row takes the first trace with its content that it does not contradict and no other row has taken.

    Rows that name different labellers share a trace. The `ignored` attributes contradict nothing.
    """

    def __init__(self, db: Db, batch: FileBatch, ignored: Collection[str]) -> None:
        self._db, self._batch, self._ignored = db, batch, ignored
        self._by_content: dict[int, _Exchanges] = {}
        self._keys: dict[tuple[str, str | None], int] = {}  # of the loaded rows, by question and answer
        self._recurring: dict[int, tuple[list[str], str]] = {}  # copies that a row fitted, and its own
        self.contradicted: set[str] = set()  # the attributes in which new traces differ from stored ones

    def load(self, rows: Sequence[Trace]) -> None:
        """Fetch what these rows could be about, before any is passed to another method."""
        for key in set(self._keys.values()):
            # What recurs stays loaded, or every chunk would fetch all its copies again.
            if len(self._trace_keys[key]) == 1:
                del self._by_content[key]
        self._keys = {(row.question, row.answer): content_key(row.question, row.answer) for row in rows}
        copies = {key: self._trace_keys[key] for key in self._keys.values() if key not in self._by_content}
        ids = imports.ids_of(self._db, chain.from_iterable(copies.values()))
        key_of = {ids[copy]: key for key, trace_keys in copies.items() for copy in trace_keys}
        recurring = [id_ for id_, key in key_of.items() if len(copies[key]) > 1]
        # Those first that an earlier import of this file took, and then in the order that ids are given.
        taken_before = imports.copies_of_rows(self._db, self._batch.before, recurring)
        for chunk in chunks(sorted(key_of, key=lambda id_: (id_ not in taken_before, len(id_), id_))):
            stored = traces.by_id(self._db, chunk)
            for id_ in chunk:
                self._index(key_of[id_], stored[id_])

    def has_content_of(self, row: Trace) -> bool:
        return bool(self._trace_keys and self._trace_keys[content_key(row.question, row.answer)])

    def take(self, row: Trace, labeller: str) -> Trace | None:
        """Take a stored trace for the row, if one is left, and return its content and id."""
        if self._keys[row.question, row.answer] not in self._by_content:
            return None
        given = self._attributes(row, labeller)
        for copies in self._candidates(row, given):
            id_ = copies.next_free(given, labeller, lambda id_: self._is_free(id_, labeller))
            if id_ is None:
                continue
            self._mark_taken(id_, labeller)
            if len(copies.ids) > 1:
                for fitting in copies.fitting(given):
                    self._recurring.setdefault(id(fitting), (fitting, id_))
            return copies.trace(id_)
        return None

    def repeated(self, row: Trace, labeller: str) -> Trace | None:
        """Return the trace that the row would be, had another row not taken it."""
        given = self._attributes(row, labeller)
        for copies in self._candidates(row, given):
            for ids in copies.fitting(given):
                return copies.trace(ids[0])
        return None

    def as_new(self, row: Trace, labeller: str) -> Trace:
        """Give the row an id of its own."""
        key, content_hash = self._keys[row.question, row.answer], row.content_hash
        copies = self._by_content.get(key, {}).get(content_hash)
        stored_ids: Collection[str] = ()
        if copies:
            stored_ids = copies.ids
            self._batch.note_passed_over(content_hash)
            self.contradicted.update(
                contradictions(self._attributes(row, labeller), attributes_of(copies.first))
            )
        trace = self._batch.ids.with_new_id(row, content_hash, stored_ids)
        if labeller:  # the next labeller's row must find it
            self._mark_taken(trace.id, labeller)
            self._trace_keys.add(key, trace_key(trace.id))
            self._index(key, trace)
        return trace

    def copies_left(self) -> Iterator[tuple[str, str]]:
        """Yield the id of each copy that a row fitted and none took, with the id that the row did take."""
        for ids, taken in self._recurring.values():
            yield from ((id_, taken) for id_ in ids if not self._batch.ids.is_taken(id_))

    def _attributes(self, row: Trace, labeller: str) -> Attributes:
        """Return the row's attributes. Beside a labeller's name, metadata may be about the labelling."""
        return {
            name: value
            for name, value in attributes_of(row).items()
            if name not in self._ignored and not (labeller and name.startswith(METADATA))
        }

    def _candidates(self, row: Trace, given: Attributes) -> Iterator[Duplicates]:
        """Yield the copies of the row's very content, and then the one other trace that it describes."""
        exchanges = self._by_content.get(self._keys[row.question, row.answer])
        if not exchanges:
            return
        same = exchanges.get(row.content_hash)
        if same:
            yield same
        others = (other for other in exchanges.values() if other is not same and describes(row, other.first))
        fitting = [other for other in others if any(other.fitting(given))]
        texts = (row.question, row.answer)
        best = [other for other in fitting if (other.first.question, other.first.answer) == texts] or fitting
        if len(best) == 1:
            yield best[0]
        elif best and not same:
            ids = " and ".join(quoted(other.first.id) for other in best[:2])
            raise BadRowError(f"several traces have this question and answer, such as {ids}. Add its id.")

    def _is_free(self, id_: str, labeller: str) -> bool:
        if labeller and id_ in self._batch.labellers:
            return labeller not in self._batch.labellers[id_]
        return not self._batch.ids.is_taken(id_)

    def _mark_taken(self, id_: str, labeller: str) -> None:
        self._batch.ids.take(id_)
        if labeller:
            self._batch.labellers[id_] = (*self._batch.labellers.get(id_, ()), labeller)

    def _index(self, key: int, trace: Trace) -> None:
        exchanges = self._by_content.setdefault(key, {})
        name = trace.id if has_own_id(trace) else trace.id.partition("-")[0]
        if name in exchanges:
            exchanges[name].add(trace)
        else:
            exchanges[name] = Duplicates(trace)

    @cached_property
    def _trace_keys(self) -> KeyLists:
        """The keys of the stored traces, by their content keys."""
        index = KeyLists()
        for key, question, answer in imports.texts(self._db):
            index.add(content_key(question, answer), key)
        return index
