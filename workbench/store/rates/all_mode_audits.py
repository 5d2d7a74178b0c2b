"""A batch's audit of all failure modes, which shares only its labels with each mode's own audit."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import JSON, Column, Subquery, Table, case, delete, func, insert, select

from workbench.calibration.all_modes import AllModesAudit
from workbench.calibration.audit_state import Audit, StratumCounts
from workbench.calibration.strata import Mistakes, Stratum
from workbench.core.labels import Mode
from workbench.core.verdicts import Verdict
from workbench.store.data.batches import Batch, batches, members
from workbench.store.data.traces import traces
from workbench.store.db.sql import Db, chunks, metadata, owned_by
from workbench.store.judges.outcomes import outcomes
from workbench.store.labelling.splits import in_any_test
from workbench.store.rates.drawing import DrawState, Look, states_of, stratum_counts

all_mode_audits = Table(
    "all_mode_audits",
    metadata,
    owned_by("batch_id", "batches.id", primary_key=True),
    Column("design", JSON, nullable=False),
    Column("looks", JSON, nullable=False),  # each a Look, oldest first
)
_PASS, _FAIL = Verdict.PASS.value, Verdict.FAIL.value
_SKIPPED = DrawState(None, skipped=True, tied=False, outside_test=True)
_GUIDE = "the verdicts of every failure mode's judge"


@dataclass(frozen=True, slots=True)
class Design:
    """What decides the draws, apart from the budget. A top-up keeps it."""

    version_ids: Sequence[int]
    seed: int
    mistakes: Mistakes
    test_rounds: Mapping[str, int]  # of each failure mode when it was drawn, by the mode's id


def design_of(db: Db, batch: Batch) -> Design | None:
    stored = db.scalar(select(all_mode_audits.c.design).where(all_mode_audits.c.batch_id == batch.id))
    return stored and Design(**{**stored, "mistakes": Mistakes(*stored["mistakes"])})


def listed(db: Db) -> list[tuple[Batch, Design]]:
    audited = db.execute(select(batches).join(all_mode_audits).order_by(batches.c.id)).all()
    designs = ((Batch(*row), design_of(db, Batch(*row))) for row in audited)
    return [(batch, design) for batch, design in designs if design]


def strata(batch: Batch, design: Design) -> Subquery:
    """Select each trace's key and stratum: flagged by any of the judges, passed by all, or neither."""
    key = members.c.trace_key
    of_guides = (outcomes.c.trace_key == key, outcomes.c.version_id.in_(design.version_ids))
    flags = select(func.count()).where(*of_guides, outcomes.c.result == _FAIL).scalar_subquery()
    passes = select(func.count()).where(*of_guides, outcomes.c.result == _PASS).scalar_subquery()
    stratum = case(
        (in_any_test(key), Stratum.TEST.value),
        (flags > 0, Stratum.FLAGGED.value),
        (passes == max(len(design.version_ids), 1), Stratum.PASSED.value),
        else_=Stratum.NO_VERDICT.value,
    )
    return select(key, stratum.label("stratum")).where(members.c.batch_id == batch.id).subquery()


def save(
    db: Db, batch: Batch, design: Design, sizes: Mapping[Stratum, int], drawn: Sequence[tuple[int, str]]
) -> None:
    """Start the audit, or add a look. The earlier looks stand in until this one has its labels."""
    keys = {stratum.value: [key for key, name in drawn if name == stratum] for stratum in sizes}
    look = Look(sizes={stratum.value: size for stratum, size in sizes.items()}, keys=keys)
    earlier = [other for other in _looks(db, batch) if other != look]
    db.execute(delete(all_mode_audits).where(all_mode_audits.c.batch_id == batch.id))
    db.execute(
        insert(all_mode_audits).values(batch_id=batch.id, design=asdict(design), looks=[*earlier, look])
    )


def drawn_ids(db: Db, batch: Batch, modes: Sequence[Mode]) -> dict[str, list[str]]:
    """Name the modes in which each draw lacks a final label, by id. Nobody is asked about test traces."""
    by_stratum = _looks(db, batch)[-1]["keys"]
    keys = [key for name in by_stratum if name != Stratum.TEST for key in by_stratum[name]]
    states = {mode.name: states_of(db, mode, keys) for mode in modes}
    return {
        id_: [mode for mode in states if states[mode][key].verdict is None]
        for chunk in chunks(keys)
        for key, id_ in db.execute(select(traces.c.key, traces.c.id).where(traces.c.key.in_(chunk)))
    }


def current(db: Db, batch: Batch, modes: Sequence[Mode]) -> AllModesAudit | None:
    """Return the audit with the blind labels that count today, in today's failure modes."""
    design, looks = design_of(db, batch), _looks(db, batch)
    if design is None or not modes:
        return None
    keys = {key for look in looks for drawn in look["keys"].values() for key in drawn}
    gone = dict.fromkeys(keys, _SKIPPED)  # a draw can leave the batch when its file is read again
    states = {mode.name: gone | states_of(db, mode, keys) for mode in modes}
    joint = {key: _over_all_modes([of_mode[key] for of_mode in states.values()]) for key in keys}
    by_mode = {mode: _audit(batch, design, looks, of_mode) for mode, of_mode in states.items()}
    return AllModesAudit(_audit(batch, design, looks, joint), by_mode)


def _looks(db: Db, batch: Batch) -> list[Look]:
    return db.scalar(select(all_mode_audits.c.looks).where(all_mode_audits.c.batch_id == batch.id)) or []


def _over_all_modes(states: Sequence[DrawState]) -> DrawState:
    """One Fail settles a draw. Without one, it is tied or skipped only once no mode is still to be asked."""
    is_open = all(state.outside_test for state in states)
    lacking = [state for state in states if state.verdict is None]
    if any(state.verdict == _FAIL for state in states):
        return DrawState(_FAIL, skipped=False, tied=False, outside_test=is_open)
    if not lacking:
        return DrawState(_PASS, skipped=False, tied=False, outside_test=is_open)
    skipped = all(state.skipped for state in lacking)
    tied = not skipped and all(state.skipped or state.tied for state in lacking)
    return DrawState(None, skipped, tied, is_open)


def _audit(batch: Batch, design: Design, looks: Sequence[Look], states: Mapping[int, DrawState]) -> Audit:
    audit = None
    for number, look in enumerate(looks, 1):
        counts, tied = [], 0
        for name, size in look["sizes"].items():
            drawn = [states[key] for key in look["keys"][name]]
            if name == Stratum.TEST:  # nobody is asked about these, so a missing label is as good as skipped
                drawn = [state._replace(skipped=state.verdict is None, tied=False) for state in drawn]
            counts.append(stratum_counts(Stratum(name), size, drawn))
            tied += sum(state.tied for state in drawn)
        late = batch.size - sum(look["sizes"].values())
        if late > 0:
            counts.append(StratumCounts(Stratum.LATE, late))
        audit = Audit(
            _GUIDE,
            design.seed,
            design.mistakes,
            tuple(counts),
            sealed=True,  # a draw may join any mode's test split later
            tied=tied,
            look=number,
            before_top_up=audit,
        )
    assert audit
    return audit
