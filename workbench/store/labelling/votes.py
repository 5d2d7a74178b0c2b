"""Counts of how labellers voted. They cover the test split too, so no trace's id leaves with them."""

from collections import Counter

from sqlalchemy import CTE, Subquery, case, func, select

from workbench.calibration.groups import trace_groups
from workbench.core.labels import Choice, Mode, Queue
from workbench.store.data.traces import TRACE_COLUMNS, as_trace, traces
from workbench.store.db.sql import Db
from workbench.store.labelling import progress
from workbench.store.labelling.labels import CARRIED, current_finals, finals, labels
from workbench.store.labelling.splits import outside_test


def tallies(db: Db, mode: Mode) -> dict[tuple[int, int], int]:
    """Count the traces that have each number of (Pass, Fail) votes, where there are several."""
    cell = _shared(mode).c["passes", "fails"]
    query = select(*cell, func.count().label("traces")).group_by(*cell)
    return {(row.passes, row.fails): row.traces for row in db.execute(query)}


def grouped(db: Db, mode: Mode, most: int) -> list[list[tuple[int, int]]]:
    """List the (Pass, Fail) votes on a random `most` of the traces with several, group by group."""
    shared = _shared(mode)
    query = select(*TRACE_COLUMNS, shared.c.passes, shared.c.fails).join_from(
        shared, traces, traces.c.key == shared.c.trace_key
    )
    rows = db.execute(query.order_by(shared.c.trace_key).limit(most)).all()
    groups = trace_groups([as_trace(row) for row in rows])
    return [[(rows[index].passes, rows[index].fails) for index in group] for group in groups]


def pairings(db: Db, mode: Mode) -> dict[tuple[str, str], Counter[tuple[Choice, Choice]]]:
    """For each two labellers in order of name, count how often they gave each two choices on one trace."""
    a = _blind_votes(mode)
    b = a.alias("other")
    cell = (a.c.labeller, b.c.labeller, a.c.choice, b.c.choice)
    query = select(*cell, func.count()).join_from(a, b, a.c.trace_key == b.c.trace_key).group_by(*cell)
    by_pair: dict[tuple[str, str], Counter[tuple[Choice, Choice]]] = {}
    for first, second, first_choice, second_choice, n in db.execute(query):
        if first < second:  # compared here, since databases order names differently
            by_pair.setdefault((first, second), Counter())[Choice(first_choice), Choice(second_choice)] = n
    return dict(sorted(by_pair.items()))


def conflicts(db: Db, mode: Mode) -> Counter[str]:
    """Count the traces with votes both ways that are adjudicated, tied, and left to a majority.

    The last are "sealed" where they are in test.
    """
    state = case(
        (finals.c.adjudicated, "adjudicated"),
        (finals.c.verdict.is_(None), "tied"),
        (outside_test(mode, finals.c.trace_key), "majority"),
        else_="sealed",
    )
    both_ways = (current_finals(mode), finals.c.passes > 0, finals.c.fails > 0)
    states = select(state.label("state")).select_from(finals).where(*both_ways).subquery()
    return Counter(dict(db.execute(select(states.c.state, func.count()).group_by(states.c.state)).all()))


def relabelled(db: Db, mode: Mode) -> Counter[tuple[str, str]]:
    """Count the traces by their last final label under an earlier meaning and their present one.

    A trace whose labels came back with an earlier definition was not relabelled.
    """
    restored = select(labels.c.trace_key).where(
        labels.c.mode_id == mode.id,
        labels.c.criteria_version == mode.criteria.meaning,
        labels.c.uid.startswith(CARRIED),
        labels.c.choice != Choice.SKIP,
    )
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
        .where(earlier.c.age == 1, current_finals(mode), decided, finals.c.trace_key.not_in(restored))
        .group_by(*cell)
    )
    return Counter({(before, after): n for before, after, n in db.execute(query)})


def by_labeller(db: Db, mode: Mode) -> dict[str, int]:
    """Count each labeller's labels that stand under the present meaning."""
    names = db.scalars(select(labels.c.labeller).where(labels.c.mode_id == mode.id).distinct()).all()
    counts = {name: progress.own_count(db, mode, name) for name in sorted(names)}
    return {name: count for name, count in counts.items() if count}


def _blind_votes(mode: Mode) -> CTE:
    """Select each labeller's last blind vote on the traces that have several votes.

    A vote that was changed after seeing the others' counts as it was, since the change would flatter them.
    """
    several = select(finals.c.trace_key).where(current_finals(mode), finals.c.passes + finals.c.fails > 1)
    latest = (
        select(func.max(labels.c.id))
        .where(
            labels.c.mode_id == mode.id,
            labels.c.trace_key.in_(several),
            labels.c.criteria_version >= mode.criteria.meaning,
            labels.c.choice != Choice.SKIP,
            labels.c.queue != Queue.ADJUDICATION,
            labels.c.blind | (labels.c.choice == Choice.UNDO),
        )
        .group_by(labels.c.trace_key, labels.c.labeller)
    )
    votes = select(*labels.c["trace_key", "labeller", "choice"])
    return votes.where(labels.c.id.in_(latest), labels.c.choice != Choice.UNDO).cte("votes")


def _shared(mode: Mode) -> Subquery:
    """Count the passes and fails of each trace that has several blind votes."""
    votes = _blind_votes(mode)
    passes = func.count().filter(votes.c.choice == Choice.PASS).label("passes")
    fails = func.count().filter(votes.c.choice == Choice.FAIL).label("fails")
    counted = select(votes.c.trace_key, passes, fails).group_by(votes.c.trace_key)
    return counted.having(func.count() > 1).subquery()
