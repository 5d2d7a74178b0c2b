"""Drawing one sample of a batch, for the experts to label in every failure mode."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from workbench.calibration.all_modes import AllModes, expected_mistakes_of_all, free_of_all
from workbench.calibration.pass_rate import PassRate
from workbench.calibration.planning import FEWEST_AUDIT_LABELS, MOST_LABELS
from workbench.calibration.strata import allocate
from workbench.core.errors import WorkbenchError
from workbench.core.hashing import digest
from workbench.core.labels import Mode, Queue
from workbench.store.data import batches
from workbench.store.data.batches import Batch
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions, seal
from workbench.store.labelling import label_requests
from workbench.store.rates import all_mode_audits, drawing, samples
from workbench.store.rates.all_mode_audits import Design
from workbench.workflows.data.listing import list_modes
from workbench.workflows.rates.scorecard import rates_on


@dataclass(frozen=True, slots=True)
class DrawnForAllModes:
    """The ids are in mixed order, which says nothing of their verdicts."""

    batch: str
    all_modes: AllModes
    ids: Sequence[str]
    unlabelled_ids: Mapping[str, Sequence[str]]  # by failure mode


def audit_all_modes(
    store: Store, batch: str, *, labels: int | None = None, seed: int | None = None
) -> DrawnForAllModes:
    """Draw `labels` traces of the batch in all, and put them in the blind queue of every failure mode.

    A larger number tops the audit up. The same number asks for the labels of modes that were added since.
    With none, this shows the audit as it stands. It needs no judge, but verdicts make it narrower.
    """
    if labels is not None and labels not in range(FEWEST_AUDIT_LABELS, MOST_LABELS + 1):
        raise WorkbenchError(f"An audit takes from {FEWEST_AUDIT_LABELS} to {MOST_LABELS:,} labels.")
    modes = list_modes(store)
    if not modes:
        raise WorkbenchError("There is no failure mode to audit yet.")
    with store.read() as db:
        audited = batches.named(db, batch)
        design = all_mode_audits.design_of(db, audited)
    if design and seed not in (None, design.seed):
        raise WorkbenchError(f"This batch's audit keeps its seed, {design.seed}. Leave the seed out.")
    if design is None and labels is None:
        raise WorkbenchError("This batch has no audit of all failure modes yet. Give a number of labels.")
    rates = rates_on(store, batch)
    if labels is not None:
        _draw(store, audited, modes, design or _design(store, rates, seed or 0), labels)
    with store.read() as db:
        lacking = all_mode_audits.drawn_ids(db, audited, modes)
        all_modes = free_of_all(rates, all_mode_audits.current(db, audited, modes))
    unlabelled = {mode.name: _unlabelled(lacking, mode) for mode in modes}
    return DrawnForAllModes(batch, all_modes, sorted(lacking, key=digest), unlabelled)


def _design(store: Store, rates: Mapping[str, PassRate | None], seed: int) -> Design:
    guides = [rate for rate in rates.values() if rate and rate.passed.n]
    with store.read() as db:
        version_ids = [judge_versions.named(db, rate.judge, rate.version).id for rate in guides]
    mistakes = [rate.planned_audit.mistakes for rate in guides]
    test_rounds = {str(mode.id): mode.test_round for mode in list_modes(store)}
    return Design(
        version_ids, seed, expected_mistakes_of_all(mistakes, len(rates) - len(guides)), test_rounds
    )


def _draw(store: Store, batch: Batch, modes: Sequence[Mode], design: Design, labels: int) -> None:
    with store.read() as db:
        so_far = all_mode_audits.current(db, batch, modes)
        has_enough = so_far is not None and labels <= so_far.any_mode.drawn and not so_far.any_mode.late
        if not has_enough:
            strata = all_mode_audits.strata(batch, design)
            sizes = drawing.sizes_of(db, strata)
            budget = max(labels, so_far.any_mode.drawn if so_far else 0)
            drawn = drawing.draw_from(db, strata, design.seed, allocate(sizes, design.mistakes, budget))
    with store.write() as db:
        if not has_enough:
            for mode in modes:
                seal.open_for_audit(db, mode, samples.count_in_test(db, mode, batch), store.user.name)
            all_mode_audits.save(db, batch, design, sizes, drawn)
        _request_labels(db, batch, modes)


def _request_labels(db: Db, batch: Batch, modes: Sequence[Mode]) -> None:
    """Ask in the same order for every mode. To its split, these are picks by a verdict, like any audit's."""
    lacking = all_mode_audits.drawn_ids(db, batch, modes)
    for mode in modes:
        label_requests.add(db, mode, _unlabelled(lacking, mode), Queue.AUDIT)


def _unlabelled(lacking: Mapping[str, Sequence[str]], mode: Mode) -> list[str]:
    return sorted((id_ for id_, modes in lacking.items() if mode.name in modes), key=digest)
