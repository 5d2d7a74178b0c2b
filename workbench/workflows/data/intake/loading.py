"""Files into the store, a chunk at a time, inside one transaction."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Scope
from workbench.core.traces import Trace
from workbench.formats.labels.reading import LabelReader
from workbench.formats.tables.sources import Notes, Source
from workbench.formats.traces.files import Files
from workbench.formats.traces.reading import TraceReader, TraceRow
from workbench.formats.traces.row_ids import METADATA
from workbench.store.db.sql import Db
from workbench.store.db.statistics import refresh_statistics
from workbench.store.labelling import modes
from workbench.workflows.data.intake.backfill import backfill
from workbench.workflows.data.intake.batching import FileBatch
from workbench.workflows.data.intake.blind_ids import with_own_ids
from workbench.workflows.data.intake.categories import survey_categories
from workbench.workflows.data.intake.deduplication import Deduplicator
from workbench.workflows.data.intake.describing import describe
from workbench.workflows.data.intake.joining import Joined, Joiner, times_are_the_labels
from workbench.workflows.data.intake.label_routing import LabelRouter
from workbench.workflows.data.intake.options import Imported, Options
from workbench.workflows.data.intake.rereading import Rereader
from workbench.workflows.data.intake.storing import TraceWriter, records_of, reject_conflicts
from workbench.workflows.data.intake.task_ids import TaskIds
from workbench.workflows.data.intake.verdicts import VerdictMerger
from workbench.workflows.data.listing import only_mode

_CHUNK = 100  # small, so that its rows are freed before the garbage collector walks them again
_LARGE_CHUNK = 1000  # for repeats, labels and verdicts, which take several queries a chunk
_BESIDE_LABELS = "came with labels or verdicts for stored traces"
_REPEATED_ID = "An earlier row has this id and content, so they are one trace (--id none keeps both)"


class Loader:
    def __init__(self, db: Db, files: Files, options: Options, batch: str, author: str) -> None:
        self.result = Imported()
        self.skipped_labels = 0  # skipped rows whose label or verdict was refused, and whose trace was not
        self._db, self._options = db, options
        self._batch = FileBatch(db, batch, is_wanted=bool(options.batch))
        self._deduplicator = Deduplicator(db, self._batch)
        self._rereader = Rereader(db, self._batch, self.result)
        self._task_ids = TaskIds(db, self._batch, batch, files, options)
        self._copies_left: list[tuple[str, str]] = []
        self._merges = 0
        self._verdicts = self._categories = None
        scope = Scope.ANSWER
        self._router = LabelRouter(db, options, self.result)
        # Among several failure modes, a file of labels may name its own.
        has_default = options.names_labels and not options.categories and len(modes.names(db)) < 2
        if options.mode or options.verdict or has_default:
            mode = only_mode(db, options.mode)
            self._options, self.result.mode = replace(options, mode=mode.name), mode.name
            scope = mode.scope
            if options.judge:
                self._verdicts = VerdictMerger(db, options.judge, mode, author, self.result)
        self._writer = TraceWriter(db, self._batch, scope, self.result)
        if options.categories:
            self._categories = survey_categories(files, options, modes.names(db))
            self._categories.settle(self.result.mode, options.empty, has_labels=bool(options.label))

    def load(self, source: Source) -> None:
        reader = self._options.reader(source)
        label_reader = LabelReader(reader, self._options, self._categories)
        describe(self.result, reader, label_reader.columns, self._options)
        if label_reader.columns.has_labels or label_reader.columns.verdict:
            self._load_labelled_rows(reader, label_reader)
        else:
            self._load_traces(reader, label_reader)
        self.result.withheld |= reader.withheld

    def _load_traces(self, reader: TraceReader, label_reader: LabelReader) -> None:
        source = reader.source
        if reader.likely_label_columns and (
            label_reader.columns.is_our_export or ("id" in reader.roles and not reader.has_traces)
        ):
            raise source.error(
                "seems to hold labels or verdicts. Name the column with --label, or with --judge and "
                f"--verdict: {', '.join(reader.likely_label_columns)}. If it holds traces, name --question."
            )
        reader.require_traces()
        self._batch.is_wanted = True
        for chunk in source.chunks(self._load_plain_rows(reader), _LARGE_CHUNK):
            self._load_unresolved_rows(source, chunk)

    def finish(self, notes: Notes) -> None:
        """Do what has to wait until every file is read."""
        if self._verdicts:
            untaken = (pair for pair in self._copies_left if not self._batch.ids.is_taken(pair[0]))
            self._verdicts.share(untaken, notes)
        if self._options.hunted and self.result.labels_known:
            notes.add(
                "The labels that were already known are not labelled as hunted. To mark them, withdraw them "
                "with `workbench withdraw`, and import the file again."
            )
        if self._categories and self._categories.unlisted and not self.result.mode:
            notes.add(
                f"No row lists {', '.join(map(repr, self._categories.unlisted))}, so no label was given for "
                "that. If the traces were checked for it, import the file again with --mode."
            )
        self._batch.save(self.result, self._verdicts)
        if self._verdicts:
            self._verdicts.pass_on_scores()

    def _load_plain_rows(self, reader: TraceReader) -> Iterator[TraceRow]:
        """Store the rows that are plainly new, and yield those that need a closer look."""
        placed = self._task_ids.of_answers(reader.source, self._rereader.other_rows(reader), has_marks=False)
        for chunk in reader.source.chunks(placed, _CHUNK):
            rows = self._deduplicator.store_plain_rows(chunk)
            self.result.known += len(rows.unchanged)
            self._writer.count_new(reader.source, rows.new)
            yield from rows.unresolved

    def _load_unresolved_rows(self, source: Source, chunk: list[TraceRow]) -> None:
        records = self._deduplicator.with_ids(chunk)
        added = self._writer.add(source, records)
        known = records_of(added.known, records)
        given_ids = {trace.id for _, _, trace in chunk}
        for number, _, trace in known:
            if not self._batch.ids.take(trace.id) and trace.id in given_ids:
                source.note(_REPEATED_ID, number)
        backfill(self._db, self._batch.before, source, known)
        reject_conflicts(source, self._writer.conflicts(added, records))

    def _load_labelled_rows(self, reader: TraceReader, label_reader: LabelReader) -> None:
        source = reader.source
        skipped_before = len(source.skipped or ())
        if "id" not in reader.roles:
            reader.require_traces()
        has_content = reader.has_traces and bool(reader.roles.keys() & {"answer", "messages"})
        may_add = has_content and not label_reader.columns.is_our_export
        if may_add and self._batch.before:
            self._batch.is_wanted = True
        rows = label_reader.with_passed_over_as_skips(reader)
        if may_add:
            rows = self._rereader.with_stored_ids(
                reader, rows, label_reader.labeller_in, has_labels=label_reader.columns.has_labels
            )
        else:
            rows = with_own_ids(self._db, rows)
        if not label_reader.columns.is_our_export:
            rows = self._with_task_ids(source, rows, label_reader, may_add=may_add)
        head = source.head(rows, _LARGE_CHUNK)
        joiner = Joiner(
            self._db, self._batch, self._attributes_of_labels(reader, label_reader, head), may_add=may_add
        )
        rows = chain(iter(head), rows)
        del head  # so that its rows are freed once they are stored
        if may_add and label_reader.columns.by_role.keys() <= {"verdict", "critique"}:
            rows = self._load_new_judged_rows(source, label_reader, joiner, rows)
        for chunk in source.chunks(rows, _LARGE_CHUNK):
            for piece in joiner.pieces(chunk):
                self._merge(source, label_reader, joiner, joiner.join(source, label_reader, piece))
            if self._batch.is_wanted:
                self._merge_waiting(source, label_reader, joiner)
        self._merge_waiting(source, label_reader, joiner)
        label_reader.check()
        label_reader.account_for_skipped([bad.content for bad in (source.skipped or [])[skipped_before:]])
        joiner.report(source, expects_new_traces=self._task_ids.has_other_answers)
        if label_reader.columns.has_labels or not joiner.makes_batch:
            self.result.withheld |= dict.fromkeys(sorted(joiner.further_columns), _BESIDE_LABELS)
        if (
            label_reader.columns.has_labels
            and joiner.joined
            and self._options.named.keys() & {"group", "model", "time"}
        ):
            source.notes.add("A file of labels does not change the group, model or time of stored traces.")
        if self._verdicts:
            self._copies_left += joiner.copies_left()

    def _with_task_ids(
        self, source: Source, rows: Iterator[TraceRow], label_reader: LabelReader, *, may_add: bool
    ) -> Iterator[TraceRow]:
        """Unless a batch is named, rows are about stored answers first, and a labeller's never make a run."""
        is_named = bool(self._options.batch)
        if not (may_add and is_named):
            rows = self._task_ids.of_labels(source, rows)
        if may_add and (is_named or not label_reader.columns.has_labels):
            rows = iter(self._task_ids.of_answers(source, rows, has_marks=True))
        return rows

    def _load_new_judged_rows(
        self, source: Source, label_reader: LabelReader, joiner: Joiner, rows: Iterator[TraceRow]
    ) -> Iterator[TraceRow]:
        """Store the plainly new rows with their verdicts, which can conflict with none. Yield the rest."""
        assert self._verdicts is not None
        for chunk in source.chunks(rows, _CHUNK):
            try:
                outcomes = {id(record): label_reader.recorded.outcome(record[1]) for record in chunk}
            except WorkbenchError:  # the joiner finds the bad row; from here on, it keeps the rows in order
                yield from chain(chunk, rows)
                return
            stored = self._deduplicator.store_plain_rows(joiner.without_known_content(chunk))
            joiner.count_new(stored.new)
            self._writer.count_new(source, stored.new)
            new = [
                (record[0], key, outcomes.pop(id(record)))
                for record, key in zip(stored.new, stored.new_keys, strict=True)
            ]
            self._verdicts.add(source, new)
            yield from (record for record in chunk if id(record) in outcomes)

    def _attributes_of_labels(
        self, reader: TraceReader, label_reader: LabelReader, head: list[TraceRow]
    ) -> set[str]:
        """Name the attributes that describe a row's label or verdict, and so never tell traces apart."""
        ignored = {METADATA + reader.column(name).removeprefix(METADATA) for name in self._options.where}
        # A file that is sorted by labeller shows only one at first, so all its rows decide.
        if any(_signed_times(head, label_reader)) and self._are_times_of_labels(reader, label_reader):
            ignored.add("time")
            reader.source.notes.add(
                "Each labeller's row has its own time, so times do not tell traces apart."
            )
        return ignored

    def _are_times_of_labels(self, reader: TraceReader, label_reader: LabelReader) -> bool:
        source = reader.source
        rows = chain.from_iterable(self._options.first_look({source.path: list(source.companions)}))
        return times_are_the_labels(_signed_times(rows, label_reader))

    def _merge_waiting(self, source: Source, label_reader: LabelReader, joiner: Joiner) -> None:
        for joined in joiner.join_waiting(source, label_reader):
            self._merge(source, label_reader, joiner, joined)

    def _merge(self, source: Source, label_reader: LabelReader, joiner: Joiner, joined: Joined) -> None:
        added = self._writer.add(source, joined.records)
        for trace in added.known:
            self._batch.ids.take(trace.id)
        # Only a production file says more about a trace: a labeller's columns could give the label away.
        if joiner.makes_batch and not label_reader.columns.has_labels:
            backfill(self._db, self._batch.before, source, joined.differing)
        conflicts = self._writer.conflicts(added, joined.records)
        refused = {id(conflict.row) for conflict in conflicts}
        labelled = [row for row in joined.labelled if id(row.row) not in refused]
        conflicts += self._router.merge(source, labelled)
        if self._verdicts:
            conflicts += self._verdicts.merge(source, labelled, self._task_ids.shared_with_other_batches)
        self.skipped_labels += len(conflicts) - len(refused)
        reject_conflicts(source, conflicts)
        self._merges += 1
        if self._merges.bit_count() == 1:  # the rows have doubled, and the next merge queries them
            refresh_statistics(self._db)


def _signed_times(rows: Iterable[TraceRow], label_reader: LabelReader) -> Iterator[tuple[Trace, str]]:
    """Yield the rows that have a time and a labeller but no id, each with that labeller."""
    for _, cells, trace in rows:
        labeller = label_reader.labeller_in(cells)
        if labeller and trace.time and not trace.id:
            yield trace, labeller
