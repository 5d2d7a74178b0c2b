"""Moves what one failure mode holds to another, in every table."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Table, bindparam, delete, exists, or_, select, update

from workbench.core.hashing import trace_key
from workbench.core.labels import Mode, Part, Queue, Sampling
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import judges
from workbench.store.judges.seal import openings
from workbench.store.labelling import counts
from workbench.store.labelling.labels import finals, labels, offers, requests
from workbench.store.labelling.modes import criteria
from workbench.store.labelling.parts import parts
from workbench.store.labelling.sightings import sightings
from workbench.store.labelling.splits import splits
from workbench.store.notes.groups import groups


def move(db: Db, source: Mode, target: Mode) -> None:
    """Move all but the source's settings and audits.

    Its criteria become the target's next versions, so each label keeps the words that it was given under.
    """
    offset = target.criteria.version
    _join_splits(db, source, target)
    db.execute(delete(requests).where(requests.c.mode_id == source.id, requests.c.queue != Queue.FLAGGED))
    for table in (splits, requests, offers, sightings):
        _drop_duplicates(db, table, source, target)
    past_rounds = (openings.c.mode_id == source.id, openings.c.test_round != source.test_round)
    db.execute(delete(openings).where(*past_rounds))
    changes: dict[Table, dict[str, Any]] = {
        criteria: {"version": criteria.c.version + offset, "meaning": criteria.c.meaning + offset},
        labels: {"criteria_version": labels.c.criteria_version + offset},
        finals: {"meaning": finals.c.meaning + offset},
        openings: {"test_round": target.test_round},
    }
    for table in (*changes, splits, requests, offers, sightings, judges, groups):
        moved = update(table).where(table.c.mode_id == source.id)
        db.execute(moved.values(mode_id=target.id, **changes.get(table, {})))
    counts.discard_all(db)


def set_found_by(db: Db, mode: Mode, queue_of: Mapping[str, Queue]) -> None:
    """Takes how each trace was picked, by id."""
    rows = [{"key": trace_key(id_), "queue": queue.value} for id_, queue in queue_of.items()]
    every_meaning = or_(*(finals.c.meaning == meaning for meaning in range(1, mode.criteria.meaning + 1)))
    this = (finals.c.mode_id == mode.id, every_meaning, finals.c.trace_key == bindparam("key"))
    if rows:
        db.execute(update(finals).where(*this).values(found_by=bindparam("queue")), rows)


def _join_splits(db: Db, source: Mode, target: Mode) -> None:
    """A trace is fair if it is in either mode, and stays in test only if it could serve both there."""
    other = splits.alias()
    in_source = exists().where(other.c.mode_id == source.id, other.c.trace_key == splits.c.trace_key)
    of_target = update(splits).where(splits.c.mode_id == target.id)
    is_fair = in_source.where(other.c.sampling == Sampling.FAIR)
    db.execute(of_target.where(splits.c.sampling == Sampling.HUNTED, is_fair).values(sampling=Sampling.FAIR))
    is_open = in_source.where(other.c.part.is_distinct_from(Part.TEST))
    db.execute(of_target.where(splits.c.part == Part.TEST, is_open).values(part=None))
    surplus = splits.c.trace_key.in_(select(parts.c.trace_key).where(parts.c.is_surplus))
    db.execute(update(splits).where(splits.c.mode_id.in_([source.id, target.id]), surplus).values(part=None))


def _drop_duplicates(db: Db, table: Table, source: Mode, target: Mode) -> None:
    """Delete the source's rows whose key the target has too."""
    other = table.alias()
    same = [other.c[column.name] == column for column in table.primary_key if column.name != "mode_id"]
    in_target = exists().where(other.c.mode_id == target.id, *same)
    db.execute(delete(table).where(table.c.mode_id == source.id, in_target))
