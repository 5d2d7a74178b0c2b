"""Holding a validation against every audit of its failure mode."""

from collections.abc import Iterator
from dataclasses import dataclass

from workbench.calibration.audit_state import Audit
from workbench.calibration.draws import Share, confidence_at_look
from workbench.calibration.refutation import FLAGGED, PASSED, Refutation, contradicts, errs_otherwise
from workbench.calibration.validation import Validation
from workbench.core.labels import Mode
from workbench.core.unknown import SMALL_SHARE
from workbench.store.data.batches import Batch
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions, outcomes, validations
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.store.rates import all_mode_audits, audits, samples
from workbench.store.rates.pools import Pool
from workbench.workflows.judges.staleness import current_validation


def refutation_of(db: Db, mode: Mode, version: Version, validation: Validation) -> Refutation | None:
    """Find the first audit that contradicts the validation. Each further audit needs stronger evidence.

    A version that has not judged the audited batch is held to what the audit showed of the others on the same
    test split. A test split that was begun after an audit is not held to that audit.
    """
    if validations.is_refuted_for_good(db, mode, validation.test_round):
        return Refutation(batch=None)
    audited = list(_audits_since(db, mode, validation.test_round))
    others = _validated_on(db, mode, validation.test_round) if audited else []
    for look, (batch, guide_id, audit) in enumerate(audited, 1):
        check = _AuditCheck(db, batch, guide_id, audit.quoted, confidence_at_look(look))
        refuted = check.refutes(version, validation)
        if refuted:
            return Refutation(batch.name, unchecked=False)
        if refuted is None and any(check.refutes(*other) for other in others):
            return Refutation(batch.name, unchecked=True)
    return None


def is_test_refuted(db: Db, mode: Mode, test_round: int) -> bool:
    """Whether an audit has refuted any validation on this test split."""
    is_for_good = validations.is_refuted_for_good(db, mode, test_round)
    return is_for_good or bool(refuted_versions(db, mode, test_round))


def refuted_versions(db: Db, mode: Mode, test_round: int) -> set[tuple[str, str]]:
    """Give the judge and fingerprint of each version whose validation on this test split is refuted."""
    return {
        (version.judge, version.fingerprint)
        for version, validation in _validated_on(db, mode, test_round)
        if refutation_of(db, mode, version, validation)
    }


def keep_refutations(db: Db, doomed: Batch) -> None:
    """Record the test splits that this batch's audits refute, since the audits go with the batch."""
    for name in {version.mode for version in judge_versions.listed(db)}:
        mode = modes.named(db, name)
        if not (audits.design_of(db, mode, doomed) or all_mode_audits.design_of(db, doomed)):
            continue
        for test_round in range(1, mode.test_round + 1):
            refutations = (refutation_of(db, mode, *pair) for pair in _validated_on(db, mode, test_round))
            if any(refutation and refutation.batch == doomed.name for refutation in refutations):
                validations.refute_for_good(db, mode, test_round)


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


def _validated_on(db: Db, mode: Mode, test_round: int) -> list[tuple[Version, Validation]]:
    """List each version's validations, one for each model that has answered for it."""
    validated_ids, validated = validations.validated_ids(db), []
    for version in judge_versions.every_version(db):
        if version.mode != mode.name or version.id not in validated_ids:
            continue
        for models in {tuple(result["models"]) for result in validations.of_version(db, version)}:
            validation = current_validation(db, version, models)
            if isinstance(validation, Validation) and validation.test_round == test_round:
                validated.append((version, validation))
    return validated


@dataclass(frozen=True, slots=True)
class _AuditCheck:
    db: Db
    batch: Batch
    guide_id: int | None  # the version whose verdicts are the strata
    audit: Audit
    confidence: float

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
