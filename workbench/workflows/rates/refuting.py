"""Holding a validation against every audit of its failure mode."""

from dataclasses import dataclass

from workbench.calibration.audit_state import Audit
from workbench.calibration.draws import Share, confidence_at_look
from workbench.calibration.refutation import Refutation, contradicts
from workbench.calibration.strata import Stratum
from workbench.calibration.validation import Validation
from workbench.core.labels import Mode
from workbench.core.unknown import SMALL_SHARE
from workbench.store.data.batches import Batch
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions, outcomes, validations
from workbench.store.judges.judge_versions import Version
from workbench.store.rates import audits, samples
from workbench.store.rates.audits import Design
from workbench.workflows.judges.staleness import standing_validation

_PASSED = (Stratum.PASSED, Stratum.PASSED_IN_DOUBT)
_FLAGGED = (Stratum.FLAGGED, Stratum.FLAGGED_IN_DOUBT)


def refutation_of(db: Db, mode: Mode, version: Version, validation: Validation) -> Refutation | None:
    """The first audit that contradicts the validation. Each further audit needs stronger evidence.

    A version that has not judged the audited batch is held to what the audit showed of the others on the same
    test split. A test split that was begun after an audit is not held to that audit.
    """
    audited = [each for each in audits.of_mode(db, mode) if each[1].test_round >= validation.test_round]
    others = _validated_on(db, mode, validation.test_round) if audited else []
    for look, (batch, design) in enumerate(audited, 1):
        audit = audits.standing(db, mode, batch)
        assert audit is not None
        check = _AuditCheck(db, batch, design, audit.quoted, confidence_at_look(look))
        refuted = check.refutes(version, validation)
        if refuted:
            return Refutation(batch.name, unchecked=False)
        if refuted is None and any(check.refutes(*other) for other in others):
            return Refutation(batch.name, unchecked=True)
    return None


def _validated_on(db: Db, mode: Mode, test_round: int) -> list[tuple[Version, Validation]]:
    validated = validations.validated_ids(db)
    versions = [
        each for each in judge_versions.every_version(db) if each.mode == mode.name and each.id in validated
    ]
    standing = [(version, standing_validation(db, version)) for version in versions]
    return [
        (version, validation)
        for version, validation in standing
        if isinstance(validation, Validation) and validation.test_round == test_round
    ]


@dataclass(frozen=True, slots=True)
class _AuditCheck:
    db: Db
    batch: Batch
    design: Design
    audit: Audit
    confidence: float

    def refutes(self, version: Version, validation: Validation) -> bool | None:
        """None where the version's verdicts cannot be set beside the audit."""
        tally, audit = outcomes.tally(self.db, version, self.batch), self.audit
        if not set(tally.models) <= set(validation.models):
            return None
        if version.id == self.design.version_id:  # the strata are its verdicts, on the batch as it was drawn
            audit = audit.only(*_PASSED, *_FLAGGED)
            passed, unknown = Share(audit.size_of(*_PASSED), audit.size_of(*_PASSED, *_FLAGGED)), 0.0
        else:
            passed = Share(tally.passed, tally.passed + tally.flagged)
            unknown = 1 - passed.n / tally.size
            if unknown + audit.late / tally.size > SMALL_SHARE:
                return None
        if not contradicts(audit, validation.test, passed, unknown, self.confidence):
            return False
        profile = samples.profile(self.db, version, self.batch, tally)  # costly, so last
        passed = passed._replace(design_effect=profile.passed.design_effect)
        return contradicts(audit, validation.test, passed, unknown, self.confidence)
