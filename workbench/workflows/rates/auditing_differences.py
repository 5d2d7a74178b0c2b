"""Drawing an audit of the difference between two batches, and topping it up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from workbench.calibration.difference import Difference
from workbench.calibration.pair_strata import Frame, draw_pairs, frame_of
from workbench.calibration.paired_audit import PairedAudit
from workbench.calibration.planning import checked_width, labels_for_change
from workbench.core.errors import WorkbenchError
from workbench.core.garbage import no_collections
from workbench.core.hashing import digest
from workbench.core.labels import Mode, Queue
from workbench.reports.planning import points
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions, outcomes, seal
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import label_requests, modes, sightings
from workbench.store.rates import paired_audits, task_pairs
from workbench.store.rates.audit_design import Design
from workbench.store.rates.paired_audits import Sides
from workbench.workflows.rates.differences import difference_by, sides_named
from workbench.workflows.rates.estimating import pass_rate_of
from workbench.workflows.rates.task_joining import join_if_paired


@dataclass(frozen=True, slots=True)
class DrawnPairs:
    """The ids are in mixed order, which says nothing of their verdicts, batches or pairs."""

    result: Difference
    ids: Sequence[str]
    unlabelled_ids: Sequence[str]

    def as_json(self) -> dict[str, Any]:
        return self.result.as_json() | {"ids": self.ids, "unlabelled_ids": self.unlabelled_ids}


def audit_difference(
    store: Store,
    version: Version,
    batch: str,
    baseline: str,
    labels: int | None,
    width: float | None,
    seed: int | None,
) -> DrawnPairs:
    with store.read() as db:
        mode = modes.named(db, version.mode)
        sides = sides_named(db, batch, baseline)
        design = paired_audits.design_of(db, mode, sides)
        is_asked_for = labels is not None or width is not None
        if design:
            design.check_seed(seed)
        elif is_asked_for:
            design = _design(db, mode, version, sides, seed or 0)
        else:
            raise WorkbenchError("This difference has no audit yet. Give a number of labels or a width.")
    if is_asked_for:
        _draw(store, mode, version, sides.as_stored, design, labels, width)
    with store.read() as db:
        unlabelled = paired_audits.drawn_ids(db, mode, sides)
        result = difference_by(db, version, batch, baseline)
    ids = sorted(unlabelled, key=digest)
    return DrawnPairs(result, ids, [id_ for id_ in ids if unlabelled[id_]])


def _draw(
    store: Store,
    mode: Mode,
    version: Version,
    sides: Sides,
    design: Design,
    labels: int | None,
    width: float | None,
) -> None:
    with store.read() as db:
        sealed = paired_audits.sealed_keys(db, mode)
        frame = _frame(db, _guide(db, design) or version, sides, sealed)
        so_far = paired_audits.current(db, mode, sides)
        read = sightings.seen_keys(db, mode) - paired_audits.drawn_keys(db, mode, sides)
    if not frame.pairs:
        return
    undrawn = PairedAudit(design.guide, design.seed, design.mistakes, frame.sizes, frame.makeups)
    budget = labels or _labels_for(width, so_far if so_far and not so_far.late else undrawn)
    count = max(budget, so_far.drawn if so_far else 0) // 2
    drawn = draw_pairs(frame, design.mistakes, count, design.seed, read)
    if so_far and not so_far.late and 2 * len(drawn) == so_far.drawn:
        return
    in_test = sum(key in sealed for pair in drawn for key in (pair.before, pair.after))
    with store.write() as db:
        before = paired_audits.drawn_ids(db, mode, sides)
        seal.open_for_audit(db, mode, in_test, store.user.name)
        paired_audits.save(db, mode, sides, design, frame, drawn)
        new = paired_audits.drawn_ids(db, mode, sides).keys() - before
        label_requests.add(db, mode, sorted(new, key=digest), Queue.AUDIT)


@no_collections()
def _frame(db: Db, version: Version, sides: Sides, sealed: set[int]) -> Frame:
    joined = join_if_paired(db, sides.batch, sides.baseline)
    if joined is None:
        raise WorkbenchError(
            f"{sides.baseline.name!r} and {sides.batch.name!r} are not runs of the same tasks, so there are "
            "no pairs to draw. Audit each batch by itself."
        )
    return frame_of(joined.with_verdicts(task_pairs.verdicts_on(db, version, sides)), sealed)


def _guide(db: Db, design: Design) -> Version | None:
    """A top-up keeps every draw only if it follows the same verdicts. Their judge may have been removed."""
    return next((v for v in judge_versions.every_version(db) if v.id == design.version_id), None)


def _labels_for(width: float | None, so_far: PairedAudit) -> int:
    assert width is not None
    labels = labels_for_change(so_far, checked_width(width))
    if labels is None:
        raise WorkbenchError(
            f"An audit of this difference cannot reach a width of {points(width)}. Choose a wider target, or "
            "run more tasks in both batches."
        )
    return labels


def _design(db: Db, mode: Mode, version: Version, sides: Sides, seed: int) -> Design:
    for side in sides:
        if outcomes.tally(db, version, side).unjudged == side.size:
            raise WorkbenchError(
                f"Version {version.number} of {version.judge!r} has no verdict on {side.name!r} to guide an "
                "audit. Run it first."
            )
    guide = f"the verdicts of {version.judge!r}, version {version.number}"
    mistakes = pass_rate_of(db, version, sides.batch).planned_audit.mistakes
    return Design(guide, version.id, seed, mistakes, test_round=mode.test_round)
