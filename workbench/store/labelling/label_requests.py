"""Traces on which the experts are asked for a label: an audit's draws, second looks and a judge's flags."""

from collections.abc import Iterable, Mapping

from sqlalchemy import ColumnElement, exists, func, select

from workbench.core.hashing import trace_key
from workbench.core.labels import Mode, Queue
from workbench.store.db.sql import Db, replace_rows
from workbench.store.labelling.labels import last_id, offers, requests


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


def was_offered(mode: Mode, key: ColumnElement[int]) -> ColumnElement[bool]:
    return exists().where(offers.c.mode_id == mode.id, offers.c.trace_key == key)


def record_offers(db: Db, mode: Mode, queue_of: Mapping[str, Queue]) -> None:
    """Takes the queue that offered each trace, by id."""
    after_label = last_id(db)
    rows = [(mode.id, trace_key(trace_id), queue.value, after_label) for trace_id, queue in queue_of.items()]
    replace_rows(db, offers, rows)
