"""Finds the stored trace that each row of labels or verdicts is about."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from workbench.core.traces import Trace
from workbench.formats.matching import content_key, describes
from workbench.formats.sources import BadRowError, shown
from workbench.store import imports, traces
from workbench.store.sql import Db


class Joiner:
    """By id where the row has one, else by its question and answer."""

    def __init__(self, db: Db, *, may_add: bool) -> None:
        self._db, self._may_add = db, may_add
        self._stored: dict[str, Trace] = {}

    def load(self, rows: Sequence[Trace]) -> None:
        """Fetch what these rows could be about, before each is passed to `join`."""
        self._stored = traces.by_id(self._db, {row.id for row in rows})
        unmatched = (row for row in rows if row.id not in self._stored)
        self._stored |= traces.by_id(self._db, {id_ for row in unmatched for id_ in self._alike(row)})

    def join(self, row: Trace) -> Trace:
        """The stored trace, or the row's own if it is new or in conflict."""
        if stored := self._stored.get(row.id):
            return stored if describes(row, stored) else row
        found = [self._stored[id_] for id_ in self._alike(row) if describes(row, self._stored[id_])]
        exact = [trace for trace in found if trace[1:3] == row[1:3]] or found
        if len(exact) > 1:
            ids = " and ".join(shown(trace.id) for trace in exact[:2])
            raise BadRowError(f"several traces have this question and answer, such as {ids}. Add its id.")
        if not exact and not self._may_add:
            raise BadRowError(
                f"no trace has the id {shown(row.id)}. Import the traces first, and check that no "
                "spreadsheet changed the id."
            )
        return exact[0] if exact else row

    def _alike(self, row: Trace) -> list[str]:
        has_own_id = row.id != row.content_hash
        return [] if has_own_id else self._ids_by_content.get(content_key(row.question, row.answer), [])

    @cached_property
    def _ids_by_content(self) -> dict[int, list[str]]:
        index = defaultdict(list)
        for id_, question, answer in imports.texts(self._db):
            index[content_key(question, answer)].append(id_)
        return index
