"""Scorers, whose versions never change, and their scores on each batch."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from math import fsum
from typing import Any, NamedTuple

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ColumnElement,
    Double,
    Float,
    Index,
    Integer,
    Row,
    Table,
    Text,
    UniqueConstraint,
    delete,
    exists,
    insert,
    select,
    update,
)

from workbench.core.errors import NotFoundError
from workbench.core.hashing import ids_by_key, trace_key
from workbench.core.text import storable
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict
from workbench.scoring.scale import Score
from workbench.store.data.batches import Batch, batches, members
from workbench.store.data.traces import TRACE_COLUMNS, as_trace, traces
from workbench.store.db.sql import Db, chunks, insert_rows, metadata, owned_by, replace_rows, trace_column
from workbench.store.judges import judge_versions
from workbench.store.judges.outcomes import value_columns
from workbench.store.labelling.modes import modes
from workbench.store.labelling.splits import in_any_test

scorers = Table(
    "scorers",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("spec", JSON, nullable=False),
    Column("current", Boolean, nullable=False),
    UniqueConstraint("name", "fingerprint"),
)
# Kept by batch, so that a batch's lowest scores come straight from the index.
scores = Table(
    "scores",
    metadata,
    owned_by("scorer_id", "scorers.id", primary_key=True),
    owned_by("batch_id", "batches.id", primary_key=True),
    trace_column(primary_key=True),
    Column("value", Float),
    Column("cause", Text),  # why there is no value
    Column("detail", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("critique", Text, nullable=False),
    Column("model", Text, nullable=False),
    Index(None, "scorer_id", "batch_id", "value", "trace_key"),
)
# Kept as scores are saved, so that no page adds up a whole batch.
sums = Table(
    "score_sums",
    metadata,
    owned_by("scorer_id", "scorers.id", primary_key=True),
    owned_by("batch_id", "batches.id", primary_key=True),
    Column("cause", Text, primary_key=True),  # empty for the traces that have a value
    Column("n", Integer, nullable=False),
    Column("total", Double, nullable=False),
    Column("squares", Double, nullable=False),
)
_SCORE_COLUMNS = tuple(scores.c["value", "cause", "detail", "label", "critique", "model"])


@dataclass(frozen=True, slots=True)
class Scorer:
    id: int
    name: str
    fingerprint: str
    spec: Mapping[str, Any]  # a judges.spec.JudgeSpec with a rubric, as JSON


class Scored(NamedTuple):
    trace: Trace
    score: Score | None  # None until tried
    sealed: bool  # the score is a test verdict of a judge made of this scorer


class Totals(NamedTuple):
    """Of a whole batch."""

    scored: int
    mean: float
    variance: float
    causes: Mapping[Cause, int]  # of the traces with no score
    unscored: int  # not tried yet


class Listing(StrEnum):
    LOWEST = "lowest"
    HIGHEST = "highest"
    NO_SCORE = "no score"


def listed(db: Db) -> list[Scorer]:
    """List each scorer's current version."""
    query = select(*scorers.c["id", "name", "fingerprint", "spec"]).where(scorers.c.current)
    return [Scorer(*row) for row in db.execute(query.order_by(scorers.c.name))]


def every_version(db: Db) -> list[Scorer]:
    return [Scorer(*row) for row in db.execute(select(*scorers.c["id", "name", "fingerprint", "spec"]))]


def named(db: Db, name: str) -> Scorer:
    known = {scorer.name: scorer for scorer in listed(db)}
    if name not in known:
        raise NotFoundError("scorer", name, known)
    return known[name]


def save_scorer(db: Db, name: str, fingerprint: str, spec: Mapping[str, Any]) -> Scorer:
    """Make this the scorer's current version. One that it had before comes back with its scores."""
    same_name, same_version = scorers.c.name == name, scorers.c.fingerprint == fingerprint
    if db.scalar(select(scorers.c.id).where(same_name, same_version)) is None:
        db.execute(insert(scorers).values(name=name, fingerprint=fingerprint, spec=spec, current=True))
    db.execute(update(scorers).where(same_name).values(current=same_version))
    return named(db, name)


def save(db: Db, scorer: Scorer, batch: Batch, by_trace: Mapping[str, Score]) -> None:
    by_key = {trace_key(id_): score for id_, score in by_trace.items()}
    for keys in chunks(sorted(by_key)):
        _add_to_sums(db, scorer, batch, keys, -1)
        replace_rows(db, scores, [(scorer.id, batch.id, key, *_as_row(by_key[key])) for key in keys])
        _add_to_sums(db, scorer, batch, keys, +1)


def forget(db: Db, scorer: Scorer, keys: list[int]) -> None:
    """Delete the scores of these traces, in every batch."""
    holding = select(members.c.batch_id).where(members.c.trace_key.in_(keys))
    for row in db.execute(select(batches).where(batches.c.id.in_(holding))).all():
        batch = Batch(*row)
        _add_to_sums(db, scorer, batch, keys, -1)
        db.execute(delete(scores).where(_of(scorer, batch), scores.c.trace_key.in_(keys)))


def page(db: Db, scorer: Scorer, batch: Batch, after: int | None, size: int) -> list[Scored]:
    """Read the batch in key order after this key. Sealed rows are for running and for totals only."""
    if after is None:
        return _rows(db, scorer, batch, size)
    return _rows(db, scorer, batch, size, members.c.trace_key > after)


def by_id(db: Db, scorer: Scorer, batch: Batch, ids: Collection[str]) -> list[Scored]:
    """Read those of these traces that are in the batch."""
    return [
        row
        for keys in chunks(sorted(map(trace_key, ids)))
        for row in _rows(db, scorer, batch, len(keys), members.c.trace_key.in_(keys))
    ]


def totals(db: Db, scorer: Scorer, batch: Batch) -> Totals:
    query = select(sums).where(sums.c.scorer_id == scorer.id, sums.c.batch_id == batch.id, sums.c.n > 0)
    rows = {row.cause: row for row in db.execute(query)}
    valued = rows.pop("", None)
    causes = {Cause(cause): row.n for cause, row in rows.items()}
    rest = batch.size - sum(causes.values())
    if valued is None:
        return Totals(0, 0, 0, causes, rest)
    mean = valued.total / valued.n
    return Totals(valued.n, mean, max(valued.squares / valued.n - mean**2, 0), causes, rest - valued.n)


def ranked(
    db: Db, scorer: Scorer, batch: Batch, listing: Listing, start: int, size: int
) -> list[tuple[Trace, Score]]:
    """Read a page of scores. It is used for tuning, so it has no test trace of any failure mode."""
    value, key = scores.c.value, scores.c.trace_key
    query = select(*TRACE_COLUMNS, *_SCORE_COLUMNS).join_from(scores, traces, traces.c.key == key)
    query = query.where(_of(scorer, batch), ~in_any_test(key))
    match listing:
        case Listing.LOWEST:
            query = query.where(value.is_not(None)).order_by(value, key)
        case Listing.HIGHEST:
            query = query.where(value.is_not(None)).order_by(value.desc(), key.desc())
        case Listing.NO_SCORE:
            query = query.where(value.is_(None)).order_by(value, key)
    return [(as_trace(row), _as_score(row)) for row in db.execute(query.offset(start).limit(size))]


def everywhere(db: Db, scorer: Scorer) -> dict[str, Score]:
    """Read the scorer's scores in all batches, by trace id. They are to make verdicts of, never to show."""
    query = select(traces.c.id, *_SCORE_COLUMNS).join_from(scores, traces, traces.c.key == scores.c.trace_key)
    return {row.id: _as_score(row) for row in db.execute(query.where(scores.c.scorer_id == scorer.id))}


def batches_of(db: Db, scorer: Scorer) -> list[str]:
    """Name the batches in which the scorer has scores."""
    scored = exists().where(scores.c.scorer_id == scorer.id, scores.c.batch_id == batches.c.id)
    return list(db.scalars(select(batches.c.name).where(scored).order_by(batches.c.id)))


def outside(db: Db, batch: Batch, ids: Iterable[str]) -> list[str]:
    """Return those of the ids that are not in the batch."""
    missing = ids_by_key(ids)
    query = select(members.c.trace_key).where(members.c.batch_id == batch.id)
    for keys in chunks(list(missing)):
        for key in db.scalars(query.where(members.c.trace_key.in_(keys))):
            del missing[key]
    return list(missing.values())


def _add_to_sums(db: Db, scorer: Scorer, batch: Batch, keys: list[int], sign: int) -> None:
    query = select(scores.c.cause, scores.c.value).where(_of(scorer, batch), scores.c.trace_key.in_(keys))
    by_cause = defaultdict(list)
    for cause, value in db.execute(query):
        by_cause[cause or ""].append(value or 0.0)
    changes = []
    for cause, values in by_cause.items():
        total, squares = fsum(values), fsum(value * value for value in values)
        changes.append((scorer.id, batch.id, cause, sign * len(values), sign * total, sign * squares))
    added = ", ".join(f"{name} = score_sums.{name} + excluded.{name}" for name in ("n", "total", "squares"))
    insert_rows(db, sums, changes, on_conflict=f"UPDATE SET {added}")


def _of(scorer: Scorer, batch: Batch) -> ColumnElement[bool]:
    return (scores.c.scorer_id == scorer.id) & (scores.c.batch_id == batch.id)


def _rows(db: Db, scorer: Scorer, batch: Batch, size: int, *where: ColumnElement[bool]) -> list[Scored]:
    key = members.c.trace_key
    sealed = in_any_test(key, modes.c.name.in_(_modes_judged_by(db, scorer))).label("sealed")
    query = (
        select(*TRACE_COLUMNS, sealed, *_SCORE_COLUMNS)
        .join_from(members, traces, traces.c.key == key)
        .outerjoin(scores, _of(scorer, batch) & (scores.c.trace_key == key))
        .where(members.c.batch_id == batch.id, *where)
    )
    rows = db.execute(query.order_by(key).limit(size))
    return [Scored(as_trace(row), None if row.model is None else _as_score(row), row.sealed) for row in rows]


def _modes_judged_by(db: Db, scorer: Scorer) -> set[str]:
    """Name the failure modes that any version of the scorer judges: its next version tunes that judge."""
    specs = db.scalars(select(scorers.c.spec).where(scorers.c.name == scorer.name))
    rubrics = [(spec["model"], spec["rubric"]) for spec in specs]

    def uses_it(spec: Mapping[str, Any]) -> bool:
        in_panel = any(uses_it(member["spec"]) for member in spec.get("members", ()))
        return in_panel or (spec["model"], spec.get("rubric")) in rubrics

    return {judge.mode for judge in judge_versions.every_version(db) if uses_it(judge.spec)}


def _as_score(row: Row[*tuple[Any, ...]]) -> Score:
    value = NoVerdict(Cause(row.cause), row.detail) if row.cause else row.value
    return Score(value, row.label, row.critique, row.model)


def _as_row(score: Score) -> tuple[Any, ...]:
    return *value_columns(score.value), score.label, storable(score.critique), score.model
