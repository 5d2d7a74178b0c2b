"""Comparisons: their systems' outputs, the pairs that meet, and the judge's preferences.

An output points at a trace. Pairs, preferences and pair labels hang from outputs, and are deleted with them.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Double,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    func,
    insert,
    select,
    update,
)

from workbench.core.errors import NotFoundError
from workbench.core.hashing import digest, trace_key
from workbench.core.text import storable
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict
from workbench.pairwise.alignment import Output
from workbench.pairwise.matches import DRAW, Preference, forfeit
from workbench.pairwise.orders import Order
from workbench.pairwise.schedule import Pairing, Schedule
from workbench.store.data.traces import TRACE_COLUMNS, as_trace, traces
from workbench.store.db.sql import Db, chunks, insert_rows, metadata, owned_by, replace_rows, trace_column

comparisons = Table(
    "comparisons",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("settings", JSON, nullable=False),
    Column("revision", Integer, nullable=False),
)
outputs = Table(
    "comparison_outputs",
    metadata,
    Column("id", Integer, primary_key=True),
    owned_by("comparison_id", "comparisons.id"),
    Column("system", Text, nullable=False),
    Column("question_id", Text, nullable=False),
    Column("given_id", Text, nullable=False),
    Column("task_inputs", Text, nullable=False),
    trace_column(),
    UniqueConstraint("comparison_id", "system", "question_id"),
)
pairs = Table(
    "pairs",
    metadata,
    Column("key", BigInteger, primary_key=True, autoincrement=False),  # a hash: key order is a random order
    owned_by("comparison_id", "comparisons.id"),
    owned_by("a_id", "comparison_outputs.id"),
    owned_by("b_id", "comparison_outputs.id"),
    Column("question_id", Text, nullable=False),
    Column("identical", Boolean, nullable=False),
    Column("scheduled", Boolean, nullable=False),
    Index(None, "comparison_id", "key"),
    Index(None, "a_id"),
    Index(None, "b_id"),
)
preferences = Table(
    "preferences",
    metadata,
    owned_by("pair_key", "pairs.key", primary_key=True),
    Column("fingerprint", Text, primary_key=True),
    Column("swapped", Boolean, primary_key=True),
    Column("run", Integer, primary_key=True, autoincrement=False),
    Column("first_share", Double),  # null with a cause
    Column("cause", Text),
    Column("detail", Text, nullable=False),
    Column("critique", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("cost", Double),
    Column("seconds", Double, nullable=False),
)


@dataclass(frozen=True, slots=True)
class Comparison:
    id: int
    name: str
    revision: int  # goes up with every change of its settings, pairs or preferences
    judge: Mapping[str, Any]  # a judges.spec.JudgeSpec, as JSON
    fingerprint: str  # of the judge with its examples
    examples: Sequence[int]  # ids of pair labels
    criteria: str  # what the judge and the experts go by
    meaning: str  # the criteria as they were when they last changed in more than wording
    order: Order
    schedule: Schedule
    baseline: str
    sample: int
    by_row_order: bool
    test_round: int = 0
    rereadings: int = 0  # times that a new reply reader changed its preferences


class Pair(NamedTuple):
    key: int
    question_id: str
    model_a: str
    model_b: str
    a: Trace
    b: Trace

    @property
    def identical(self) -> bool:
        return self.a.answer == self.b.answer

    @property
    def score_by_rule(self) -> float | None:
        """A's score where no judge is needed: identical answers draw, and a missing one loses."""
        if self.identical:
            return DRAW
        return forfeit(self.a.answer, self.b.answer)


class Showing(NamedTuple):
    pair_key: int
    swapped: bool
    run: int = 0


def listed(db: Db) -> list[Comparison]:
    rows = db.execute(select(comparisons).order_by(comparisons.c.id))
    return [
        Comparison(
            id_,
            name,
            revision,
            **rest | {"order": Order(rest["order"]), "schedule": Schedule(rest["schedule"])},
        )
        for id_, name, rest, revision in rows
    ]


def named(db: Db, name: str) -> Comparison:
    found = {comparison.name: comparison for comparison in listed(db)}
    if name not in found:
        raise NotFoundError("comparison", name, found)
    return found[name]


def save(db: Db, name: str, **settings: Any) -> Comparison:
    """Make a comparison, or change these of its settings."""
    this = comparisons.c.name == name
    before = db.scalar(select(comparisons.c.settings).where(this))
    if before is None:
        db.execute(insert(comparisons).values(name=name, settings=settings, revision=0))
    else:
        changed = {"settings": before | settings, "revision": comparisons.c.revision + 1}
        db.execute(update(comparisons).where(this).values(changed))
    return named(db, name)


def batch_name(comparison: Comparison, system: str) -> str:
    return f"{comparison.name}: {system}"


def outputs_in(batch: str) -> ColumnElement[bool]:
    """Picks the outputs of the system whose batch has this name, if there is one."""
    name = select(comparisons.c.name).where(comparisons.c.id == outputs.c.comparison_id).scalar_subquery()
    return name + ": " + outputs.c.system == batch


def outputs_of(db: Db, comparison: Comparison) -> dict[str, dict[str, Output]]:
    """By system and question, each in the order in which they were added."""
    query = (
        select(*TRACE_COLUMNS, *outputs.c["system", "question_id", "given_id", "task_inputs"])
        .join_from(outputs, traces, traces.c.key == outputs.c.trace_key)
        .where(outputs.c.comparison_id == comparison.id)
        .order_by(outputs.c.id)
    )
    found: dict[str, dict[str, Output]] = {}
    for row in db.execute(query):
        found.setdefault(row.system, {})[row.question_id] = Output(
            as_trace(row), row.given_id, row.task_inputs
        )
    return found


def sizes(db: Db, comparison: Comparison) -> dict[str, int]:
    """How many outputs each system has."""
    query = select(outputs.c.system, func.count()).where(outputs.c.comparison_id == comparison.id)
    return dict(db.execute(query.group_by(outputs.c.system).order_by(func.min(outputs.c.id))).all())


def add_outputs(db: Db, comparison: Comparison, system: str, by_question: Mapping[str, Output]) -> None:
    shared = {"comparison_id": comparison.id, "system": system}
    rows = [
        shared
        | {"question_id": key, "given_id": given, "task_inputs": inputs, "trace_key": trace_key(trace.id)}
        for key, (trace, given, inputs) in by_question.items()
    ]
    if rows:
        db.execute(insert(outputs), rows)


def schedule(db: Db, comparison: Comparison, pairings: Iterable[tuple[Pairing, bool]]) -> None:
    """Takes each pairing with whether its answers are identical. Other pairs are set aside, and kept."""
    query = select(outputs.c.system, outputs.c.question_id, outputs.c.id)
    ids = {row[:2]: row.id for row in db.execute(query.where(outputs.c.comparison_id == comparison.id))}
    db.execute(update(pairs).where(pairs.c.comparison_id == comparison.id).values(scheduled=False))
    rows = [
        (key, comparison.id, ids[a, question], ids[b, question], question, identical, True)
        for (question, a, b), identical in pairings
        for key in [trace_key(digest([comparison.name, question, a, b]))]
    ]
    insert_rows(db, pairs, rows, on_conflict="UPDATE SET scheduled = excluded.scheduled")


def pairs_of(
    db: Db,
    comparison: Comparison,
    *where: ColumnElement[bool],
    limit: int | None = None,
    scheduled: bool = True,
) -> list[Pair]:
    """In a fixed random order. Those set aside come too where `scheduled` is off."""
    where += (pairs.c.scheduled.is_(True),) if scheduled else ()
    query = select(*pairs.c["key", "question_id", "a_id", "b_id"]).order_by(pairs.c.key).limit(limit)
    rows = db.execute(query.where(pairs.c.comparison_id == comparison.id, *where)).all()
    of_sides = select(*TRACE_COLUMNS, outputs.c.id.label("side"), outputs.c.system).join_from(
        outputs, traces, traces.c.key == outputs.c.trace_key
    )
    sides = {
        row.side: (row.system, as_trace(row))
        for ids in chunks({side for row in rows for side in row[2:]})
        for row in db.execute(of_sides.where(outputs.c.id.in_(ids)))
    }
    return [
        Pair(key, question, sides[a][0], sides[b][0], sides[a][1], sides[b][1])
        for key, question, a, b in rows
    ]


def save_preferences(db: Db, comparison: Comparison, found: Mapping[Showing, Preference]) -> None:
    """Those of pairs that were deleted in the meantime are dropped."""
    for chunk in chunks(found.items()):
        keys = {showing.pair_key for showing, _ in chunk}
        alive = set(db.scalars(select(pairs.c.key).where(pairs.c.key.in_(keys))))
        rows = [
            (key, comparison.fingerprint, swapped, run, *_as_row(preference))
            for (key, swapped, run), preference in chunk
            if key in alive
        ]
        replace_rows(db, preferences, rows)
    save(db, comparison.name)


def preferences_of(db: Db, comparison: Comparison) -> dict[Showing, Preference]:
    """Those of the present judge."""
    query = select(preferences).join(pairs)
    query = query.where(
        pairs.c.comparison_id == comparison.id, preferences.c.fingerprint == comparison.fingerprint
    )
    return {
        Showing(key, swapped, run): Preference(NoVerdict(Cause(cause), detail) if cause else share, *rest)
        for key, _, swapped, run, share, cause, detail, *rest in db.execute(query)
    }


def _as_row(preference: Preference) -> tuple[Any, ...]:
    first, critique, *rest = preference
    result = (
        (None, first.cause.value, storable(first.detail))
        if isinstance(first, NoVerdict)
        else (first, None, "")
    )
    return *result, storable(critique), *rest
