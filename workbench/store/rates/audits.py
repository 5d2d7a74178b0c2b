"""A batch's audit for one failure mode: its draws, and the labels that those have so far."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    Index,
    Integer,
    Row,
    Table,
    Text,
    UniqueConstraint,
    delete,
    insert,
    select,
    update,
)

from workbench.calibration.audit_state import Audit, StratumCounts
from workbench.calibration.looks import error_in_rounds, error_outside_rounds
from workbench.calibration.strata import Stratum
from workbench.core.labels import Mode
from workbench.store.data.batches import Batch, batches
from workbench.store.data.traces import traces
from workbench.store.db.sql import Db, chunks, insert_rows, metadata, owned_by, trace_column
from workbench.store.labelling.labels import blind_finals, finals, labels
from workbench.store.labelling.modes import modes
from workbench.store.rates.audit_design import Design, as_design
from workbench.store.rates.drawing import Look, states_of, stratum_counts

audits = Table(
    "audits",
    metadata,
    Column("id", Integer, primary_key=True),
    owned_by("mode_id", "modes.id"),
    owned_by("batch_id", "batches.id"),
    Column("design", JSON, nullable=False),
    Column("sizes", JSON, nullable=False),  # of the strata at the draw; later verdicts do not move them
    Column("earlier_looks", JSON, nullable=False, server_default="[]"),  # each a Look, oldest first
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


def design_of(db: Db, mode: Mode, batch: Batch) -> Design | None:
    stored = db.scalar(select(audits.c.design).where(*_of(mode, batch)))
    return stored and as_design(stored)


def of_mode(db: Db, mode: Mode) -> list[tuple[Batch, Design]]:
    """List the audited batches, in the order in which their audits began."""
    query = select(batches, audits.c.design).join_from(audits, batches).where(audits.c.mode_id == mode.id)
    return [(Batch(*batch), as_design(design)) for *batch, design in db.execute(query.order_by(audits.c.id))]


def in_rounds_labelled_after(db: Db, log_end: int) -> list[tuple[str, Batch]]:
    """Give the mode and batch of each audit with a limit whose draws were labelled after `log_end`."""
    keys = select(labels.c.trace_key).where(labels.c.id > log_end)
    labelled = audits.c.id.in_(select(draws.c.audit_id).where(draws.c.trace_key.in_(keys)))
    query = select(modes.c.name, audits.c.design, batches).join_from(audits, batches).join(modes)
    return [
        (mode, Batch(*batch))
        for mode, design, *batch in db.execute(query.where(labelled))
        if as_design(design).limit is not None
    ]


def set_limit(db: Db, mode: Mode, batch: Batch, limit: float) -> None:
    """Give the audit a limit, or another one. The looks so far keep the error that they spent."""
    row = db.execute(select(audits).where(*_of(mode, batch))).one()
    design = as_design(row.design)
    if design.limit is None:
        design = replace(design, first_round=len(row.earlier_looks) + 2)
    db.execute(
        update(audits).where(audits.c.id == row.id).values(design=asdict(replace(design, limit=limit)))
    )


def batch_guided_by(db: Db, version_ids: Collection[int]) -> str | None:
    """Name a batch whose audit needs any of these versions for a top-up."""
    for batch, design in db.execute(select(batches.c.name, audits.c.design).join_from(audits, batches)):
        if design["version_id"] in version_ids or design["second_version_id"] in version_ids:
            return str(batch)
    return None


def save(
    db: Db,
    mode: Mode,
    batch: Batch,
    design: Design,
    sizes: Mapping[Stratum, int],
    drawn: list[tuple[int, str]],
) -> None:
    """Start the audit, or replace its draws. A look that was conclusive is kept, to stand in meanwhile.

    So is any look of an audit with a limit, since a round can be abandoned for what its first labels show.
    """
    row = db.execute(select(audits).where(*_of(mode, batch))).first()
    if row is None:
        values = {"mode_id": mode.id, "batch_id": batch.id, "design": asdict(design), "sizes": dict(sizes)}
        audit_id = db.execute(insert(audits).values(values).returning(audits.c.id)).scalar_one()
    else:
        audit_id, looks, so_far = row.id, row.earlier_looks, current(db, mode, batch)
        if so_far and (so_far.is_conclusive or so_far.limit is not None):
            looks = [*looks, _present_look(db, row)]
        db.execute(
            update(audits).where(audits.c.id == audit_id).values(sizes=dict(sizes), earlier_looks=looks)
        )
        db.execute(delete(draws).where(draws.c.audit_id == audit_id))
    for chunk in chunks(drawn):
        insert_rows(db, draws, [(audit_id, key, stratum) for key, stratum in chunk])


def current(db: Db, mode: Mode, batch: Batch) -> Audit | None:
    """Return the audit with the final labels that count today, however they arrived."""
    row = db.execute(select(audits).where(*_of(mode, batch))).first()
    if row is None:
        return None
    design, looks = as_design(row.design), [*row.earlier_looks, _present_look(db, row)]
    state = states_of(db, mode, {key for look in looks for keys in look["keys"].values() for key in keys})
    audit, errors = None, _errors(design, looks)
    for number, look in enumerate(looks, 1):
        drawn = {Stratum(name): [state[key] for key in look["keys"].get(name, ())] for name in look["sizes"]}
        strata = [stratum_counts(stratum, look["sizes"][stratum], drawn[stratum]) for stratum in drawn]
        late = batch.size - sum(look["sizes"].values())
        if late > 0:
            strata.append(StratumCounts(Stratum.LATE, late))
        sealed = any(not draw.outside_test for name in drawn.keys() - {Stratum.TEST} for draw in drawn[name])
        tied = sum(draw.tied for name in drawn for draw in drawn[name])
        audit = Audit(
            design.guide,
            design.seed,
            design.mistakes,
            tuple(strata),
            sealed,
            tied,
            look=number,
            before_top_up=audit,
            limit=design.limit,
            errors=tuple(errors[:number]),
        )
    return audit


def looks_of(db: Db, mode: Mode, batch: Batch) -> list[Look]:
    """List the audit's looks, up to the present one."""
    row = db.execute(select(audits).where(*_of(mode, batch))).one()
    return [*row.earlier_looks, _present_look(db, row)]


def drawn_ids(db: Db, mode: Mode, batch: Batch) -> dict[str, bool]:
    """Say whether each draw still lacks a final label. The test split's traces are listed only if they do."""
    unlabelled = finals.c.verdict.is_(None)
    query = (
        select(traces.c.id, unlabelled)
        .join_from(audits, draws)
        .join(traces, traces.c.key == draws.c.trace_key)
        .outerjoin(finals, blind_finals(mode) & (finals.c.trace_key == draws.c.trace_key))
        .where(*_of(mode, batch), unlabelled | (draws.c.stratum != Stratum.TEST.value))
    )
    return dict(db.execute(query).all())


def _errors(design: Design, looks: Sequence[Look]) -> list[float]:
    if design.limit is None:
        return []
    errors: list[float] = []
    for look in looks:
        in_test = look["sizes"].get(Stratum.TEST, 0)
        drawn, size = sum(map(len, look["keys"].values())), sum(look["sizes"].values())
        if len(errors) + 1 < design.first_round:
            errors.append(error_outside_rounds(errors))
        else:
            errors.append(error_in_rounds(errors, drawn - in_test, size - in_test))
    return errors


def _present_look(db: Db, audit: Row[*tuple[Any, ...]]) -> Look:
    keys = defaultdict(list)
    for row in db.execute(select(draws).where(draws.c.audit_id == audit.id)):
        keys[row.stratum].append(row.trace_key)
    return Look(sizes=audit.sizes, keys=dict(keys))


def _of(mode: Mode, batch: Batch) -> tuple[Any, ...]:
    return audits.c.mode_id == mode.id, audits.c.batch_id == batch.id
