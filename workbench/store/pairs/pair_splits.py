"""Which part of the split each of a comparison's questions is in."""

from collections.abc import Mapping

from sqlalchemy import Column, ColumnElement, Table, Text, select, update

from workbench.core.labels import Part
from workbench.store.db.sql import Db, insert_rows, metadata, owned_by
from workbench.store.pairs.comparisons import Comparison, pairs

parts = Table(
    "pair_parts",
    metadata,
    owned_by("comparison_id", "comparisons.id", primary_key=True),
    Column("question_id", Text, primary_key=True),
    Column("part", Text, nullable=False),
)


def in_part(comparison: Comparison, part: Part) -> ColumnElement[bool]:
    return pairs.c.question_id.in_(
        select(parts.c.question_id).where(parts.c.comparison_id == comparison.id, parts.c.part == part)
    )


def parts_of(db: Db, comparison: Comparison) -> dict[str, Part]:
    query = select(parts.c.question_id, parts.c.part).where(parts.c.comparison_id == comparison.id)
    return {question: Part(part) for question, part in db.execute(query)}


def assign(db: Db, comparison: Comparison, by_question: Mapping[str, Part]) -> None:
    """A question that has a part keeps it."""
    insert_rows(db, parts, [(comparison.id, question, part.value) for question, part in by_question.items()])


def move_test_to_dev(db: Db, comparison: Comparison) -> int:
    test = (parts.c.comparison_id == comparison.id) & (parts.c.part == Part.TEST)
    return db.execute(update(parts).where(test).values(part=Part.DEV)).rowcount


def is_split(db: Db, comparison: Comparison) -> bool:
    return bool(db.scalar(select(select(parts).where(parts.c.comparison_id == comparison.id).exists())))
