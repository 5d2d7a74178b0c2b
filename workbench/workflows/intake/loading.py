"""Files into the store, a chunk at a time, inside one transaction."""

from collections.abc import Sequence
from dataclasses import replace

from workbench.core.errors import WorkbenchError
from workbench.core.plain import counted
from workbench.formats.columns import find_column
from workbench.formats.marks import Marks
from workbench.formats.matching import differences, left_out
from workbench.formats.reading import Reading, Record
from workbench.formats.sources import BadRowError, Source, shown
from workbench.store import batches, traces
from workbench.store.sql import Db, chunks
from workbench.workflows.intake.joining import Joiner
from workbench.workflows.intake.merging import Conflict, LabelMerger, Marked, merge_verdicts, verdict_holder
from workbench.workflows.intake.options import Imported, Options
from workbench.workflows.listing import only_mode

_CONFLICTS_SHOWN = 10
_CHUNK = 100  # small, so that its rows are freed before the garbage collector walks them again
_MARKED_CHUNK = 1000  # larger, since labels and verdicts take several queries a chunk
_JOINING_AT_ONCE = 100_000


class Loader:
    def __init__(self, db: Db, options: Options, batch: str, author: str) -> None:
        self.result = Imported()
        self._db, self._options, self._batch = db, options, batch
        self._new_keys: list[int] = []  # of stored traces that have yet to join the batch
        self._known_ids: list[str] = []
        self._labels = self._version = None
        if options.mode or options.label or options.verdict:
            mode = only_mode(db, options.mode)
            self._options, self.result.mode = replace(options, mode=mode.name), mode.name
            self._labels = LabelMerger(db, mode, options.relabel, self.result)
            self._version = verdict_holder(db, options.judge, mode, author) if options.judge else None

    def load(self, source: Source) -> None:
        reading = self._options.reading(source)
        marks = Marks(reading, self._options)
        self._describe(reading, marks)
        if marks.label or marks.verdict:
            self._load_marked(reading, marks)
            return
        if reading.label_columns and (
            marks.is_our_export or ("id" in reading.roles and not reading.has_traces)
        ):
            raise source.error(
                "seems to hold labels or verdicts. Name the column with --label, or with --judge and "
                f"--verdict: {', '.join(reading.label_columns)}. If it holds traces, name --question."
            )
        reading.require_traces()
        for chunk in chunks(reading, _CHUNK):
            self._settle(source, self._add_traces(source, chunk))
        self._join_batch()

    def _describe(self, reading: Reading, marks: Marks) -> None:
        result, notes = self.result, reading.source.notes
        result.format, result.columns = reading.format, result.columns | reading.roles | marks.columns
        unread = [name for name in reading.label_columns if name not in marks.columns.values()]
        result.label_columns = list(dict.fromkeys(result.label_columns + unread))
        if unread and not (marks.label or marks.verdict):
            notes.add(
                f"These columns look like labels or verdicts, and were not imported: {', '.join(unread)}. "
                "Name people's labels with --label, and a machine's with --judge and --verdict."
            )
        elif marks.label and not self._options.label:
            notes.add(f"The file says that people gave {marks.label!r}, so it was read as the labels.")
        elif marks.label and (namesake := find_column(result.mode or "", unread)):
            notes.add(
                f"The labels were read from {marks.label!r}, though {namesake!r} is named like the failure "
                "mode. If that is wrong, withdraw them: under Backup and privacy, or with "
                "`workbench withdraw`."
            )

    def _load_marked(self, reading: Reading, marks: Marks) -> None:
        source = reading.source
        if "id" not in reading.roles:
            reading.require_traces()
        has_content = reading.has_traces and bool(reading.roles.keys() & {"answer", "messages"})
        joiner = Joiner(self._db, may_add=has_content and not marks.is_our_export)
        new_rows: list[str] = []
        added_before, joined = self.result.added, 0
        for chunk in chunks(reading, _MARKED_CHUNK):
            joiner.load([trace for _, _, trace in chunk])
            records, marked = [], []
            for number, row, own in chunk:
                try:
                    trace = joiner.join(own)
                    marked.append(Marked(number, row, trace.id, marks.labels(row), marks.outcome(row)))
                except BadRowError as error:
                    source.reject(number, error, row)
                    continue
                except WorkbenchError as error:
                    raise WorkbenchError(f"{source.name}, row {number}: {error}") from None
                records.append((number, row, trace))
                joined += trace is not own
                if trace is not own and (parts := left_out(own, trace)):
                    source.note(f"A stored trace never changes, so it gained no {parts[0]}", number)
                if trace is own and len(new_rows) < 5:
                    new_rows.append(f"row {number}, answer {shown(trace.answer)}")
            conflicts = self._add_traces(source, records)
            self._join_batch()  # before their verdicts are counted
            refused = {id(conflict.row) for conflict in conflicts}
            marked = [each for each in marked if id(each.row) not in refused]
            if self._labels:
                conflicts += self._labels.merge(source, marked)
            if self._version:
                conflicts += merge_verdicts(self._db, self._version, source, marked, self.result)
            self._settle(source, conflicts)
        marks.check()
        if 0 < (added := self.result.added - added_before) < joined:
            source.notes.add(
                f"{source.name}: most rows joined stored traces, but {added:,} matched none and came in as "
                f"{counted(added, 'new trace')} ({'; '.join(new_rows)})."
            )

    def _add_traces(self, source: Source, records: Sequence[Record]) -> list[Conflict]:
        result, added = self.result, traces.add(self._db, [trace for _, _, trace in records])
        result.added += len(added.new)
        result.known += len(added.known)
        self._new_keys += added.new_keys
        if self._options.batch:
            self._known_ids += [trace.id for trace in added.known]
        if len(self._new_keys) + len(self._known_ids) >= _JOINING_AT_ONCE:
            self._join_batch()
        if unanswered := {id(trace) for trace in added.new if trace.answer is None}:
            result.no_answer += len(unanswered)
            for number in (number for number, _, trace in records if id(trace) in unanswered):
                source.note("There is no final answer, so the trace is kept but cannot be judged", number)
        if not (refused := set(map(id, added.conflicting))):
            return []
        stored = traces.by_id(self._db, [trace.id for trace in added.conflicting])
        cause = "conflict: the id {} already belongs to a trace that differs in its {}."
        advice = "If the column is no unique id, pass --id none, or name it with --group."
        return [
            Conflict(n, cause.format(shown(t.id), " and ".join(differences(t, stored[t.id]))), advice, row)
            for n, row, t in records
            if id(t) in refused
        ]

    def _join_batch(self) -> None:
        if self._new_keys or self._known_ids:
            batch = batches.ensure(self._db, self._batch)
            batches.enrol(self._db, batch, self._new_keys)
            batches.join(self._db, batch, (), self._known_ids)
            self._new_keys, self._known_ids, self.result.batch = [], [], batch.name

    def _settle(self, source: Source, conflicts: list[Conflict]) -> None:
        conflicts.sort(key=lambda conflict: conflict.number)
        if source.skipped is None and conflicts:
            lines = [f"row {each.number}: {each.cause}" for each in conflicts[:_CONFLICTS_SHOWN]]
            lines += [f"And at least {len(conflicts) - len(lines):,} more."] * (len(conflicts) > len(lines))
            lines += dict.fromkeys(each.advice for each in conflicts)
            raise BadRowError(f"{source.name}, " + "\n".join(lines))
        for each in conflicts:
            source.reject(each.number, f"{each.cause} {each.advice}", each.row)
