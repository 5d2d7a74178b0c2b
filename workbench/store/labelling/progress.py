"""How far the labelling has come, and each labeller's own labels."""

from collections.abc import Sequence

from sqlalchemy import exists, func, select

from workbench.core.hashing import ids_by_key
from workbench.core.labels import Choice, FinalLabel, Label, Mode, Queue
from workbench.core.users import Role, User
from workbench.core.verdicts import Verdict
from workbench.store.data.traces import traces
from workbench.store.db.sql import Db
from workbench.store.labelling import counts
from workbench.store.labelling.labels import (
    append,
    as_label,
    blind_finals,
    current_finals,
    finals,
    labels,
    log_of,
    requests,
)
from workbench.store.labelling.queues import Query, built_once, length
from workbench.store.labelling.splits import outside_test

_later = labels.alias("later")


def labelled(db: Db, mode: Mode) -> int:
    return counts.of(db, mode).labelled


def trace_count(db: Db, most: int) -> int | None:
    """Count the traces, or return None past `most`, which keeps the count cheap."""
    count = length(db, select(traces.c.key).limit(most + 1))
    return count if count <= most else None


def audit(db: Db, mode: Mode) -> tuple[int, int]:
    """Count the labelled draws and all the draws of the audits that are not finished."""
    on = blind_finals(mode) & (finals.c.trace_key == requests.c.trace_key)
    rounds = db.execute(
        select(func.count(finals.c.verdict), func.count())
        .select_from(requests.outerjoin(finals, on))
        .where(requests.c.mode_id == mode.id, requests.c.queue == Queue.AUDIT)
        .group_by(requests.c.after_label)
        .having(func.count(finals.c.verdict) < func.count())
    ).all()
    return sum(done for done, _ in rounds), sum(drawn for _, drawn in rounds)


def own_count(db: Db, mode: Mode, labeller: str) -> int:
    """Count a labeller's labels that stand under the present meaning."""
    return length(db, _counting(mode, labeller))


def withdraw(db: Db, mode: Mode, labeller: str, reason: str) -> int:
    """Undo each of a labeller's standing votes and rulings, and return how many those were."""
    undone = [
        Label(label.trace_id, labeller, Choice.UNDO, mode.criteria.version, label.queue, reason)
        for label in map(as_label, db.execute(_counting(mode, labeller)))
    ]
    return append(db, mode, undone)


def own_page(
    db: Db, mode: Mode, user: User, choice: Choice | None, offset: int, limit: int
) -> tuple[list[Label], int]:
    """Return a page of the user's votes and rulings, newest first, and how many there are in all.

    Of the test split a labeller sees what they were shown before, and whoever can tune a judge sees nothing.
    """
    visible = outside_test(mode, labels.c.trace_key)
    if user.role is Role.LABELLER:
        visible |= labels.c.queue.not_in([Queue.IMPORT, Queue.HUNTED])
    query = _standing(mode, user.name).where(visible)
    if choice:
        query = query.where(labels.c.choice == choice)
    page = query.order_by(None).order_by(labels.c.id.desc()).offset(offset).limit(limit)
    return list(map(as_label, db.execute(page))), length(db, query)


def overruled(db: Db, mode: Mode, given: Sequence[Label]) -> dict[str, FinalLabel]:
    """Return, by uid, the final label that differs from each of these. Those in test stay sealed."""
    id_of = ids_by_key(label.trace_id for label in given)
    key = finals.c.trace_key
    query = select(key, *finals.c[FinalLabel.__slots__]).where(
        current_finals(mode), key.in_(id_of), finals.c.verdict.is_not(None), outside_test(mode, key)
    )
    final_of = {id_of[key]: FinalLabel(Verdict(verdict), *rest) for key, verdict, *rest in db.execute(query)}
    lost = {}
    for label in given:
        final = final_of.get(label.trace_id)
        counts = label.criteria_version >= mode.criteria.meaning
        if counts and final and final.verdict is not Verdict(label.choice.value):
            lost[label.uid] = final
    return lost


@built_once
def _counting(mode: Mode, labeller: str) -> Query:
    return _standing(mode, labeller).where(labels.c.criteria_version >= mode.criteria.meaning)


def _standing(mode: Mode, labeller: str) -> Query:
    replaced = exists().where(
        _later.c.mode_id == mode.id,
        _later.c.trace_key == labels.c.trace_key,
        _later.c.labeller == labeller,
        _later.c.id > labels.c.id,
        _later.c.choice != Choice.SKIP,
        (_later.c.queue == Queue.ADJUDICATION) == (labels.c.queue == Queue.ADJUDICATION),
    )
    votes = labels.c.choice.in_([Choice.PASS, Choice.FAIL])
    return log_of(mode).where(labels.c.labeller == labeller, votes, ~replaced)
