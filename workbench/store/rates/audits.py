"""A batch's audit: its design, its draws, and the labels that those have so far."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    Index,
    Integer,
    Row,
    Select,
    Table,
    Text,
    UniqueConstraint,
    case,
    delete,
    func,
    insert,
    select,
    update,
)

from workbench.calibration.audit_state import Audit, StratumCounts
from workbench.calibration.looks import error_in_rounds, error_outside_rounds
from workbench.calibration.strata import Mistakes, Stratum
from workbench.core.errors import WorkbenchError
from workbench.core.hashing import trace_key
from workbench.core.labels import Mode
from workbench.core.traces import Trace
from workbench.core.verdicts import Verdict
from workbench.store.data.batches import Batch, batches, members
from workbench.store.data.trace_details import day_of_trace
from workbench.store.data.traces import TRACE_COLUMNS, as_trace, traces
from workbench.store.db.sql import Db, chunks, insert_rows, metadata, owned_by, trace_column
from workbench.store.judges.outcomes import RISK, outcome_on, outcomes
from workbench.store.labelling.labels import blind_finals, finals, labels
from workbench.store.labelling.modes import modes
from workbench.store.labelling.splits import outside_test
from workbench.store.rates.drawing import DrawState, Look, draw_from, sizes_of, states_of, stratum_counts
from workbench.store.rates.pools import in_any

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
    test_round: int = 1  # the audit can refute validations on this test split, and on earlier ones
    limit: float | None = None  # see `Audit.limit`
    first_round: int = 1  # the first look that was drawn with a limit

    def check_seed(self, seed: int | None) -> None:
        if seed not in (None, self.seed):
            raise WorkbenchError(f"This audit keeps its seed, {self.seed}. Leave the seed out.")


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


def stratum_sizes(db: Db, mode: Mode, batch: Batch, design: Design) -> dict[Stratum, int]:
    return sizes_of(db, _stratified(mode, batch, design).subquery())


def draw(
    db: Db, mode: Mode, batch: Batch, design: Design, plan: Mapping[Stratum, int]
) -> list[tuple[int, str]]:
    return draw_from(db, _stratified(mode, batch, design).subquery(), design.seed, plan)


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


def by_slice(
    db: Db, mode: Mode, batch: Batch, look: int, sample: Sequence[Trace], slice_of: Callable[[Trace], str]
) -> dict[str, Audit]:
    """Count one look's draws in each slice, with the strata's sizes as in this random sample of the batch.

    Test traces are a stratum with no draws, since their labels stay sealed.
    """
    design, open_draws = _open_draws(db, mode, batch, look)
    drawn = defaultdict(list)
    for trace, stratum, state in open_draws:
        drawn[slice_of(trace), stratum].append(state)
    name_of = {trace_key(trace.id): slice_of(trace) for trace in sample}
    sampled = _stratified(mode, batch, design).where(members.c.trace_key.in_(name_of))
    sizes = Counter((name_of[key], Stratum(stratum)) for key, stratum in db.execute(sampled))
    strata = defaultdict(list)
    for name, stratum in sorted(sizes.keys() | drawn.keys()):
        in_slice = drawn[name, stratum]
        strata[name].append(stratum_counts(stratum, max(sizes[name, stratum], len(in_slice)), in_slice))
    return {name: Audit(design.guide, design.seed, design.mistakes, tuple(strata[name])) for name in strata}


def by_day(
    db: Db, mode: Mode, batch: Batch, look: int, without: Sequence[Batch]
) -> list[tuple[str, StratumCounts]]:
    """Count each day's traces and draws by stratum, as `by_slice` does, leaving out other batches' traces."""
    design, open_draws = _open_draws(db, mode, batch, look)
    key, drawn = members.c.trace_key, defaultdict(list)
    kept = _stratified(mode, batch, design)
    if without:
        kept = kept.where(~in_any(without, key))
    for chunk in chunks(open_draws):
        keys = [trace_key(trace.id) for trace, _, _ in chunk]
        kept_keys = set(db.scalars(kept.where(key.in_(keys))))
        for trace, stratum, state in chunk:
            if trace_key(trace.id) in kept_keys:
                drawn[trace.time[:10], stratum].append(state)
    dated = kept.join(traces, traces.c.key == key).add_columns(day_of_trace(db).label("day")).subquery()
    cell = dated.c["day", "stratum"]
    rows = db.execute(select(*cell, func.count().label("size")).group_by(*cell))
    sizes = Counter({(row.day, Stratum(row.stratum)): row.size for row in rows})
    return [
        (
            day,
            stratum_counts(stratum, max(sizes[day, stratum], len(drawn[day, stratum])), drawn[day, stratum]),
        )
        for day, stratum in sorted(sizes.keys() | drawn.keys())
    ]


def _open_draws(
    db: Db, mode: Mode, batch: Batch, look: int
) -> tuple[Design, list[tuple[Trace, Stratum, DrawState]]]:
    """Fetch one look's draws that are outside the test split."""
    row = db.execute(select(audits).where(*_of(mode, batch))).one()
    keys = [*row.earlier_looks, _present_look(db, row)][look - 1]["keys"]
    stratum_of = {key: Stratum(name) for name in keys if name != Stratum.TEST for key in keys[name]}
    state, drawn = states_of(db, mode, stratum_of), []
    for chunk in chunks(stratum_of):
        for trace in map(as_trace, db.execute(select(*TRACE_COLUMNS).where(traces.c.key.in_(chunk)))):
            key = trace_key(trace.id)
            if state[key].outside_test:
                drawn.append((trace, stratum_of[key], state[key]))
    return as_design(row.design), drawn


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


def as_design(stored: Mapping[str, Any]) -> Design:
    return Design(**{**stored, "mistakes": Mistakes(*stored["mistakes"])})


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


def _stratified(mode: Mode, batch: Batch, design: Design) -> Select[*tuple[Any, ...]]:
    key, second = members.c.trace_key, outcomes.alias()
    source = members.outerjoin(outcomes, outcome_on(design.version_id, key))
    passed, flagged = outcomes.c.result == _PASS, outcomes.c.result == _FAIL
    rules = [(~outside_test(mode, key), Stratum.TEST)]
    if design.second_version_id:
        source = source.outerjoin(
            second, (second.c.trace_key == key) & (second.c.version_id == design.second_version_id)
        )
        rules.append((passed & (second.c.result == _FAIL), Stratum.PASSED_IN_DOUBT))
        rules.append((flagged & (second.c.result == _PASS), Stratum.FLAGGED_IN_DOUBT))
    if design.cutoffs:
        of_passes, of_flags = design.cutoffs
        rules.append((passed & (of_passes < RISK), Stratum.PASSED_IN_DOUBT))
        rules.append((flagged & (of_flags > RISK), Stratum.FLAGGED_IN_DOUBT))
    rules += [(passed, Stratum.PASSED), (flagged, Stratum.FLAGGED)]
    stratum = case(*((rule, name.value) for rule, name in rules), else_=Stratum.NO_VERDICT.value)
    return select(key, stratum.label("stratum")).select_from(source).where(members.c.batch_id == batch.id)
