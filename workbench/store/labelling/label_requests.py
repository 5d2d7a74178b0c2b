"""Traces on which the experts are asked for a label: audit draws, second looks, flags and rows of sheets."""

from collections.abc import Iterable, Mapping

from sqlalchemy import ColumnElement, exists, func, select

from workbench.core.hashing import trace_key
from workbench.core.labels import Choice, Mode, Queue
from workbench.store.db.sql import Db, replace_rows
from workbench.store.labelling.labels import labels, last_id, offers, requests


def add(db: Db, mode: Mode, trace_ids: Iterable[str], queue: Queue) -> None:
    """Ask for labels in this order, after those asked for before.

    A trace is served until it has a label or, for a second look, until it gets a new one.
    """
    last = db.scalar(select(func.max(requests.c.position)).where(requests.c.mode_id == mode.id)) or 0
    after_label = last_id(db)
    rows = [
        (mode.id, queue.value, trace_key(trace_id), position, after_label)
        for position, trace_id in enumerate(dict.fromkeys(trace_ids), last + 1)
    ]
    replace_rows(db, requests, rows)


def audit_labelled_after(db: Db, log_end: int) -> bool:
    """Whether any entry in the label log after `log_end` is on an audit's draw."""
    is_drawn = exists().where(
        requests.c.mode_id == labels.c.mode_id,
        requests.c.queue == Queue.AUDIT,
        requests.c.trace_key == labels.c.trace_key,
    )
    return bool(db.scalar(select(exists().where(labels.c.id > log_end, is_drawn))))


def position_on_sheets(mode: Mode, key: ColumnElement[int]) -> ColumnElement[int]:
    """The trace's place among all the rows that sheets have asked for. Null if it has had a label since."""
    came_back = exists().where(
        labels.c.mode_id == mode.id,
        labels.c.trace_key == requests.c.trace_key,
        labels.c.id > requests.c.after_label,
        labels.c.choice != Choice.SKIP,
    )
    on_sheet = (requests.c.mode_id == mode.id, requests.c.queue == Queue.RANDOM, requests.c.trace_key == key)
    return select(requests.c.position).where(*on_sheet, ~came_back).scalar_subquery()


def was_offered(mode: Mode, key: ColumnElement[int]) -> ColumnElement[bool]:
    return exists().where(offers.c.mode_id == mode.id, offers.c.trace_key == key)


def record_offers(db: Db, mode: Mode, queue_of: Mapping[str, Queue]) -> None:
    """Takes the queue that offered each trace, by id."""
    after_label = last_id(db)
    rows = [(mode.id, trace_key(trace_id), queue.value, after_label) for trace_id, queue in queue_of.items()]
    replace_rows(db, offers, rows)
