"""Files that give each release's answers the same task ids.

The first answer to a task has the task's id, and so does the same answer in any batch. Another answer, in
another batch, is stored under `id_in_batch`. Each row gets the id of the trace that it means.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from workbench.core.hashing import trace_key
from workbench.core.tasks import id_in_batch
from workbench.core.traces import Trace
from workbench.formats.tables.sources import Source, quoted
from workbench.formats.traces.comparison import describes, is_the_same_exchange, loose
from workbench.formats.traces.files import Files
from workbench.formats.traces.key_set import KeySet
from workbench.formats.traces.reading import TraceRow
from workbench.store.data import batches, reruns, traces
from workbench.store.db.sql import Db, chunks
from workbench.workflows.data.intake.batching import FileBatch
from workbench.workflows.data.intake.options import Options

_CHUNK = 100
_FEWEST_KNOWN_TASKS = 10  # among its first rows, for a file with no batch named to be taken for a rerun


class TaskIds:
    def __init__(self, db: Db, batch: FileBatch, name: str, files: Files, options: Options) -> None:
        self._db, self._batch, self._name, self._is_named = db, batch, name, bool(options.batch)
        self._files, self._options = files, options
        self._has_other_batches = any(other.name != name for other in batches.listed(db))
        self._shared = KeySet()  # the tasks that this import answers as another batch did
        self._renamed = KeySet()  # and those that it answers otherwise
        self._is_rerun = self._is_named

    @property
    def has_other_answers(self) -> bool:
        return bool(self._renamed)

    def of_answers(self, source: Source, rows: Iterable[TraceRow], *, has_marks: bool) -> Iterable[TraceRow]:
        """Place rows that may be new traces. Those with labels or verdicts may leave parts of a trace out."""
        if not (self._has_other_batches or self._batch.before):
            return rows
        chunks = source.chunks(rows, _CHUNK)
        return (row for chunk in chunks for row in self._placed(source, chunk, has_marks))

    def of_labels(self, source: Source, rows: Iterator[TraceRow]) -> Iterator[TraceRow]:
        """Place rows that are about stored traces. One that could mean several answers is refused."""
        if not reruns.exist(self._db):
            return rows
        return (row for chunk in source.chunks(rows, _CHUNK) for row in self._joined(source, chunk))

    def shared_with_other_batches(self, ids: Sequence[str]) -> set[str]:
        """Pick the answers that this import repeats from another batch, if it is a run of its own."""
        if not (self._is_named or self.has_other_answers):
            return set()
        return reruns.in_another_batch(self._db, self._batch.before, ids)

    def _placed(self, source: Source, chunk: Sequence[TraceRow], has_marks: bool) -> list[TraceRow]:
        ids = {row.id for _, _, row in chunk if row.id}
        here = self._stored_here(ids)
        known = reruns.stored(self._db, ids - here)
        if not (here or known):
            return list(chunk)
        first = traces.by_id(self._db, known - reruns.inside(self._db, self._batch.before, known))
        asked_again = sum(row.id in first and _asks_the_same(row, first[row.id]) for _, _, row in chunk)
        if asked_again + len(here) >= max(_FEWEST_KNOWN_TASKS, len(chunk) / 2):
            self._is_rerun = True
        placed, task_ids = [], {}
        for number, cells, row in chunk:
            is_same_task = row.id in first and _asks_much_the_same(row, first[row.id])
            is_new = is_same_task and self._is_another_answer(row, first[row.id], has_marks)
            if is_new or row.id in here or trace_key(row.id) in self._renamed:
                id_ = id_in_batch(row.id, self._name)
                task_ids[id_] = row.id
                source.note(f"Another batch has this id, so the trace's id ends in '@{self._name}'", number)
                placed.append((number, cells, row._replace(id=id_)))
            else:
                placed.append((number, cells, row))
        reruns.add(self._db, task_ids)
        return placed

    def _stored_here(self, task_ids: set[str]) -> set[str]:
        """Pick the tasks that an earlier import into this batch answered in its own way."""
        if self._batch.before is None:
            return set()
        task_of = {id_in_batch(task, self._name): task for task in task_ids}
        return {task_of[id_] for id_ in reruns.among(self._db, task_of)}

    def _is_another_answer(self, row: Trace, first: Trace, has_marks: bool) -> bool:
        """Decide it once for each task, so that a second answer in one batch is still a conflict."""
        key = trace_key(row.id)
        if not self._is_rerun or key in self._shared or self._batch.ids.is_taken(row.id):
            return False
        is_same = is_the_same_exchange(row, first) if has_marks else row.content_hash == first.content_hash
        if is_same:
            self._shared.add(key)
        else:
            self._renamed.add(key)
        return not is_same

    def _joined(self, source: Source, chunk: Sequence[TraceRow]) -> Iterator[TraceRow]:
        ids = {row.id for _, _, row in chunk if row.id}
        later = reruns.of_tasks(self._db, ids)
        meant = self._answers_meant(ids)
        for number, cells, row in chunk:
            fitting = [row.id]
            if self._is_named and row.id in meant:
                fitting = [meant[row.id]]
            elif row.id in later:
                answers = traces.by_id(self._db, [row.id, *later[row.id]])
                fitting = [id_ for id_, answer in answers.items() if describes(row, answer)] or fitting
            if meant.get(row.id) in fitting:
                fitting = [meant[row.id]]
            if len(fitting) == 1:
                yield number, cells, row._replace(id=fitting[0])
            else:
                cause = f"several batches answer the task {quoted(row.id)}. Name the one with --batch NAME."
                source.reject(number, cause, cells)

    def _answers_meant(self, ids: set[str]) -> dict[str, str]:
        """Say which trace each id stands for, where the other ids, the batch's name or an audit tells."""
        if self._has_stored_ids:
            if self._stored_here(ids):  # the batch must not gain another batch's answers to its tasks
                self._batch.is_wanted = False
            return {id_: id_ for id_ in ids}
        if self._is_named:
            first = {id_: id_ for id_ in reruns.inside(self._db, self._batch.before, ids)}
            return first | {task: id_in_batch(task, self._name) for task in self._stored_here(ids)}
        return {id_: id_ for id_ in reruns.drawn_for_audit(self._db, ids)}

    @cached_property
    def _has_stored_ids(self) -> bool:
        """Whether any row names a rerun by its own id. If so, each id is a trace's, and not a task's."""
        for reader in self._options.first_look(self._files):
            ids = (row.id for _, _, row in reader if "@" in row.id)
            if any(reruns.among(self._db, some) for some in chunks(ids)):
                return True
        return False


def _asks_the_same(row: Trace, stored: Trace) -> bool:
    return loose(row.question) == loose(stored.question)


def _asks_much_the_same(row: Trace, stored: Trace) -> bool:
    """A release may reword a task or wrap it in a prompt. Ids that only number the rows share far less."""
    if _asks_the_same(row, stored):
        return True
    words, stored_words = (set(re.findall(r"\w+", trace.question.casefold())) for trace in (row, stored))
    return len(words & stored_words) > min(len(words), len(stored_words)) / 2
