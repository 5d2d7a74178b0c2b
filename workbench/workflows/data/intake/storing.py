"""Stores the traces of a file's rows, counts the new ones, and refuses those that conflict."""

from collections.abc import Sequence

from workbench.core.labels import Scope
from workbench.core.traces import Trace
from workbench.formats.tables.sources import BadRowError, Source, quoted
from workbench.formats.traces.comparison import differences
from workbench.formats.traces.reading import TraceRow
from workbench.store.data import traces
from workbench.store.data.traces import Added
from workbench.store.db.sql import Db
from workbench.workflows.data.intake.batching import FileBatch
from workbench.workflows.data.intake.merging import Conflict
from workbench.workflows.data.intake.options import Imported

_CONFLICTS_SHOWN = 10
_NO_ANSWER = "There is no final answer, so only a failure mode about the whole conversation can judge it"


class TraceWriter:
    def __init__(self, db: Db, batch: FileBatch, scope: Scope, result: Imported) -> None:
        self._db, self._batch, self._scope, self._result = db, batch, scope, result

    def add(self, source: Source, records: Sequence[TraceRow]) -> Added:
        added = traces.add(self._db, [trace for _, _, trace in records])
        self._result.known += len(added.known)
        # Several labellers' rows may hold one new trace.
        new = {trace.id: (number, row, trace) for number, row, trace in records_of(added.new, records)}
        self.count_new(source, list(new.values()))
        for trace in added.new:
            self._batch.ids.take(trace.id)
        return added

    def count_new(self, source: Source, records: Sequence[TraceRow]) -> None:
        self._result.added += len(records)
        for number, _, trace in records:
            if trace.answer is None and not self._scope.covers(trace):
                self._result.no_answer += 1
                source.note(_NO_ANSWER, number)

    def conflicts(self, added: Added, records: Sequence[TraceRow]) -> list[Conflict]:
        stored = traces.by_id(self._db, [trace.id for trace in added.conflicting])
        advice = (
            "If the column is no unique id, pass --id none, name it with --group, or add a second column, as "
            "in task+trial. If this file is another run of the same tasks, name a new batch for it with "
            "--batch NAME. If it has other tasks, keep its ids apart with --id-prefix TEXT."
        )
        conflicts = []
        for number, row, trace in records_of(added.conflicting, records):
            parts = " and ".join(differences(trace, stored[trace.id]))
            cause = f"the id {quoted(trace.id)} already belongs to a trace that differs in its {parts}."
            conflicts.append(Conflict(number, f"conflict: {cause}", advice, row))
        return conflicts


def reject_conflicts(source: Source, conflicts: list[Conflict]) -> None:
    conflicts.sort(key=lambda conflict: conflict.number)
    if source.skipped is None and conflicts:
        lines = [f"row {conflict.number}: {conflict.cause}" for conflict in conflicts[:_CONFLICTS_SHOWN]]
        if len(conflicts) > len(lines):
            lines.append(f"And at least {len(conflicts) - len(lines):,} more.")
        lines += dict.fromkeys(conflict.advice for conflict in conflicts)
        raise BadRowError(f"{source.name}, " + "\n".join(lines))
    for conflict in conflicts:
        source.reject(conflict.number, f"{conflict.cause} {conflict.advice}", conflict.row)


def records_of(some: Sequence[Trace], records: Sequence[TraceRow]) -> list[TraceRow]:
    """Pick the records that hold these very traces, and not their equals."""
    wanted = set(map(id, some))
    return [(number, row, trace) for number, row, trace in records if id(trace) in wanted]
