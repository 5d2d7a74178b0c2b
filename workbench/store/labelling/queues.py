"""What is left to label. Each queue is a query for (trace key, the queue to record), best first."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Exists, Select, and_, exists, func, literal, or_, select, true

from workbench.core.hashing import ids_by_key, trace_key
from workbench.core.labels import Choice, Mode, Part, Queue
from workbench.core.traces import Trace
from workbench.store.data.batches import Batch, members
from workbench.store.data.traces import TRACE_COLUMNS, as_trace, traces
from workbench.store.db.sql import Db
from workbench.store.labelling.labels import current_finals, finals, labels, requests
from workbench.store.labelling.sightings import seen_by, sightings
from workbench.store.labelling.splits import outside_test, splits

Query = Select[*tuple[Any, ...]]
Key = ColumnElement[int]
# Every open screen asks for these queries after each label, and building one costs more than running it.
built_once = lru_cache(maxsize=256)

_VOTES = (Choice.PASS, Choice.FAIL)
_ON_SCREEN = [queue for queue in Queue if queue not in (Queue.IMPORT, Queue.HUNTED, Queue.ADJUDICATION)]
_entry, _later = labels.alias("entry"), labels.alias("later")
_any_final, _old_final = finals.alias("any_final"), finals.alias("old_final")


def first(db: Db, queue: Query, count: int, taken: Collection[str] = ()) -> list[tuple[Trace, Queue]]:
    """Return the head of a queue, without the traces whose ids are taken."""
    if not count:
        return []
    free = queue.where(queue.selected_columns[0].not_in([trace_key(id_) for id_ in taken]))
    head: dict[int, str] = dict(db.execute(free.limit(count)).all())
    if not head:
        return []
    rows = db.execute(select(*TRACE_COLUMNS, traces.c.key).where(traces.c.key.in_(head)))
    by_key = {row.key: as_trace(row) for row in rows}
    return [(by_key[key], Queue(name)) for key, name in head.items() if key in by_key]


def length(db: Db, queue: Query) -> int:
    return db.scalar(select(func.count()).select_from(queue.order_by(None).subquery())) or 0


def holds(db: Db, queue: Query, trace_ids: Iterable[str]) -> dict[str, Queue]:
    """Return those of the ids that are in the queue, each with the queue to record."""
    id_of = ids_by_key(trace_ids)
    rows = db.execute(queue.where(queue.selected_columns[0].in_(id_of)))
    return {id_of[key]: Queue(name) for key, name in rows}


@built_once
def fresh(mode: Mode, labeller: str, batch: Batch | None, *also: Mode) -> Query:
    """Select the traces that never had a label and that this labeller has not skipped, in no order.

    With `also`, it is enough that a trace is fresh for one of the modes.
    """
    key, scope = traces.c.key, []
    if batch:
        key, scope = members.c.trace_key, [members.c.batch_id == batch.id]
    query = select(key, literal(Queue.RANDOM.value))
    is_fresh = (never_labelled(one, key) & untouched(one, labeller, key) for one in (mode, *also))
    return query.where(*scope, or_(*is_fresh))


@built_once
def at_random(mode: Mode, labeller: str, batch: Batch | None, *also: Mode) -> tuple[Query, Query]:
    """Go once round the key order. Each labeller starts elsewhere, so separate servers seldom collide."""
    queue = fresh(mode, labeller, batch, *also)
    key, start = queue.selected_columns[0], trace_key(f"{mode.id} {labeller}")
    return queue.where(key >= start).order_by(key), queue.where(key < start).order_by(key)


@built_once
def overlap(mode: Mode, labeller: str, batch: Batch | None) -> Query:
    """Select the mode's share of what others have labelled here, until each has its number of votes."""
    key = finals.c.trace_key
    wanting = _wanting_votes(mode, labels.c.labeller != labeller)
    return wanting.where(in_batch(batch, key), _is_new_to(mode, labeller, key)).order_by(key)


def overlap_for_others(mode: Mode, labeller: str) -> Query:
    """Select the overlap that this labeller has labelled or skipped, and that lacks votes."""
    return _wanting_votes(mode, labels.c.labeller == labeller)


def _wanting_votes(mode: Mode, whose: ColumnElement[bool]) -> Query:
    key = finals.c.trace_key
    served = select(labels.c.trace_key).where(
        labels.c.mode_id == mode.id, labels.c.queue.in_(_ON_SCREEN), whose
    )
    return select(key, literal(Queue.RANDOM.value)).where(key.in_(served), _lacks_votes(mode))


def _lacks_votes(mode: Mode) -> ColumnElement[bool]:
    """The final label is in the mode's overlap, and has too few votes."""
    return and_(
        current_finals(mode),
        func.abs(finals.c.trace_key % 10_000) < round(mode.overlap * 10_000),  # low digits ignore key order
        finals.c.passes + finals.c.fails < mode.labellers_per_overlap,
        ~finals.c.adjudicated,
    )


@built_once
def to_label_blind(mode: Mode, labeller: str, batch: Batch | None) -> Query:
    """Select the traces whose label was not given blind, and that are in test or may yet get there."""
    key = finals.c.trace_key
    for_tuning = exists().where(
        splits.c.mode_id == mode.id, splits.c.trace_key == key, splits.c.part != Part.TEST
    )
    return (
        select(key, literal(Queue.RANDOM.value))
        .where(current_finals(mode), ~finals.c.blind, ~for_tuning)
        .where(in_batch(batch, key), _is_new_to(mode, labeller, key))
        .order_by(key)
    )


@built_once
def to_relabel(mode: Mode, labeller: str | None = None) -> Query:
    """Select the traces with labels under earlier meanings only, less any that this labeller skipped."""
    key = _old_final.c.trace_key
    earlier = (_old_final.c.mode_id == mode.id) & (_old_final.c.meaning < mode.criteria.meaning)
    query = select(key, literal(Queue.RELABEL.value)).where(earlier, ~has_label(mode, key))
    if labeller:
        query = query.where(untouched(mode, labeller, key))
    return query.group_by(key).order_by(key)


@built_once
def requested(mode: Mode, labeller: str, queue: Queue) -> Query:
    key = requests.c.trace_key
    if queue is Queue.SECOND_LOOK:
        since = (
            _entry.c.mode_id == mode.id,
            _entry.c.trace_key == key,
            _entry.c.id > requests.c.after_label,
            _entry.c.queue == queue,
            ~_undone(),
        )
        waiting = ~exists().where(*since, or_(_entry.c.choice.in_(_VOTES), _is_skip_by(labeller)))
    elif queue is Queue.AUDIT:
        waiting = ~has_blind_label(mode, key) & _is_new_to(mode, labeller, key)
    else:
        waiting = ~has_label(mode, key) & untouched(mode, labeller, key)
    query = select(key, requests.c.queue).where(requests.c.mode_id == mode.id, requests.c.queue == queue)
    if queue is not Queue.AUDIT:
        waiting &= outside_test(mode, key)
    return query.where(waiting).order_by(requests.c.position)


@built_once
def left_to_others(mode: Mode, labeller: str) -> Query:
    """Select the audit draws that this labeller is not offered, having seen a verdict or a label on them."""
    key = requests.c.trace_key
    drawn = select(key, requests.c.queue).where(
        requests.c.mode_id == mode.id, requests.c.queue == Queue.AUDIT
    )
    return drawn.where(seen_by(mode, labeller, key), ~has_blind_label(mode, key))


@built_once
def skipped(mode: Mode, labeller: str) -> Query:
    """Select the labeller's skips, each with its first queue, for as long as their label is wanted."""
    key = _entry.c.trace_key
    is_overlap = exists().where(finals.c.trace_key == key, _lacks_votes(mode))
    can_add_to_it = (is_overlap | ~has_blind_label(mode, key)) & ~seen_by(mode, labeller, key)
    wanted = or_(_entry.c.queue == Queue.SECOND_LOOK, ~has_label(mode, key), can_add_to_it)
    return (
        select(key, _entry.c.queue)
        .where(_entry.c.mode_id == mode.id, _is_skip_by(labeller), _entry.c.queue != Queue.ADJUDICATION)
        .where(_entry.c.criteria_version >= mode.criteria.meaning, ~exists().where(*_followed()), wanted)
        .order_by(_entry.c.id)
    )


def is_skipped(mode: Mode, key: Key) -> ColumnElement[bool]:
    """Someone skipped the trace under the present meaning, and nobody has labelled it."""
    return ~has_label(mode, key) & exists().where(
        _entry.c.mode_id == mode.id,
        _entry.c.trace_key == key,
        _entry.c.choice == Choice.SKIP,
        _entry.c.criteria_version >= mode.criteria.meaning,
        ~_undone(),
    )


def is_passed_over(mode: Mode, key: Key) -> ColumnElement[bool]:
    """An audit's draw has no blind label, and it was skipped or someone who labels could not give it one."""
    is_auditor = exists().where(
        _later.c.mode_id == mode.id, _later.c.queue == Queue.AUDIT, _later.c.labeller == sightings.c.viewer
    )
    seen = exists().where(sightings.c.mode_id == mode.id, sightings.c.trace_key == key, is_auditor)
    return is_skipped(mode, key) | (~has_blind_label(mode, key) & (has_label(mode, key) | seen))


@built_once
def conflicts(mode: Mode) -> Query:
    """Select the split votes that have no ruling, and the rulings that a second look has contradicted.

    Ties come first, and an audit's ties before the rest, because the audit waits for them.
    Of the test split only ties are here: the votes on any other would give its label away.
    """
    key = finals.c.trace_key
    ruled_since = exists().where(
        _later.c.mode_id == mode.id,
        _later.c.trace_key == _entry.c.trace_key,
        _later.c.id > _entry.c.id,
        _later.c.queue == Queue.ADJUDICATION,
        _later.c.choice.in_(_VOTES),
    )
    contradicted = exists().where(
        _entry.c.mode_id == mode.id,
        _entry.c.trace_key == key,
        _entry.c.queue == Queue.SECOND_LOOK,
        _entry.c.choice.in_(_VOTES),
        _entry.c.choice != finals.c.verdict,
        ~_undone(),
        ~ruled_since,
    )
    in_audit = exists().where(
        requests.c.mode_id == mode.id, requests.c.queue == Queue.AUDIT, requests.c.trace_key == key
    )
    split_vote = (finals.c.passes > 0) & (finals.c.fails > 0) & ~finals.c.adjudicated
    return (
        select(key, literal(Queue.ADJUDICATION.value))
        .where(current_finals(mode), or_(split_vote, finals.c.adjudicated & contradicted))
        .where(or_(finals.c.verdict.is_(None), outside_test(mode, key)))
        .order_by(finals.c.verdict.is_not(None), ~in_audit, key)
    )


def has_label(mode: Mode, key: Key) -> ColumnElement[bool]:
    return _has_final(mode, key, [mode.criteria.meaning])


def has_blind_label(mode: Mode, key: Key) -> ColumnElement[bool]:
    return _has_final(mode, key, [mode.criteria.meaning]).where(_any_final.c.blind)


def never_labelled(mode: Mode, key: Key) -> ColumnElement[bool]:
    return ~_has_final(mode, key, range(1, mode.criteria.meaning + 1))


def in_batch(batch: Batch | None, key: Key) -> ColumnElement[bool]:
    if batch is None:
        return true()
    return exists().where(members.c.batch_id == batch.id, members.c.trace_key == key)


def _has_final(mode: Mode, key: Key, meanings: Iterable[int]) -> Exists:
    columns = _any_final.c
    return exists().where(columns.mode_id == mode.id, columns.meaning.in_(meanings), columns.trace_key == key)


def untouched(mode: Mode, labeller: str, key: Key) -> ColumnElement[bool]:
    """The labeller has no vote or skip on the trace, under the present meaning."""
    return ~exists().where(
        _entry.c.mode_id == mode.id,
        _entry.c.trace_key == key,
        _entry.c.labeller == labeller,
        _entry.c.criteria_version >= mode.criteria.meaning,
        _entry.c.choice != Choice.UNDO,
        ~_undone(),
    )


def _is_new_to(mode: Mode, labeller: str, key: Key) -> ColumnElement[bool]:
    return untouched(mode, labeller, key) & ~seen_by(mode, labeller, key)


def _is_skip_by(labeller: str) -> ColumnElement[bool]:
    return (_entry.c.choice == Choice.SKIP) & (_entry.c.labeller == labeller)


def _followed() -> tuple[ColumnElement[bool], ...]:
    """`_later` is the same labeller's, on the same trace, after `_entry`."""
    same = (_later.c[name] == _entry.c[name] for name in ("mode_id", "trace_key", "labeller"))
    return *same, _later.c.id > _entry.c.id, _later.c.queue != Queue.ADJUDICATION


def _undone() -> ColumnElement[bool]:
    return exists().where(*_followed(), _later.c.choice == Choice.UNDO)
