"""What a judge said in each probe of a dev trace or pair. The figures are worked out when they are read."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import JSON, Column, ColumnElement, Table, Text, delete, insert, select

from workbench.core.labels import Part
from workbench.store.db.sql import Db, metadata, owned_by, trace_column
from workbench.store.judges.judge_versions import Version
from workbench.store.pairs.comparisons import Comparison, Pair, pairs, pairs_of
from workbench.store.pairs.pair_splits import in_part, is_split

judge_trials = Table(
    "judge_trials",
    metadata,
    owned_by("version_id", "judge_versions.id", primary_key=True),
    trace_column(primary_key=True),
    Column("family", Text, nullable=False),
    Column("said", JSON, nullable=False),
)
pair_trials = Table(
    "pair_trials",
    metadata,
    owned_by("pair_key", "pairs.key", primary_key=True),
    Column("fingerprint", Text, primary_key=True),
    Column("family", Text, nullable=False),
    Column("said", JSON, nullable=False),
)


class Said(NamedTuple):
    share: float | None  # 1 is a pass, or a win for the answer shown first; None is no verdict
    critique: str


class Trials(NamedTuple):
    family: str  # the judge's
    said: Mapping[int, Mapping[str, Said]]  # by the key of the trace or pair, then by variant


def forget(db: Db, version: Version, keys: Sequence[int]) -> None:
    about_them = judge_trials.c.trace_key.in_(keys)
    db.execute(delete(judge_trials).where(judge_trials.c.version_id == version.id, about_them))


def save_for_judge(db: Db, version: Version, family: str, said: Mapping[tuple[int, str], Said]) -> None:
    db.execute(delete(judge_trials).where(judge_trials.c.version_id == version.id))
    _insert(db, judge_trials.c.trace_key, said, family=family, version_id=version.id)


def of_judge(db: Db, version: Version) -> Trials:
    return _trials(db, judge_trials.c.trace_key, judge_trials.c.version_id == version.id)


def save_for_comparison(
    db: Db, comparison: Comparison, family: str, said: Mapping[tuple[int, str], Said]
) -> None:
    db.execute(delete(pair_trials).where(_of(comparison)))
    _insert(db, pair_trials.c.pair_key, said, family=family, fingerprint=comparison.fingerprint)


def of_comparison(db: Db, comparison: Comparison) -> Trials:
    return _trials(db, pair_trials.c.pair_key, _of(comparison))


def dev_pairs(db: Db, comparison: Comparison, limit: int | None, *, probed: bool = False) -> list[Pair]:
    """List the pairs whose answers differ: those of dev or, where nothing is sealed yet, any."""
    where: list[ColumnElement[bool]] = [~pairs.c.identical]
    if is_split(db, comparison):
        where.append(in_part(comparison, Part.DEV))
    if probed:
        judged = pair_trials.c.fingerprint == comparison.fingerprint
        where.append(pairs.c.key.in_(select(pair_trials.c.pair_key).where(judged)))
    return pairs_of(db, comparison, *where, limit=limit)


def _of(comparison: Comparison) -> ColumnElement[bool]:
    keys = select(pairs.c.key).where(pairs.c.comparison_id == comparison.id)
    return (pair_trials.c.fingerprint == comparison.fingerprint) & pair_trials.c.pair_key.in_(keys)


def _insert(db: Db, key_column: Column[Any], said: Mapping[tuple[int, str], Said], **shared: Any) -> None:
    """Store one row for each trace or pair, from what was said by (key, variant)."""
    rows: dict[int, dict[str, Any]] = {}
    for (key, variant), reply in said.items():
        rows.setdefault(key, {key_column.name: key, "said": {}, **shared})["said"][variant] = reply
    if rows:
        db.execute(insert(key_column.table), list(rows.values()))


def _trials(db: Db, key: Column[Any], where: ColumnElement[bool]) -> Trials:
    rows = db.execute(
        select(key.label("key"), *key.table.c["family", "said"]).where(where).order_by(key)
    ).all()
    said = {row.key: {variant: Said(*reply) for variant, reply in row.said.items()} for row in rows}
    return Trials(rows[0].family if rows else "", said)
