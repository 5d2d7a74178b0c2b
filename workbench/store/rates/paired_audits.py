"""An audit of the difference between two batches: its design, its draws, and their labels so far.

It is stored once for both directions, with the batch that was made first as the baseline.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple, TypedDict

from sqlalchemy import JSON, Column, Integer, Table, UniqueConstraint, insert, select, update

from workbench.calibration.audited_change import LabelledPair
from workbench.calibration.pair_strata import ChangedPair, Frame, Makeup, PairStratum
from workbench.calibration.paired_audit import PairedAudit
from workbench.core.labels import Mode
from workbench.store.data.batches import Batch, batches
from workbench.store.data.traces import ids_of
from workbench.store.db.sql import Db, metadata, owned_by
from workbench.store.judges.outcomes import VERDICTS
from workbench.store.labelling.splits import in_test, splits
from workbench.store.rates.audit_design import Design, as_design
from workbench.store.rates.drawing import DrawState, states_of

paired_audits = Table(
    "paired_audits",
    metadata,
    Column("id", Integer, primary_key=True),
    owned_by("mode_id", "modes.id"),
    owned_by("batch_id", "batches.id"),
    owned_by("baseline_id", "batches.id"),
    Column("design", JSON, nullable=False),
    Column("looks", JSON, nullable=False),  # each a Look, oldest first
    UniqueConstraint("mode_id", "batch_id", "baseline_id"),
)


class Sides(NamedTuple):
    batch: Batch
    baseline: Batch

    @property
    def as_stored(self) -> "Sides":
        return self if self.baseline.id < self.batch.id else Sides(self.baseline, self.batch)

    @property
    def traces(self) -> int:
        return self.batch.size + self.baseline.size


class Look(TypedDict):
    """The two batches as they were at a draw, and all the pairs drawn by then."""

    traces: int
    sizes: dict[str, int]
    makeups: list[tuple[Makeup, int]]
    drawn: list[Sequence[Any]]  # each a ChangedPair


def design_of(db: Db, mode: Mode, sides: Sides) -> Design | None:
    stored = db.scalar(select(paired_audits.c.design).where(*_of(mode, sides)))
    return stored and as_design(stored)


def names(db: Db, mode: Mode) -> list[tuple[str, str]]:
    """Name the batch and the baseline of each of the mode's audits, oldest first."""
    baselines = batches.alias()
    query = (
        select(batches.c.name, baselines.c.name)
        .join_from(paired_audits, batches, batches.c.id == paired_audits.c.batch_id)
        .join(baselines, baselines.c.id == paired_audits.c.baseline_id)
    )
    of_mode = query.where(paired_audits.c.mode_id == mode.id).order_by(paired_audits.c.id)
    return [(batch, baseline) for batch, baseline in db.execute(of_mode)]


def batch_guided_by(db: Db, version_ids: Collection[int]) -> str | None:
    """Name a batch whose audit against another follows the verdicts of any of these versions."""
    query = select(batches.c.name, paired_audits.c.design).where(batches.c.id == paired_audits.c.batch_id)
    return next((batch for batch, design in db.execute(query) if design["version_id"] in version_ids), None)


def sealed_keys(db: Db, mode: Mode) -> set[int]:
    return set(db.scalars(select(splits.c.trace_key).where(in_test(mode))))


def save(
    db: Db, mode: Mode, sides: Sides, design: Design, frame: Frame, drawn: Sequence[ChangedPair]
) -> None:
    """Start the audit, or add a look. One that had no label yet showed nothing, and is replaced."""
    look = Look(
        traces=sides.traces,
        sizes={stratum.value: size for stratum, size in frame.sizes.items()},
        makeups=list(frame.makeups.items()),
        drawn=[list(pair) for pair in drawn],
    )
    so_far = current(db, mode, sides)
    if so_far is None:
        batch, baseline = sides.as_stored
        owners = {"mode_id": mode.id, "batch_id": batch.id, "baseline_id": baseline.id}
        db.execute(insert(paired_audits).values(**owners, design=asdict(design), looks=[look]))
        return
    looks = _looks(db, mode, sides)
    drawn_before = so_far.before_top_up.drawn if so_far.before_top_up else 0
    if so_far.waiting >= so_far.drawn - drawn_before > 0:
        looks.pop()
    db.execute(update(paired_audits).where(*_of(mode, sides)).values(looks=[*looks, look]))


def current(db: Db, mode: Mode, sides: Sides) -> PairedAudit | None:
    """Return the audit with the final labels that count today, however they arrived."""
    design = design_of(db, mode, sides)
    if design is None:
        return None
    looks = _looks(db, mode, sides)
    states = states_of(db, mode, {key for look in looks for key in _keys(_drawn(look))})
    audit = None
    for look in looks:
        audit = _as_audit(design, look, states, late=abs(sides.traces - look["traces"]), before_top_up=audit)
    if audit and sides != sides.as_stored:
        return audit.reversed()
    return audit


def drawn_keys(db: Db, mode: Mode, sides: Sides) -> set[int]:
    looks = _looks(db, mode, sides)
    return set(_keys(_drawn(looks[-1]))) if looks else set()


def drawn_ids(db: Db, mode: Mode, sides: Sides) -> dict[str, bool]:
    """Say whether each drawn answer still lacks a final label. Test traces are listed only if they do."""
    states = states_of(db, mode, drawn_keys(db, mode, sides))
    listed = (key for key, state in states.items() if state.outside_test or state.verdict is None)
    return {id_: states[key].verdict is None for key, id_ in ids_of(db, listed).items()}


def _as_audit(
    design: Design, look: Look, states: dict[int, DrawState], late: int, before_top_up: PairedAudit | None
) -> PairedAudit:
    drawn, tasks = _drawn(look), defaultdict(list)
    for pair in drawn:
        before, after = (VERDICTS.get(states[key].verdict or "") for key in (pair.before, pair.after))
        tasks[pair.unit].append(LabelledPair(pair.stratum, before, after, pair.weight))
    makeups = Counter[Makeup]()
    for makeup, count in look["makeups"]:
        makeups[tuple((PairStratum(name), size) for name, size in makeup)] = count
    if late:
        makeups[((PairStratum.UNMATCHED, 1.0),)] += late
    open_keys = _keys(pair for pair in drawn if pair.stratum is not PairStratum.TEST)
    return PairedAudit(
        design.guide,
        design.seed,
        design.mistakes,
        {PairStratum(name): size for name, size in look["sizes"].items()},
        makeups,
        [tuple(pairs) for pairs in tasks.values()],
        skipped=sum(states[key].skipped for key in _keys(drawn)),
        tied=sum(states[key].tied for key in _keys(drawn)),
        late=late,
        sealed=any(not states[key].outside_test for key in open_keys),
        look=before_top_up.look + 1 if before_top_up else 1,
        before_top_up=before_top_up,
    )


def _looks(db: Db, mode: Mode, sides: Sides) -> list[Look]:
    return db.scalar(select(paired_audits.c.looks).where(*_of(mode, sides))) or []


def _drawn(look: Look) -> list[ChangedPair]:
    return [ChangedPair(PairStratum(stratum), *rest) for stratum, *rest in look["drawn"]]


def _keys(pairs: Iterable[ChangedPair]) -> list[int]:
    return [key for pair in pairs for key in (pair.before, pair.after)]


def _of(mode: Mode, sides: Sides) -> tuple[Any, ...]:
    columns, stored = paired_audits.c, sides.as_stored
    return (
        columns.mode_id == mode.id,
        columns.batch_id == stored.batch.id,
        columns.baseline_id == stored.baseline.id,
    )
