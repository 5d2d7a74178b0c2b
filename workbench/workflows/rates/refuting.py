"""Holding a validation against every audit of its failure mode."""

from dataclasses import replace

from workbench.calibration.refutation import Refutation
from workbench.calibration.validation import Validation
from workbench.core.labels import Mode
from workbench.store.data.batches import Batch
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions, validations
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.store.rates import all_mode_audits, audits, paired_audits
from workbench.workflows.judges.staleness import latest_validation, staleness
from workbench.workflows.rates.audit_checks import checks_since


def refutation_of(db: Db, mode: Mode, version: Version, validation: Validation) -> Refutation | None:
    """Find the first audit that contradicts the validation.

    A version that has not judged the audited batch is held to what the audit showed of the others on the same
    test split. A test split that was begun after an audit is not held to that audit.
    """
    if validations.is_refuted_for_good(db, mode, validation.test_round):
        return Refutation(batch=None)
    checks = checks_since(db, mode, validation.test_round)
    others = validated_on(db, mode, validation.test_round) if checks else []
    for check in checks:
        refuted = check.refutes(version, validation)
        if refuted:
            return check.refutation
        if refuted is None and any(check.refutes(*other) for other in others):
            return replace(check.refutation, unchecked=True)
    return None


def is_test_refuted(db: Db, mode: Mode, test_round: int) -> bool:
    """Whether an audit has refuted any validation on this test split."""
    is_for_good = validations.is_refuted_for_good(db, mode, test_round)
    return is_for_good or bool(refuted_versions(db, mode, test_round))


def refuted_versions(db: Db, mode: Mode, test_round: int) -> set[tuple[str, str]]:
    """Give the judge and fingerprint of each version whose validation on this test split is refuted."""
    return {
        (version.judge, version.fingerprint)
        for version, validation in validated_on(db, mode, test_round)
        if refutation_of(db, mode, version, validation)
    }


def keep_refutations(db: Db, doomed: Batch) -> None:
    """Record the test splits that this batch's audits refute, since the audits go with the batch."""
    for name in {version.mode for version in judge_versions.listed(db)}:
        mode = modes.named(db, name)
        is_paired = any(doomed.name in sides for sides in paired_audits.names(db, mode))
        if not (is_paired or audits.design_of(db, mode, doomed) or all_mode_audits.design_of(db, doomed)):
            continue
        for test_round in range(1, mode.test_round + 1):
            refutations = (refutation_of(db, mode, *pair) for pair in validated_on(db, mode, test_round))
            if any(doomed.name in (refuted.batch, refuted.baseline) for refuted in filter(None, refutations)):
                validations.refute_for_good(db, mode, test_round)


def validated_on(db: Db, mode: Mode, test_round: int) -> list[tuple[Version, Validation]]:
    """List each version's validations under the mode's criteria, one for each model that has answered."""
    validated_ids, validated = validations.validated_ids(db), []
    for version in judge_versions.every_version(db):
        if version.mode != mode.name or version.id not in validated_ids:
            continue
        for models in {tuple(result["models"]) for result in validations.of_version(db, version)}:
            validation = latest_validation(db, version, models)
            if not isinstance(validation, Validation) or validation.test_round != test_round:
                continue
            if not staleness(db, mode, validation):
                validated.append((version, validation))
    return validated
