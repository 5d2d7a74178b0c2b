"""The one door through which the labels of test pairs leave the store. Every use is logged."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import JSON, Column, Integer, Table, Text, func, insert, select, update

from workbench.core.labels import Part
from workbench.pairwise.analysis import modes
from workbench.store.db.sql import Db, metadata, now, owned_by
from workbench.store.pairs.comparisons import Comparison, pairs
from workbench.store.pairs.pair_labels import SKIP, LabelledPair, labels, with_votes
from workbench.store.pairs.pair_splits import in_part

openings = Table(
    "pair_openings",
    metadata,
    Column("id", Integer, primary_key=True),
    owned_by("comparison_id", "comparisons.id"),
    Column("test_round", Integer, nullable=False),
    Column("purpose", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("time", Text, nullable=False),
    Column("result", JSON(none_as_null=True)),  # of a check
)


class Opening(NamedTuple):
    purpose: str
    actor: str
    time: str
    result: Mapping[str, Any] | None


def open_all(db: Db, comparison: Comparison, actor: str) -> list[LabelledPair]:
    """Return every labelled pair, split or not. That opens test."""
    open_test(db, comparison, "label export", actor)
    return with_votes(db, comparison, None)


def open_test(db: Db, comparison: Comparison, purpose: str, actor: str) -> list[LabelledPair]:
    """Return the test labels, and log the opening if there are any. There is no other way to them."""
    labelled = with_votes(db, comparison, Part.TEST)
    if labelled:
        record(db, comparison, purpose, actor)
    return labelled


def record(db: Db, comparison: Comparison, purpose: str, actor: str) -> None:
    entry = {"test_round": comparison.test_round, "purpose": purpose, "actor": actor, "time": now()}
    db.execute(insert(openings).values(comparison_id=comparison.id, **entry))


def keep_result(db: Db, comparison: Comparison, result: Mapping[str, Any]) -> None:
    """Store a check's result with the opening that this transaction made for it."""
    latest = select(func.max(openings.c.id)).where(openings.c.comparison_id == comparison.id)
    db.execute(update(openings).where(openings.c.id == latest.scalar_subquery()).values(result=result))


def changed_since(db: Db, comparison: Comparison, label_id: int) -> int:
    """Count the test pairs whose labels have changed since this entry. A count opens nothing.

    A further expert changes a pair only by moving its majority.
    """
    later = labels.alias("later")
    query = select(*labels.c["id", "pair_key", "labeller", "score_a"]).join(pairs)
    query = query.where(
        pairs.c.comparison_id == comparison.id,
        in_part(comparison, Part.TEST),
        labels.c.pair_key.in_(select(later.c.pair_key).where(later.c.id > label_id)),
        labels.c.criteria == comparison.meaning,
        labels.c.act != SKIP,
    )
    before: defaultdict[int, dict[str, float]] = defaultdict(dict)
    after: defaultdict[int, dict[str, float]] = defaultdict(dict)
    for id_, key, labeller, score in db.execute(query.order_by(labels.c.id)):
        for votes in [before[key], after[key]] if id_ <= label_id else [after[key]]:
            if score is None:  # an undo
                votes.pop(labeller, None)
            else:
                votes[labeller] = score
    return sum(_differ(votes, after[key]) for key, votes in before.items() if votes)


def _differ(before: Mapping[str, float], after: Mapping[str, float]) -> bool:
    return not before.items() <= after.items() or set(modes(before.values())) != set(modes(after.values()))


def log(db: Db, comparison: Comparison) -> list[Opening]:
    query = select(*openings.c["purpose", "actor", "time", "result"]).order_by(openings.c.id)
    this = (openings.c.comparison_id == comparison.id, openings.c.test_round == comparison.test_round)
    return [Opening(*row) for row in db.execute(query.where(*this))]
