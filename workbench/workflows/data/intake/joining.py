"""Joins each row of labels or verdicts to its trace."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from workbench.core.chunks import sized_chunks
from workbench.core.errors import WorkbenchError
from workbench.core.plain import counted
from workbench.core.steps import steps_of
from workbench.core.traces import Trace
from workbench.formats.exports import FOR_THE_READER
from workbench.formats.labels.reading import GivenLabel, LabelReader
from workbench.formats.tables.sources import BadRowError, Source, quoted
from workbench.formats.traces.comparison import describes, is_the_same_exchange, left_out
from workbench.formats.traces.reading import TraceRow
from workbench.formats.traces.row_ids import METADATA
from workbench.store.data import imports, traces
from workbench.store.db.sql import Db, chunks
from workbench.workflows.data.intake.batching import FileBatch
from workbench.workflows.data.intake.content_index import ContentIndex
from workbench.workflows.data.intake.merging import LabelledRow

_NEW_ROWS_SHOWN = 5


@dataclass
class Joined:
    """One chunk of rows."""

    records: list[TraceRow] = field(default_factory=list)  # each with its stored or new trace
    labelled: list[LabelledRow] = field(default_factory=list)
    differing: list[TraceRow] = field(default_factory=list)  # from their stored traces, under those ids


class Joiner:
    """Joins a row to a trace by its id where it has one, and else by its question and answer.

    A row that repeats an earlier one is a new trace if the file makes a batch, and else the same trace.
    It waits until that is known.
    """

    def __init__(self, db: Db, batch: FileBatch, ignored: Collection[str], *, may_add: bool) -> None:
        self._db, self._batch, self._may_add = db, batch, may_add
        self._index = ContentIndex(db, batch, ignored)
        self._by_id: dict[str, Trace] = {}
        self._waiting: list[TraceRow] = []
        self._new_rows: list[str] = []
        self._added = self.joined = 0
        self.further_columns: set[str] = set()  # metadata that rows have, and their stored traces lack

    @property
    def makes_batch(self) -> bool:
        return self._may_add and self._batch.is_wanted

    def pieces(self, chunk: Sequence[TraceRow]) -> Iterator[list[TraceRow]]:
        """Split a chunk where its stored traces are long, which a short row of labels does not show."""
        sizes = imports.sizes(self._db, {given.id for _, _, given in chunk if given.id})
        return sized_chunks(chunk, lambda record: sizes.get(record[2].id, 0), len(chunk))

    def join(
        self, source: Source, label_reader: LabelReader, chunk: Sequence[TraceRow], *, may_wait: bool = True
    ) -> Joined:
        self._by_id = traces.by_id(self._db, {given.id for _, _, given in chunk if given.id})
        self._index.load([given for _, _, given in chunk if not given.id])
        result = Joined()
        for number, row, given in chunk:
            try:
                labels, outcome = label_reader.labels(row, number), label_reader.outcome(row)
                labeller = label_reader.labeller_in(row)
                stored = self._stored(given, labeller)
                if not (stored or given.id) and (self._waiting or not self.makes_batch):
                    stored = self._index.repeated(given, labeller)
                    if stored and may_wait:
                        self._waiting.append((number, row, given))
                        continue
                _check_steps(stored or given, labels)
                trace = stored or self._new(number, given, labeller)
            except BadRowError as error:
                source.reject(number, error, row)
                continue
            except WorkbenchError as error:
                raise source.error(error, number) from None
            exchange = given.id or (given.content_hash, given.group, given.model, given.time)
            result.records.append((number, row, trace))
            result.labelled.append(LabelledRow(number, row, trace.id, exchange, labels, outcome))
            if stored:
                self.joined += 1
            if stored and given[1:] != stored[1:]:  # in more than the id
                result.differing.append((number, row, given._replace(id=stored.id)))
                if given.id or stored.metadata:  # a recurring exchange comes without its metadata
                    self.further_columns |= given.metadata.keys() - stored.metadata.keys()
                if label_reader.columns.is_our_export:
                    self.further_columns -= FOR_THE_READER
                for part in left_out(given, stored)[:1]:
                    source.note(f"What a stored trace says never changes, so it gained no {part}", number)
        return result

    def join_waiting(self, source: Source, label_reader: LabelReader) -> Iterator[Joined]:
        """Join the rows that waited. Call it once the file is known to make a batch, or has ended."""
        waiting, self._waiting = self._waiting, []
        return (self.join(source, label_reader, chunk, may_wait=False) for chunk in chunks(waiting))

    def without_known_content(self, records: list[TraceRow]) -> list[TraceRow]:
        """Leave out the rows that have no id and may be about a stored trace."""
        return [record for record in records if record[2].id or not self._index.has_content_of(record[2])]

    def count_new(self, records: Sequence[TraceRow]) -> None:
        if records:
            self._batch.is_wanted = True
        self._added += len(records)
        for number, _, row in records[: _NEW_ROWS_SHOWN - len(self._new_rows)]:
            self._new_rows.append(f"row {number}, answer {quoted(row.answer)}")

    def copies_left(self) -> Iterator[tuple[str, str]]:
        return self._index.copies_left()

    def report(self, source: Source, *, expects_new_traces: bool) -> None:
        if self._index.contradicted:
            names = " or ".join(sorted(name.removeprefix(METADATA) for name in self._index.contradicted)[:5])
            source.notes.add(
                f"{source.name}: some rows have a stored trace's question and answer but another {names}, so "
                "they are traces of their own. If that column is about the labels or verdicts, remove it."
            )
        if 0 < self._added < self.joined and not expects_new_traces:
            source.notes.add(
                f"{source.name}: most rows joined stored traces, but {self._added:,} matched none and came "
                f"in as {counted(self._added, 'new trace')} ({'; '.join(self._new_rows)})."
            )

    def _stored(self, row: Trace, labeller: str) -> Trace | None:
        if not row.id:
            return self._index.take(row, labeller)
        stored = self._by_id.get(row.id)
        fits = is_the_same_exchange if self._may_add else describes
        return stored if stored and fits(row, stored) else None

    def _new(self, number: int, row: Trace, labeller: str) -> Trace:
        """Make the row a trace of its own. If its id is a stored trace's, storing it shows the conflict."""
        if row.id in self._by_id:
            return row
        if not self._may_add and row.id:
            raise BadRowError(
                f"no trace has the id {quoted(row.id)}. Import the traces first, naming the same ids "
                "with --id, and check that no spreadsheet changed them."
            )
        if not self._may_add:
            raise BadRowError("no trace has this question and answer. Import the traces first.")
        self.count_new([(number, {}, row)])
        if row.id:
            return row
        return self._index.as_new(row, labeller)


def _check_steps(trace: Trace, labels: Sequence[GivenLabel]) -> None:
    marked = max((label.step for label in labels if label.step), default=0)
    if marked and trace.messages and marked > len(steps_of(trace)):
        raise BadRowError(
            f"it marks step {marked}, but its trace has {counted(len(steps_of(trace)), 'step')}."
        )


def times_are_the_labels(rows: Iterable[tuple[Trace, str]]) -> bool:
    """Tell whether times are those of labelling: most exchanges have several labellers and times."""
    times: dict[str, list[str]] = defaultdict(list)
    labellers = defaultdict(set)
    for row, labeller in rows:
        times[row.content_hash].append(row.time)
        labellers[row.content_hash].add(labeller)
    shared = [times[content] for content, names in labellers.items() if len(names) > 1]
    return 2 * sum(len(set(stamps)) == len(stamps) for stamps in shared) > len(times)
