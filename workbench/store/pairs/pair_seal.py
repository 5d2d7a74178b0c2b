"""The one door through which the labels of test pairs leave the store. Every use is logged."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import JSON, Column, Integer, Table, Text, func, insert, select, update

from workbench.core.labels import Part
from workbench.store.db.sql import Db, metadata, now, owned_by
from workbench.store.pairs.comparisons import Comparison
from workbench.store.pairs.pair_labels import LabelledPair, with_votes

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
        entry = {"test_round": comparison.test_round, "purpose": purpose, "actor": actor, "time": now()}
        db.execute(insert(openings).values(comparison_id=comparison.id, **entry))
    return labelled


def keep_result(db: Db, comparison: Comparison, result: Mapping[str, Any]) -> None:
    """Store a check's result with the opening that this transaction made for it."""
    latest = select(func.max(openings.c.id)).where(openings.c.comparison_id == comparison.id)
    db.execute(update(openings).where(openings.c.id == latest.scalar_subquery()).values(result=result))


def log(db: Db, comparison: Comparison) -> list[Opening]:
    query = select(*openings.c["purpose", "actor", "time", "result"]).order_by(openings.c.id)
    this = (openings.c.comparison_id == comparison.id, openings.c.test_round == comparison.test_round)
    return [Opening(*row) for row in db.execute(query.where(*this))]
