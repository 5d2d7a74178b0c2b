"""Each kind of audit as a check on a validation."""

from collections.abc import Iterator
from dataclasses import dataclass

from workbench.calibration.audit_state import Audit
from workbench.calibration.correction import beats_chance, unclipped
from workbench.calibration.draws import Share, confidence_at_look
from workbench.calibration.pair_strata import JUDGED, MATCHED, PairStratum
from workbench.calibration.paired_audit import PairedAudit
from workbench.calibration.refutation import (
    FLAGGED,
    PASSED,
    Refutation,
    contradicts,
    contradicts_change,
    errs_otherwise,
)
from workbench.calibration.validation import Validation
from workbench.core.labels import Mode
from workbench.core.unknown import SMALL_SHARE
from workbench.store.data import batches
from workbench.store.data.batches import Batch
from workbench.store.db.sql import Db
from workbench.store.judges import outcomes
from workbench.store.judges.judge_versions import Version
from workbench.store.rates import all_mode_audits, audits, paired_audits, samples
from workbench.store.rates.paired_audits import Sides
from workbench.store.rates.pools import Pool
from workbench.workflows.rates.task_counting import task_counts


@dataclass(frozen=True, slots=True)
class BatchCheck:
    """An audit of one batch."""

    db: Db
    batch: Batch
    guide_id: int | None  # the version whose verdicts are the strata
    audit: Audit
    confidence: float

    @property
    def refutation(self) -> Refutation:
        return Refutation(self.batch.name)

    def refutes(self, version: Version, validation: Validation) -> bool | None:
        """Say whether the audit refutes the validation. None means that the two cannot be compared."""
        tally, audit = outcomes.tally(self.db, version, self.batch), self.audit
        if not set(tally.models) <= set(validation.models):
            return None
        follows_its_verdicts = version.id == self.guide_id
        if follows_its_verdicts:  # so the strata count them, on the batch as it was drawn
            audit = audit.only(*PASSED, *FLAGGED)
            passed, unknown = Share(audit.size_of(*PASSED), audit.size_of(*PASSED, *FLAGGED)), 0.0
        else:
            passed = Share(tally.passed, tally.passed + tally.flagged)
            unknown = 1 - passed.n / tally.size
            if unknown + audit.late / tally.size > SMALL_SHARE:
                return None
        if not contradicts(audit, validation.test, passed, unknown):
            return False
        profile = samples.profile(self.db, version, Pool((self.batch,)), tally)  # costly, so not sooner
        passed = passed._replace(design_effect=profile.passed.design_effect)
        if contradicts(audit, validation.test, passed, unknown, self.confidence):
            return True
        return (
            follows_its_verdicts
            and all((audit.size_of(*PASSED), audit.size_of(*FLAGGED)))
            and contradicts(audit, validation.test, passed, unknown)
            and errs_otherwise(audit, validation.test, self.confidence)
        )


@dataclass(frozen=True, slots=True)
class DifferenceCheck:
    """An audit of the difference between two batches."""

    db: Db
    sides: Sides
    guide_id: int | None  # the version whose verdicts are the strata
    audit: PairedAudit
    confidence: float

    @property
    def refutation(self) -> Refutation:
        return Refutation(self.sides.batch.name, baseline=self.sides.baseline.name)

    def refutes(self, version: Version, validation: Validation) -> bool | None:
        """Say whether the audit refutes the validation. None means that the two cannot be compared."""
        test, audit = validation.test, self.audit
        tallies = [outcomes.tally(self.db, version, side) for side in self.sides]
        if not {model for tally in tallies for model in tally.models} <= set(validation.models):
            return None
        unjudged = audit.sizes.get(PairStratum.NO_VERDICT, 0)
        if version.id == self.guide_id and unjudged <= SMALL_SHARE * sum(audit.sizes.values()):
            return contradicts_change(audit.only(*JUDGED), test, audit.units_by_guide, 0.0, self.confidence)
        after, before = (Share(tally.passed, tally.passed + tally.flagged) for tally in tallies)
        decided = (after.n + before.n - audit.late) / max(self.sides.traces, 1)
        unknown = 2 * (1 - decided)  # as a share of one batch
        if unknown > 2 * SMALL_SHARE or not (after.n and before.n and beats_chance(test)):
            return None
        audit = audit.only(*MATCHED)
        if audit.change.low <= unclipped(test, after) - unclipped(test, before) <= audit.change.high:
            return False
        (tasks,) = task_counts(self.db, [version], self.sides)  # costly, so not sooner
        if tasks is None:
            return None
        return contradicts_change(audit, test, tasks.known_units, unknown, self.confidence)


def checks_since(db: Db, mode: Mode, test_round: int) -> list[BatchCheck | DifferenceCheck]:
    """List the audits that bear on a test split. Each further one of a kind needs stronger evidence."""
    checks: list[BatchCheck | DifferenceCheck] = []
    for look, (batch, guide_id, audit) in enumerate(_audits_since(db, mode, test_round), 1):
        checks.append(BatchCheck(db, batch, guide_id, audit.quoted, confidence_at_look(look)))
    for look, (sides, guide_id, paired) in enumerate(_paired_audits_since(db, mode, test_round), 1):
        checks.append(DifferenceCheck(db, sides, guide_id, paired.quoted, confidence_at_look(look)))
    return checks


def _audits_since(db: Db, mode: Mode, test_round: int) -> Iterator[tuple[Batch, int | None, Audit]]:
    """Yield the mode's own audits, each with the version that guided it, and then those of all modes."""
    for batch, design in audits.of_mode(db, mode):
        if design.test_round >= test_round:
            audit = audits.current(db, mode, batch)
            assert audit is not None
            yield batch, design.version_id, audit
    for batch, shared_design in all_mode_audits.listed(db):
        if shared_design.test_rounds.get(str(mode.id), 1) >= test_round:
            shared = all_mode_audits.current(db, batch, [mode])
            assert shared is not None
            yield batch, None, shared.by_mode[mode.name]


def _paired_audits_since(
    db: Db, mode: Mode, test_round: int
) -> Iterator[tuple[Sides, int | None, PairedAudit]]:
    for batch, baseline in paired_audits.names(db, mode):
        sides = Sides(batches.named(db, batch), batches.named(db, baseline))
        design, audit = paired_audits.design_of(db, mode, sides), paired_audits.current(db, mode, sides)
        if design and audit and design.test_round >= test_round:
            yield sides, design.version_id, audit
