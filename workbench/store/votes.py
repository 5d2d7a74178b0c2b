"""Counts of how labellers voted. They cover the test split too, so no trace's id leaves with them."""

from collections import Counter

from sqlalchemy import func, select

from workbench.core.labels import Choice, Mode, Queue
from workbench.store.labels import current_finals, finals, labels
from workbench.store.sql import Db


def tallies(db: Db, mode: Mode) -> dict[tuple[int, int], int]:
    """How many traces have each number of (Pass, Fail) votes."""
    cell = (finals.c.passes, finals.c.fails)
    query = select(*cell, func.count()).where(current_finals(mode)).group_by(*cell)
    return {(passes, fails): n for passes, fails, n in db.execute(query)}


def pairings(db: Db, mode: Mode) -> dict[tuple[str, str], Counter[tuple[Choice, Choice]]]:
    """For each two labellers in order of name, how often they gave each two choices on one trace."""
    shared = select(finals.c.trace_key).where(current_finals(mode), finals.c.passes + finals.c.fails > 1)
    latest = (
        select(func.max(labels.c.id))
        .where(
            labels.c.mode_id == mode.id,
            labels.c.trace_key.in_(shared),
            labels.c.criteria_version >= mode.criteria.meaning,
            labels.c.choice != Choice.SKIP,
            labels.c.queue != Queue.ADJUDICATION,
        )
        .group_by(labels.c.trace_key, labels.c.labeller)
    )
    votes = select(*labels.c["trace_key", "labeller", "choice"])
    a = votes.where(labels.c.id.in_(latest), labels.c.choice != Choice.UNDO).cte("votes")
    b = a.alias("other")
    cell = (a.c.labeller, b.c.labeller, a.c.choice, b.c.choice)
    query = select(*cell, func.count()).join_from(a, b, a.c.trace_key == b.c.trace_key).group_by(*cell)
    found: dict[tuple[str, str], Counter[tuple[Choice, Choice]]] = {}
    for first, second, first_choice, second_choice, n in db.execute(query):
        if first < second:  # compared here, since databases order names differently
            found.setdefault((first, second), Counter())[Choice(first_choice), Choice(second_choice)] = n
    return dict(sorted(found.items()))


def conflicts(db: Db, mode: Mode) -> tuple[int, int, int]:
    """Of the traces with votes both ways: how many are adjudicated, tied, and left to a majority."""
    cell = (finals.c.adjudicated, finals.c.verdict)
    query = select(*cell, func.count()).where(current_finals(mode), finals.c.passes > 0, finals.c.fails > 0)
    counts: Counter[str] = Counter()
    for adjudicated, verdict, n in db.execute(query.group_by(*cell)):
        counts["adjudicated" if adjudicated else "majority" if verdict else "tied"] += n
    return counts["adjudicated"], counts["tied"], counts["majority"]


def relabelled(db: Db, mode: Mode) -> Counter[tuple[str, str]]:
    """Counts of (a trace's last final label under an earlier meaning, its present final label)."""
    decided = finals.c.verdict.is_not(None)
    newest_first = func.row_number().over(partition_by=finals.c.trace_key, order_by=finals.c.meaning.desc())
    earlier = (
        select(finals.c.trace_key, finals.c.verdict, newest_first.label("age"))
        .where(finals.c.mode_id == mode.id, finals.c.meaning < mode.criteria.meaning, decided)
        .subquery()
    )
    cell = (earlier.c.verdict, finals.c.verdict)
    query = (
        select(*cell, func.count())
        .join_from(earlier, finals, finals.c.trace_key == earlier.c.trace_key)
        .where(earlier.c.age == 1, current_finals(mode), decided)
        .group_by(*cell)
    )
    return Counter({(before, after): n for before, after, n in db.execute(query)})
