"""The append-only label log, the requests that it answers, and the final labels that follow from it."""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import replace
from itertools import chain, groupby
from typing import Any
from uuid import uuid4

from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    Index,
    Integer,
    Select,
    Table,
    Text,
    delete,
    func,
    insert,
    select,
    true,
)

from workbench.core.hashing import trace_key
from workbench.core.labels import Choice, Label, Mode, Queue, final_label, standing
from workbench.store.db.sql import Db, chunks, insert_rows, metadata, now, owned_by, trace_column
from workbench.store.labelling import counts, sightings

CARRIED = "carried-"  # opens the uid of an entry that `carry_over` gave again

labels = Table(
    "labels",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("uid", Text, nullable=False, unique=True),
    owned_by("mode_id", "modes.id"),
    trace_column(),
    Column("trace_id", Text, nullable=False),
    Column("labeller", Text, nullable=False),
    Column("choice", Text, nullable=False),
    Column("criteria_version", Integer, nullable=False),
    Column("queue", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("time", Text, nullable=False),
    Column("step", Integer),
    Column("blind", Boolean, nullable=False, server_default=true()),
    Index(None, "mode_id", "trace_key"),
    Index(None, "mode_id", "labeller", "id"),
    Index(None, "mode_id", "queue", "labeller", "trace_key"),
)
# Derived from the log by `append`, one set of rows for each meaning that the criteria have had.
finals = Table(
    "final_labels",
    metadata,
    owned_by("mode_id", "modes.id", primary_key=True),
    Column("meaning", Integer, primary_key=True),
    trace_column(primary_key=True),
    Column("verdict", Text),  # null on a tie
    Column("reason", Text, nullable=False),
    Column("passes", Integer, nullable=False),
    Column("fails", Integer, nullable=False),
    Column("adjudicated", Boolean, nullable=False),
    Column("found_by", Text, nullable=False),  # how the trace was picked when it first got a label
    Column("step", Integer),
    Column("blind", Boolean, nullable=False, server_default=true()),
    sqlite_with_rowid=False,
)
requests = Table(
    "label_requests",
    metadata,
    owned_by("mode_id", "modes.id", primary_key=True),
    Column("queue", Text, primary_key=True),
    trace_column(primary_key=True),
    Column("position", Integer, nullable=False),
    Column("after_label", Integer, nullable=False),  # only a later entry of the log is a second look
    sqlite_with_rowid=False,
)
# What a script was last offered, so that a label which comes back in a file still says how it was picked.
offers = Table(
    "label_offers",
    metadata,
    owned_by("mode_id", "modes.id", primary_key=True),
    trace_column(primary_key=True),
    Column("queue", Text, nullable=False),
    Column("after_label", Integer, nullable=False),
    sqlite_with_rowid=False,
)


def current_finals(mode: Mode) -> ColumnElement[bool]:
    """Pick the final labels that count: those given under the criteria's present meaning."""
    return (finals.c.mode_id == mode.id) & (finals.c.meaning == mode.criteria.meaning)


def blind_finals(mode: Mode) -> ColumnElement[bool]:
    """Pick the final labels that may measure a judge or a batch."""
    return current_finals(mode) & finals.c.blind


def log_of(mode: Mode) -> Select[*tuple[Any, ...]]:
    """Select the log in order, as rows for `as_label`."""
    return select(*labels.c[Label.__slots__]).where(labels.c.mode_id == mode.id).order_by(labels.c.id)


def as_label(row: Iterable[Any]) -> Label:
    trace_id, labeller, choice, criteria_version, queue, *rest = row
    return Label(trace_id, labeller, Choice(choice), criteria_version, Queue(queue), *rest)


def last_id(db: Db) -> int:
    """Return the id at which the log ends now."""
    return db.scalar(select(func.max(labels.c.id))) or 0


def on_trace(db: Db, mode: Mode, trace_id: str, *, up_to: int | None = None) -> list[Label]:
    """List a trace's entries under the present meaning. They may be test labels: do not show them."""
    query = log_of(mode).where(
        labels.c.trace_key == trace_key(trace_id), labels.c.criteria_version >= mode.criteria.meaning
    )
    if up_to is not None:
        query = query.where(labels.c.id <= up_to)
    return list(map(as_label, db.execute(query)))


def logs(db: Db, mode: Mode, keys: Iterable[int]) -> defaultdict[str, list[Label]]:
    """List these traces' entries under every meaning, by id. They may be test labels: do not show them."""
    by_trace = defaultdict(list)
    for chunk in chunks(keys):
        for entry in map(as_label, db.execute(log_of(mode).where(labels.c.trace_key.in_(chunk)))):
            by_trace[entry.trace_id].append(entry)
    return by_trace


def append(db: Db, mode: Mode, entries: Iterable[Label]) -> int:
    """Write the entries whose uid is new, and return how many those were. Read `mode` in this transaction."""
    written = 0
    for chunk in chunks(entries):
        new = {entry.uid: entry for entry in chunk}
        for uid in db.scalars(select(labels.c.uid).where(labels.c.uid.in_(new))):
            del new[uid]
        if new:
            _write(db, mode, [(trace_key(entry.trace_id), entry) for entry in new.values()])
            written += len(new)
    return written


def carry_over(db: Db, mode: Mode, versions: list[int]) -> None:
    """Give the labels that stood under these versions of the criteria again, under the present one."""
    log = log_of(mode).where(labels.c.criteria_version.in_(versions)).order_by(None)
    entries = map(as_label, db.execute(log.order_by(labels.c.trace_key, labels.c.id)).all())
    again = (
        replace(entry, criteria_version=mode.criteria.version, uid=CARRIED + uuid4().hex)
        for _, of_trace in groupby(entries, key=lambda entry: entry.trace_id)
        for entry in _to_carry(list(of_trace))
    )
    append(db, mode, again)


def _to_carry(log: list[Label]) -> list[Label]:
    """Keep the labels that stand, or else a last skip, which lets an audit finish without the trace."""
    return standing(log) or [entry for entry in log[-1:] if entry.choice is Choice.SKIP]


def _write(db: Db, mode: Mode, entries: list[tuple[int, Label]]) -> None:
    keys = list({key for key, _ in entries})
    found_by = _found_by(db, mode, keys)
    # However its first label comes, a trace that a judge's verdict asked for was picked by that verdict.
    asked = {key: queue for key, queue in _asked_by_verdicts(db, mode, keys).items() if key not in found_by}
    offered = {key: queue for key, queue in _offered(db, mode, keys).items() if key not in found_by}
    picked = _found_by_reading(db, keys, found_by) | offered | asked
    seen = sightings.among(db, mode, keys)
    shared = {"mode_id": mode.id, "time": now()}
    rows = []
    for key, entry in entries:
        row = {name: getattr(entry, name) for name in Label.__slots__} | shared | {"trace_key": key}
        if entry.queue is Queue.IMPORT and key in picked:
            row["queue"] = picked[key]
        if (key, entry.labeller) in seen and not entry.time:  # one with a time is given again, as it was
            row["blind"] = False
        rows.append(row)
    db.execute(insert(labels), rows)
    _settle(db, mode, keys, found_by | asked)


def _found_by(db: Db, mode: Mode, keys: list[int]) -> dict[int, str]:
    query = select(finals.c.trace_key, finals.c.found_by).where(
        finals.c.mode_id == mode.id,
        finals.c.meaning.in_(range(1, mode.criteria.meaning + 1)),
        finals.c.trace_key.in_(keys),
    )
    return dict(db.execute(query).all())


def _found_by_reading(db: Db, keys: list[int], labelled: Container[int]) -> dict[int, str]:
    """Take first labels as hunted if a search had listed them all. A sample holds a few such by chance."""
    first = [key for key in keys if key not in labelled]
    found = sightings.found(db, first)
    if len(found) < len(first):
        return {}
    return found


def _offered(db: Db, mode: Mode, keys: list[int]) -> dict[int, str]:
    these = (offers.c.mode_id == mode.id, offers.c.trace_key.in_(keys))
    return dict(db.execute(select(offers.c.trace_key, offers.c.queue).where(*these)).all())


def _asked_by_verdicts(db: Db, mode: Mode, keys: list[int]) -> dict[int, str]:
    query = select(requests.c.trace_key, requests.c.queue).where(
        requests.c.mode_id == mode.id,
        requests.c.queue.in_([queue for queue in Queue if queue.follows_verdicts]),
        requests.c.trace_key.in_(keys),
    )
    return dict(db.execute(query).all())


def _picked_by(entries: list[Label]) -> Queue:
    """Say how a trace came to its first label. A judge's pick counts even if it was skipped or undone."""
    by_verdict = (entry for entry in entries if entry.queue.follows_verdicts)
    votes = (entry for entry in entries if entry.choice in (Choice.PASS, Choice.FAIL))
    return next(chain(by_verdict, votes)).queue


def _settle(db: Db, mode: Mode, keys: list[int], found_by: dict[int, str]) -> None:
    meaning = mode.criteria.meaning
    rows = []
    for trace_id, log in logs(db, mode, keys).items():
        final = final_label(entry for entry in log if entry.criteria_version >= meaning)
        if final:
            key, verdict = trace_key(trace_id), None if final.verdict is None else final.verdict.value
            summary = (verdict, final.reason, final.passes, final.fails, final.adjudicated)
            picked_by = found_by.get(key) or _picked_by(log).value
            rows.append((mode.id, meaning, key, *summary, picked_by, final.step, final.blind))
    with counts.adjusting(db, mode, keys):
        db.execute(delete(finals).where(current_finals(mode), finals.c.trace_key.in_(keys)))
        insert_rows(db, finals, rows)
