"""A batch's audit: its design, its draws, and the labels that those have so far."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    Index,
    Integer,
    Select,
    Table,
    Text,
    UniqueConstraint,
    case,
    delete,
    exists,
    func,
    insert,
    select,
)

from workbench.calibration.strata import Audit, Mistakes, Stratum, StratumCounts
from workbench.core.hashing import trace_key
from workbench.core.labels import Choice, Mode
from workbench.core.verdicts import Verdict
from workbench.store.batches import Batch, batches, members
from workbench.store.labels import current_finals, finals, labels
from workbench.store.outcomes import outcomes
from workbench.store.splits import outside_test
from workbench.store.sql import Db, chunks, insert_rows, metadata, owned_by, trace_column
from workbench.store.traces import traces

audits = Table(
    "audits",
    metadata,
    Column("id", Integer, primary_key=True),
    owned_by("mode_id", "modes.id"),
    owned_by("batch_id", "batches.id"),
    Column("design", JSON, nullable=False),
    Column("sizes", JSON, nullable=False),  # of the strata at the draw; later verdicts do not move them
    UniqueConstraint("mode_id", "batch_id"),
)
draws = Table(
    "audit_draws",
    metadata,
    owned_by("audit_id", "audits.id", primary_key=True),
    trace_column(primary_key=True),
    Column("stratum", Text, nullable=False),
    Index(None, "trace_key"),
    sqlite_with_rowid=False,
)
_PASS, _FAIL = Verdict.PASS.value, Verdict.FAIL.value


@dataclass(frozen=True, slots=True)
class Design:
    """What decides the draws, apart from the budget. A top-up keeps it."""

    guide: str
    version_id: int
    seed: int
    mistakes: Mistakes
    cutoffs: tuple[float, float] | None = None  # see `doubt_cutoffs`
    second_version_id: int | None = None  # a verdict is in doubt where this judge gives the other one
    before_top_up: Mapping[str, int] | None = None  # each stratum's draws when the audit was last finished


def design_of(db: Db, mode: Mode, batch: Batch) -> Design | None:
    stored = db.scalar(select(audits.c.design).where(*_of(mode, batch)))
    return stored and Design(**stored | {"mistakes": Mistakes(*stored["mistakes"])})


def batch_guided_by(db: Db, version_ids: Collection[int]) -> str | None:
    """One whose audit needs any of these versions for a top-up."""
    for batch, design in db.execute(select(batches.c.name, audits.c.design).join_from(audits, batches)):
        if design["version_id"] in version_ids or design["second_version_id"] in version_ids:
            return str(batch)
    return None


def stratum_sizes(db: Db, mode: Mode, batch: Batch, design: Design) -> dict[Stratum, int]:
    """This reads the whole batch."""
    stratified = _stratified(mode, batch, design).subquery()
    sizes = dict(db.execute(select(stratified.c.stratum, func.count()).group_by(stratified.c.stratum)).all())
    return {stratum: sizes[stratum] for stratum in Stratum if stratum in sizes}


def draw(
    db: Db, mode: Mode, batch: Batch, design: Design, plan: Mapping[Stratum, int]
) -> list[tuple[int, str]]:
    """Each stratum's first traces in key order, which is random, from a start that the seed sets.

    A larger plan therefore draws the same traces and more, and is as random a sample as the smaller one.
    """
    stratified = _stratified(mode, batch, design).subquery()
    key, start = stratified.c.trace_key, _start(design)
    drawn: list[tuple[int, str]] = []
    for stratum, wanted in plan.items():
        keys: list[int] = []
        for stretch in (key >= start, key < start):
            query = select(key).where(stratified.c.stratum == stratum.value, stretch)
            keys += db.scalars(query.order_by(key).limit(wanted - len(keys)))
        drawn += [(each, stratum.value) for each in keys]
    return drawn


def save(
    db: Db,
    mode: Mode,
    batch: Batch,
    design: Design,
    sizes: Mapping[Stratum, int],
    drawn: list[tuple[int, str]],
) -> None:
    db.execute(delete(audits).where(*_of(mode, batch)))
    values = {"mode_id": mode.id, "batch_id": batch.id, "design": asdict(design), "sizes": dict(sizes)}
    audit_id = db.execute(insert(audits).values(values).returning(audits.c.id)).scalar_one()
    for chunk in chunks(drawn):
        insert_rows(db, draws, [(audit_id, *row) for row in chunk])


def standing(db: Db, mode: Mode, batch: Batch) -> Audit | None:
    """The audit with the final labels that count today, however they arrived."""
    if (design := design_of(db, mode, batch)) is None:
        return None
    sizes = db.execute(select(audits.c.sizes).where(*_of(mode, batch))).scalar_one()
    start, key = _start(design), draws.c.trace_key
    rows = db.execute(_state(mode, batch).order_by(key < start, key)).all()
    sealed = any(not row.open and row.stratum != Stratum.TEST for row in rows)

    def of_first(most: Mapping[str, int]) -> Audit:
        strata = []
        for name, size in sizes.items():
            own = [row for row in rows if row.stratum == name][: most.get(name, 0)]
            verdicts = Counter(row.verdict for row in own)
            counts = len(own), len(own) - verdicts[None], verdicts[_FAIL], sum(row.skipped for row in own)
            strata.append(StratumCounts(Stratum(name), size, *counts))
        if (late := batch.size - sum(sizes.values())) > 0:
            strata.append(StratumCounts(Stratum.LATE, late))
        return Audit(
            design.guide, design.seed, design.mistakes, strata, sealed, sum(row.tied for row in rows)
        )

    whole = of_first(sizes)
    if design.before_top_up and not whole.finished and (earlier := of_first(design.before_top_up)).finished:
        return replace(whole, before_top_up=earlier)
    return whole


def drawn_ids(db: Db, mode: Mode, batch: Batch) -> dict[str, bool]:
    """Whether each draw still lacks a final label. The test split's traces are listed only if they do."""
    state = _state(mode, batch).subquery()
    unlabelled = state.c.verdict.is_(None)
    query = select(traces.c.id, unlabelled).join_from(state, traces, traces.c.key == state.c.trace_key)
    return dict(db.execute(query.where(unlabelled | (state.c.stratum != Stratum.TEST.value))).all())


def _start(design: Design) -> int:
    return trace_key(f"audit {design.seed}")


def _of(mode: Mode, batch: Batch) -> tuple[Any, ...]:
    return audits.c.mode_id == mode.id, audits.c.batch_id == batch.id


def _state(mode: Mode, batch: Batch) -> Select[*tuple[Any, ...]]:
    skipped = finals.c.trace_key.is_(None) & exists().where(
        labels.c.mode_id == mode.id,
        labels.c.trace_key == draws.c.trace_key,
        labels.c.choice == Choice.SKIP.value,
        labels.c.criteria_version >= mode.criteria.meaning,
    )
    is_open = outside_test(mode, draws.c.trace_key)
    return (
        select(
            draws.c.trace_key,
            draws.c.stratum,
            finals.c.verdict,
            skipped.label("skipped"),
            (finals.c.trace_key.is_not(None) & finals.c.verdict.is_(None)).label("tied"),
            is_open.label("open"),
        )
        .join_from(audits, draws)
        .outerjoin(finals, current_finals(mode) & (finals.c.trace_key == draws.c.trace_key))
        .where(*_of(mode, batch))
    )


def _stratified(mode: Mode, batch: Batch, design: Design) -> Select[*tuple[Any, ...]]:
    key, second = members.c.trace_key, outcomes.alias()
    source = members.outerjoin(
        outcomes, (outcomes.c.trace_key == key) & (outcomes.c.version_id == design.version_id)
    )
    passed, flagged = outcomes.c.result == _PASS, outcomes.c.result == _FAIL
    rules = [(~outside_test(mode, key), Stratum.TEST)]
    if design.second_version_id:
        source = source.outerjoin(
            second, (second.c.trace_key == key) & (second.c.version_id == design.second_version_id)
        )
        rules.append((passed & (second.c.result == _FAIL), Stratum.PASSED_IN_DOUBT))
        rules.append((flagged & (second.c.result == _PASS), Stratum.FLAGGED_IN_DOUBT))
    if design.cutoffs:
        rules.append((passed & (outcomes.c.fail_probability > design.cutoffs[0]), Stratum.PASSED_IN_DOUBT))
        rules.append((flagged & (outcomes.c.fail_probability < design.cutoffs[1]), Stratum.FLAGGED_IN_DOUBT))
    rules += [(passed, Stratum.PASSED), (flagged, Stratum.FLAGGED)]
    stratum = case(*((rule, name.value) for rule, name in rules), else_=Stratum.NO_VERDICT.value)
    return select(key, stratum.label("stratum")).select_from(source).where(members.c.batch_id == batch.id)
