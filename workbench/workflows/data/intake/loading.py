"""Files into the store, a chunk at a time, inside one transaction."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from workbench.core.traces import Trace
from workbench.formats.label_columns import Marks
from workbench.formats.matching import differences
from workbench.formats.tables.sources import BadRowError, Notes, Source, shown
from workbench.formats.traces.columns import find_column
from workbench.formats.traces.reading import Reading, Record
from workbench.formats.traces.row_ids import METADATA
from workbench.store.data import traces
from workbench.store.data.traces import Added
from workbench.store.db.sql import Db, chunks
from workbench.workflows.data.intake.batching import FileBatch
from workbench.workflows.data.intake.filling import fill_in
from workbench.workflows.data.intake.joining import Joined, Joiner, times_are_the_labels
from workbench.workflows.data.intake.merging import (
    Conflict,
    LabelMerger,
    merge_verdicts,
    share_verdicts,
    verdict_holder,
)
from workbench.workflows.data.intake.options import Imported, Options
from workbench.workflows.data.intake.placing import Placer
from workbench.workflows.data.listing import only_mode

_CONFLICTS_SHOWN = 10
_CHUNK = 100  # small, so that its rows are freed before the garbage collector walks them again
_LARGE_CHUNK = 1000  # for repeats, labels and verdicts, which take several queries a chunk
_REPEATED_ID = "An earlier row has this id and content, so they are one trace (--id none keeps both)"


class Loader:
    def __init__(self, db: Db, options: Options, batch: str, author: str) -> None:
        self.result = Imported()
        self.skipped_marks = 0  # skipped rows whose label or verdict was refused, and whose trace was not
        self._db, self._options = db, options
        self._batch = FileBatch(db, batch, is_wanted=bool(options.batch))
        self._placer = Placer(db, self._batch)
        self._copies_left: list[tuple[str, str]] = []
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
        self._batch.is_wanted = True
        for chunk in chunks(self._load_plain_rows(reading), _LARGE_CHUNK):
            self._load_unsettled_rows(source, chunk)

    def finish(self, notes: Notes) -> None:
        """What has to wait until every file is read."""
        if self._version:
            untaken = (pair for pair in self._copies_left if not self._batch.ids.is_taken(pair[0]))
            share_verdicts(self._db, self._version, untaken, notes, self.result)
        if self._options.hunted and self.result.labels_known:
            notes.add(
                "The labels that were already known are not marked as hunted. To mark them, withdraw them "
                "with `workbench withdraw`, and import the file again."
            )
        self._batch.save(self.result)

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

    def _load_plain_rows(self, reading: Reading) -> Iterator[Record]:
        """Yields the rows that need a closer look."""
        for chunk in chunks(reading, _CHUNK):
            rows = self._placer.store_plain_rows(chunk)
            self.result.known += len(rows.unchanged)
            self._count_new(reading.source, rows.new)
            yield from rows.unsettled

    def _load_unsettled_rows(self, source: Source, chunk: list[Record]) -> None:
        records = self._placer.with_ids(chunk)
        added = self._add_traces(source, records)
        known = _records_of(added.known, records)
        own_ids = {trace.id for _, _, trace in chunk}
        for number, _, trace in known:
            if not self._batch.ids.take(trace.id) and trace.id in own_ids:
                source.note(_REPEATED_ID, number)
        fill_in(self._db, self._batch.before, source, known)
        self._settle(source, self._conflicts(added, records))

    def _load_marked(self, reading: Reading, marks: Marks) -> None:
        source = reading.source
        if "id" not in reading.roles:
            reading.require_traces()
        has_content = reading.has_traces and bool(reading.roles.keys() & {"answer", "messages"})
        may_add = has_content and not marks.is_our_export
        if may_add and self._batch.before:
            self._batch.is_wanted = True
        rows = iter(reading)
        head = list(islice(rows, _LARGE_CHUNK))
        joiner = Joiner(self._db, self._batch, self._about_the_marks(reading, marks, head), may_add=may_add)
        for chunk in chunks(chain(head, rows), _LARGE_CHUNK):
            self._merge(source, marks, joiner, joiner.join(source, marks, chunk))
            if self._batch.is_wanted:
                self._merge_waiting(source, marks, joiner)
        self._merge_waiting(source, marks, joiner)
        marks.check()
        joiner.report(source)
        if marks.label and joiner.joined and self._options.named.keys() & {"group", "model", "time"}:
            source.notes.add("A file of labels does not change the group, model or time of stored traces.")
        if self._version:
            self._copies_left += joiner.copies_left()

    def _about_the_marks(self, reading: Reading, marks: Marks, head: list[Record]) -> set[str]:
        """The circumstances that describe a row's label or verdict, and so never tell traces apart."""
        ignored = {METADATA + reading.column(name).removeprefix(METADATA) for name in self._options.where}
        if times_are_the_labels([(trace, marks.labeller_in(row)) for _, row, trace in head]):
            ignored.add("time")
            reading.source.notes.add(
                "Each labeller's row has its own time, so times do not tell traces apart."
            )
        return ignored

    def _merge_waiting(self, source: Source, marks: Marks, joiner: Joiner) -> None:
        for joined in joiner.join_waiting(source, marks):
            self._merge(source, marks, joiner, joined)

    def _merge(self, source: Source, marks: Marks, joiner: Joiner, joined: Joined) -> None:
        added = self._add_traces(source, joined.records)
        for trace in added.known:
            self._batch.ids.take(trace.id)
        # Only a production file says more about a trace: a labeller's columns could give the label away.
        if joiner.makes_batch and not marks.label:
            fill_in(self._db, self._batch.before, source, joined.differing)
        conflicts = self._conflicts(added, joined.records)
        refused = {id(conflict.row) for conflict in conflicts}
        marked = [each for each in joined.marked if id(each.row) not in refused]
        if self._labels:
            conflicts += self._labels.merge(source, marked)
        if self._version:
            conflicts += merge_verdicts(self._db, self._version, source, marked, self.result)
        self.skipped_marks += len(conflicts) - len(refused)
        self._settle(source, conflicts)

    def _add_traces(self, source: Source, records: Sequence[Record]) -> Added:
        added = traces.add(self._db, [trace for _, _, trace in records])
        self.result.known += len(added.known)
        self._count_new(source, _records_of(added.new, records))
        for trace in added.new:
            self._batch.ids.take(trace.id)
        return added

    def _count_new(self, source: Source, records: Sequence[Record]) -> None:
        self.result.added += len(records)
        for number, _, trace in records:
            if trace.answer is None:
                self.result.no_answer += 1
                source.note("There is no final answer, so the trace is kept but cannot be judged", number)

    def _conflicts(self, added: Added, records: Sequence[Record]) -> list[Conflict]:
        stored = traces.by_id(self._db, [trace.id for trace in added.conflicting])
        cause = "conflict: the id {} already belongs to a trace that differs in its {}."
        advice = "If the column is no unique id, pass --id none, or name it with --group."
        return [
            Conflict(n, cause.format(shown(t.id), " and ".join(differences(t, stored[t.id]))), advice, row)
            for n, row, t in _records_of(added.conflicting, records)
        ]

    def _settle(self, source: Source, conflicts: list[Conflict]) -> None:
        conflicts.sort(key=lambda conflict: conflict.number)
        if source.skipped is None and conflicts:
            lines = [f"row {each.number}: {each.cause}" for each in conflicts[:_CONFLICTS_SHOWN]]
            lines += [f"And at least {len(conflicts) - len(lines):,} more."] * (len(conflicts) > len(lines))
            lines += dict.fromkeys(each.advice for each in conflicts)
            raise BadRowError(f"{source.name}, " + "\n".join(lines))
        for each in conflicts:
            source.reject(each.number, f"{each.cause} {each.advice}", each.row)


def _records_of(some: Sequence[Trace], records: Sequence[Record]) -> list[Record]:
    """The records that hold these very traces, and not their equals."""
    wanted = set(map(id, some))
    return [record for record in records if id(record[2]) in wanted] if wanted else []
