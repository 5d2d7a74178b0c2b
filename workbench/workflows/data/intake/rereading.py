"""Finds the rows that an earlier release stored already, and gives their traces today's reading."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from workbench.core.hashing import text_key, trace_key
from workbench.core.traces import Trace
from workbench.formats.traces.earlier_readings import Rereading, say_the_same
from workbench.formats.traces.reading import TraceReader, TraceRow
from workbench.formats.traces.row_ids import second_id
from workbench.judges.kinds import judge_for, scorer_for
from workbench.store import probes, scores
from workbench.store.data import earlier_traces, imports, traces
from workbench.store.data.earlier_traces import Earlier
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions, outcomes, validations
from workbench.workflows.data.intake.backfill import backfill
from workbench.workflows.data.intake.batching import FileBatch
from workbench.workflows.data.intake.options import Imported

_CHUNK = 100
_MOST_ALIKE = 200  # traces compared with a row for one pair of texts, so that time grows with the rows alone
_REREAD = (
    "An earlier release read the row otherwise. Its trace now has today's reading and keeps its labels, "
    "and judges will judge it again"
)
_KEPT = (
    "An earlier release read the row otherwise. Its trace keeps that reading, since it has more turns, "
    "a marked step or a place in a comparison"
)


class Rereader:
    def __init__(self, db: Db, batch: FileBatch, result: Imported) -> None:
        self._db, self._batch, self._result = db, batch, result
        self._is_needed = earlier_traces.exist(db)
        self._taken: set[tuple[int, str]] = set()  # each trace's key, with the labeller whose row it is
        self._by_texts: dict[int, dict[int, list[int]]] = {}  # traces' keys, by their first and second text

    def other_rows(self, reader: TraceReader) -> Iterable[TraceRow]:
        """Put the rows of earlier traces in the batch, and return the rest of a file with no labels."""
        if not self._is_needed:
            return reader
        return self._other_rows(reader)

    def with_stored_ids(
        self,
        reader: TraceReader,
        rows: Iterator[TraceRow],
        labeller_in: Callable[[dict[str, Any]], str],
        *,
        has_labels: bool,
    ) -> Iterator[TraceRow]:
        """Return rows of labels or verdicts, those of earlier traces as they are now stored."""
        if not self._is_needed:
            return rows
        chunks = reader.source.chunks(rows, _CHUNK)
        return (row for chunk in chunks for row, _ in self._placed(reader, chunk, labeller_in, has_labels))

    def _other_rows(self, reader: TraceReader) -> Iterator[TraceRow]:
        for chunk in reader.source.chunks(reader, _CHUNK):
            placed = self._placed(reader, chunk, lambda row: "", has_labels=False)
            known = [row for row, is_known in placed if is_known]
            self._result.known += len(known)
            backfill(self._db, self._batch.before, reader.source, known)
            yield from (row for row, is_known in placed if not is_known)

    def _placed(
        self,
        reader: TraceReader,
        chunk: Sequence[TraceRow],
        labeller_in: Callable[[dict[str, Any]], str],
        has_labels: bool,
    ) -> list[tuple[TraceRow, bool]]:
        """Return each row, with whether it was found to be an earlier trace that it differs from."""
        rows = [Rereading(cells, trace, reader.roles) for _, cells, trace in chunk]
        placed, changed = [], {}
        for record, row, candidates in zip(chunk, rows, self._candidates(rows), strict=True):
            number, cells, trace = record
            earlier = self._take(row, candidates, labeller_in(cells))
            if earlier is None:
                placed.append(((number, cells, self._clear_of(candidates, trace)), False))
            elif _is_identical(trace, earlier.trace):
                placed.append((record, False))
            else:
                self._batch.ids.take(earlier.trace.id)
                changed[len(placed)] = (number, row, earlier)
                placed.append(((number, cells, row.in_place_of(earlier.trace)), True))
        stored = self._save(reader, list(changed.values()), has_labels)
        for at, (number, _, earlier) in changed.items():
            if earlier.trace.id in stored:
                placed[at] = ((number, chunk[at][1], stored[earlier.trace.id]), True)
        return placed

    def _candidates(self, rows: Sequence[Rereading]) -> list[list[Earlier]]:
        """List the earlier traces that each row could be: by id, and else by its texts."""
        own_keys = [trace_key(row.trace.id or row.trace.content_hash) for row in rows]
        stored = earlier_traces.stored(self._db, own_keys)
        text_keys = list(map(_text_keys, rows))
        self._load_texts(set().union(*text_keys))
        keys_by_row = []
        for row, own_key, texts in zip(rows, own_keys, text_keys, strict=True):
            keys = [own_key, *self._with_texts(texts)]
            if texts and row.is_from_a_tool:  # any of its texts may have been its id
                keys += sorted(map(trace_key, row.texts))
            elif row.trace.group and not row.trace.id:
                keys.append(trace_key(row.trace.group))
            keys_by_row.append(keys)
        found = earlier_traces.by_key(self._db, set().union(*keys_by_row))
        candidates = []
        for own_key, *others in keys_by_row:
            if (
                own_key in stored
            ):  # the row has its trace, so another can only be a repeat that was read again
                others = [key for key in others if key in found and found[key].hash_before]
            candidates.append([found[key] for key in (own_key, *others) if key in found])
        return candidates

    def _load_texts(self, text_keys: set[int]) -> None:
        unknown = [key for key in text_keys if key not in self._by_texts]
        for first, second, key in earlier_traces.with_first_text(self._db, unknown):
            self._by_texts.setdefault(first, defaultdict(list))[second].append(key)

    def _with_texts(self, text_keys: set[int]) -> list[int]:
        by_second = (self._by_texts[first] for first in text_keys if first in self._by_texts)
        alike = (keys[second] for keys in by_second for second in text_keys if second in keys)
        return sorted(key for keys in alike for key in keys[:_MOST_ALIKE])

    def _take(self, row: Rereading, candidates: Sequence[Earlier], labeller: str) -> Earlier | None:
        """Give the row the first trace that it was stored as. Only rows with one id share a trace."""
        for earlier in candidates:
            stored, seat = earlier.trace, (trace_key(earlier.trace.id), labeller)
            if seat in self._taken and row.trace.id != stored.id:
                continue
            if _is_identical(row.trace, stored) or row.was_stored_as(stored, earlier.hash_before):
                self._taken.add(seat)
                return earlier
        return None

    def _clear_of(self, candidates: Sequence[Earlier], row: Trace) -> Trace:
        """A trace that was read again keeps the id made from its earlier words. No other row may get it."""
        for stored, _ in candidates[:1]:
            is_in_the_way = stored.id == row.content_hash != stored.content_hash
            if not row.id and is_in_the_way and not self._batch.ids.is_taken(stored.id):
                return row._replace(id=second_id(row, stored.id))
        return row

    def _save(
        self, reader: TraceReader, changed: Sequence[tuple[int, Rereading, Earlier]], has_labels: bool
    ) -> dict[str, Trace]:
        """Store today's readings where that is safe. Return the traces that their rows must now stand for."""
        ids = [earlier.trace.id for _, _, earlier in changed]
        fixed = earlier_traces.must_keep_their_text(self._db, list(map(trace_key, ids)))
        in_a_split = imports.in_a_split(self._db, ids)
        stored: dict[str, Trace] = {}
        readings = []
        for number, row, (before, hash_before) in changed:
            now = _with_attributes(row.in_place_of(before), before, has_labels, before.id in in_a_split)
            is_new_text = not say_the_same(now, before)
            if before.id in stored or not (is_new_text or row.is_from_a_tool):
                continue
            stored[before.id] = before
            if hash_before is not None or now == before:
                continue
            if is_new_text and (trace_key(before.id) in fixed or row.loses_turns_of(before)):
                reader.source.note(_KEPT, number)
                continue
            stored[before.id] = now
            readings.append((before, now))
            if is_new_text:
                reader.source.note(_REREAD, number)
        self._replace(readings)
        return stored

    def _replace(self, readings: Sequence[tuple[Trace, Trace]]) -> None:
        reworded = [(before, now) for before, now in readings if not say_the_same(before, now)]
        traces.replace_details(self._db, [now for _, now in readings])
        traces.replace_text(self._db, [now for _, now in reworded])
        earlier_traces.mark_as_reread(self._db, reworded)
        self._result.reread += len(reworded)
        if reworded:
            _forget_results(self._db, [trace_key(now.id) for _, now in reworded])


def _is_identical(row: Trace, stored: Trace) -> bool:
    return row[1:] == stored[1:] and stored.id == (row.id or row.content_hash)


def _text_keys(row: Rereading) -> set[int]:
    if row.is_plain or (row.trace.id and not row.is_from_a_tool):  # its id, or its hash, is as it was
        return set()
    return set(map(text_key, row.texts))


def _with_attributes(now: Trace, before: Trace, has_labels: bool, is_in_a_split: bool) -> Trace:
    """A trace keeps the group that placed it in a split, and gains no metadata from a labeller's columns."""
    group, metadata = now.group or before.group, {**before.metadata, **now.metadata}
    return now._replace(
        time=now.time or before.time,
        model=now.model or before.model,
        group=before.group if is_in_a_split else group,
        metadata=before.metadata if has_labels else metadata,
    )


def _forget_results(db: Db, keys: list[int]) -> None:
    """Drop what was judged here on the earlier text. Recorded results were given on the real exchange."""
    for version in judge_versions.every_version(db):
        if judge_for(version.spec).can_run:
            outcomes.forget(db, version, keys)
            probes.forget(db, version, keys)
            validations.mark_if_among_its_traces(db, version, keys)
    for scorer in scores.every_version(db):
        if scorer_for(scorer.spec).can_run:
            scores.forget(db, scorer, keys)
