"""Answers to a task whose id an earlier trace has. Each is stored under `id_in_batch`."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from sqlalchemy import BigInteger, Column, ColumnElement, Table, exists, select

from workbench.core.hashing import ids_by_key, trace_key
from workbench.core.labels import Queue
from workbench.store.data.batches import Batch, members
from workbench.store.data.traces import traces
from workbench.store.db.sql import Db, chunks, insert_rows, metadata, trace_column
from workbench.store.labelling.labels import requests

reruns = Table(
    "reruns",
    metadata,
    trace_column(primary_key=True),
    Column("task_key", BigInteger, nullable=False, index=True),  # the key of the id that the file gave
)


def add(db: Db, task_ids: Mapping[str, str]) -> None:
    """Record each trace's task id."""
    insert_rows(db, reruns, [(trace_key(id_), trace_key(task)) for id_, task in task_ids.items()])


def exist(db: Db) -> bool:
    return bool(db.scalar(select(select(reruns).exists())))


def of_tasks(db: Db, task_ids: Collection[str]) -> dict[str, list[str]]:
    """Return the ids of the later answers to each of these tasks that has any."""
    task_of, ids = ids_by_key(task_ids), defaultdict(list)
    query = select(reruns.c.task_key, traces.c.id).join(traces, traces.c.key == reruns.c.trace_key)
    for keys in chunks(task_of):
        for key, id_ in db.execute(query.where(reruns.c.task_key.in_(keys)).order_by(traces.c.id)):
            ids[task_of[key]].append(id_)
    return ids


def stored(db: Db, ids: Collection[str]) -> set[str]:
    return _ids_where(db, ids)


def among(db: Db, ids: Collection[str]) -> set[str]:
    """Pick the ids that are those of reruns."""
    return _ids_where(db, ids, exists().where(reruns.c.trace_key == traces.c.key))


def inside(db: Db, batch: Batch | None, ids: Collection[str]) -> set[str]:
    if batch is None:
        return set()
    return _ids_where(db, ids, _is_member(members.c.batch_id == batch.id))


def in_another_batch(db: Db, batch: Batch | None, ids: Collection[str]) -> set[str]:
    if batch is None:
        return _ids_where(db, ids, _is_member())
    return _ids_where(db, ids, _is_member(members.c.batch_id != batch.id))


def drawn_for_audit(db: Db, ids: Collection[str]) -> set[str]:
    draws = select(requests.c.trace_key).where(requests.c.queue == Queue.AUDIT)
    return _ids_where(db, ids, traces.c.key.in_(draws))


def _is_member(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    return exists().where(members.c.trace_key == traces.c.key, *conditions)


def _ids_where(db: Db, ids: Collection[str], *conditions: ColumnElement[bool]) -> set[str]:
    id_of, query = ids_by_key(ids), select(traces.c.key).where(*conditions)
    return {id_of[key] for keys in chunks(id_of) for key in db.scalars(query.where(traces.c.key.in_(keys)))}
