"""Comparisons: their systems' outputs, the pairs that meet, and the judge's preferences.

An output points at a trace. Pairs, preferences and pair labels hang from outputs, and are deleted with them.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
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
from workbench.core.garbage import no_collections
from workbench.core.hashing import digest, trace_key
from workbench.core.text import storable
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict
from workbench.pairwise.alignment import Output
from workbench.pairwise.matches import Preference, score_by_rule
from workbench.pairwise.orders import Order
from workbench.pairwise.schedule import Pairing, Schedule
from workbench.store.data.traces import TRACE_COLUMNS, as_trace, traces
from workbench.store.db.sql import Db, chunks, insert_rows, metadata, owned_by, replace_rows, trace_column
from workbench.store.judges.outcomes import value_columns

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
        return score_by_rule(self.a.answer, self.b.answer)


class Showing(NamedTuple):
    pair_key: int
    swapped: bool
    run: int = 0


def listed(db: Db) -> list[Comparison]:
    stored = []
    for row in db.execute(select(comparisons).order_by(comparisons.c.id)):
        choices = {"order": Order(row.settings["order"]), "schedule": Schedule(row.settings["schedule"])}
        stored.append(Comparison(row.id, row.name, row.revision, **row.settings | choices))
    return stored


def named(db: Db, name: str) -> Comparison:
    by_name = {comparison.name: comparison for comparison in listed(db)}
    if name not in by_name:
        raise NotFoundError("comparison", name, by_name)
    return by_name[name]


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


def batch_names(db: Db) -> set[str]:
    """Name the batches that comparisons make of their systems' files."""
    return {batch_name(comparison, system) for comparison in listed(db) for system in sizes(db, comparison)}


def outputs_in(batch: str) -> ColumnElement[bool]:
    """Select the outputs of the system whose batch has this name, if there is one."""
    name = select(comparisons.c.name).where(comparisons.c.id == outputs.c.comparison_id).scalar_subquery()
    return name + ": " + outputs.c.system == batch


def outputs_of(db: Db, comparison: Comparison) -> dict[str, dict[str, Output]]:
    """Return the outputs by system and question, both in the order in which they were added."""
    query = (
        select(*TRACE_COLUMNS, *outputs.c["system", "question_id", "given_id", "task_inputs"])
        .join_from(outputs, traces, traces.c.key == outputs.c.trace_key)
        .where(outputs.c.comparison_id == comparison.id)
        .order_by(outputs.c.id)
    )
    by_system: dict[str, dict[str, Output]] = {}
    for row in db.execute(query):
        output = Output(as_trace(row), row.given_id, row.task_inputs)
        by_system.setdefault(row.system, {})[row.question_id] = output
    return by_system


def sizes(db: Db, comparison: Comparison) -> dict[str, int]:
    """Count each system's outputs."""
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
    """Store the pairings, each with whether its answers are identical. Other pairs are only set aside."""
    query = select(outputs.c.system, outputs.c.question_id, outputs.c.id)
    query = query.where(outputs.c.comparison_id == comparison.id)
    ids = {(system, question): id_ for system, question, id_ in db.execute(query)}
    db.execute(update(pairs).where(pairs.c.comparison_id == comparison.id).values(scheduled=False))
    rows = []
    for (question, a, b), identical in pairings:
        key = trace_key(digest([comparison.name, question, a, b]))
        rows.append((key, comparison.id, ids[a, question], ids[b, question], question, identical, True))
    insert_rows(db, pairs, rows, on_conflict="UPDATE SET scheduled = excluded.scheduled")


@no_collections()
def pairs_of(
    db: Db,
    comparison: Comparison,
    *where: ColumnElement[bool],
    limit: int | None = None,
    scheduled: bool = True,
) -> list[Pair]:
    """List pairs in a fixed random order. With `scheduled=False`, those that were set aside come too."""
    if scheduled:
        where += (pairs.c.scheduled.is_(True),)
    query = select(*pairs.c["key", "question_id", "a_id", "b_id"]).order_by(pairs.c.key).limit(limit)
    rows = db.execute(query.where(pairs.c.comparison_id == comparison.id, *where)).all()
    of_sides = select(*TRACE_COLUMNS, outputs.c.id.label("side"), outputs.c.system).join_from(
        outputs, traces, traces.c.key == outputs.c.trace_key
    )
    system, trace = {}, {}
    for ids in chunks({side for row in rows for side in (row.a_id, row.b_id)}):
        for row in db.execute(of_sides.where(outputs.c.id.in_(ids))):
            system[row.side], trace[row.side] = row.system, as_trace(row)
    return [Pair(key, question, system[a], system[b], trace[a], trace[b]) for key, question, a, b in rows]


def save_preferences(db: Db, comparison: Comparison, by_showing: Mapping[Showing, Preference]) -> None:
    """Store the preferences, except those of pairs that were deleted in the meantime."""
    for chunk in chunks(by_showing.items()):
        keys = {showing.pair_key for showing, _ in chunk}
        alive = set(db.scalars(select(pairs.c.key).where(pairs.c.key.in_(keys))))
        rows = [
            (key, comparison.fingerprint, swapped, run, *_as_row(preference))
            for (key, swapped, run), preference in chunk
            if key in alive
        ]
        replace_rows(db, preferences, rows)
    save(db, comparison.name)


def preferences_of(db: Db, comparison: Comparison, keys: Collection[int]) -> dict[Showing, Preference]:
    """Return the present judge's preferences on these pairs."""
    query = select(preferences).where(preferences.c.fingerprint == comparison.fingerprint)
    rows = (
        row for chunk in chunks(keys) for row in db.execute(query.where(preferences.c.pair_key.in_(chunk)))
    )
    by_showing = {}
    for key, _, swapped, run, share, cause, detail, critique, model, cost, seconds in rows:
        first = NoVerdict(Cause(cause), detail) if cause else share
        by_showing[Showing(key, swapped, run)] = Preference(first, critique, model, cost, seconds)
    return by_showing


@no_collections()
def shares_of(db: Db, comparison: Comparison) -> dict[Showing, float | NoVerdict]:
    """Return every preference of the present judge, without the critiques and the rest."""
    query = select(*preferences.c["pair_key", "swapped", "run", "first_share", "cause"]).join(pairs)
    query = query.where(
        pairs.c.comparison_id == comparison.id, preferences.c.fingerprint == comparison.fingerprint
    )
    return {
        Showing(key, swapped, run): NoVerdict(Cause(cause)) if cause else share
        for key, swapped, run, share, cause in db.execute(query)
    }


def first_share(share: float | None, cause: str | None, detail: str = "") -> float | NoVerdict | None:
    """Read a preference's columns, which are all null where a join found none."""
    return NoVerdict(Cause(cause), detail) if cause else share


def _as_row(preference: Preference) -> tuple[Any, ...]:
    first, critique, model, cost, seconds = preference
    return *value_columns(first), storable(critique), model, cost, seconds
