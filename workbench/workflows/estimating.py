"""A batch's pass rate: as the judge saw it, corrected, and audited."""

from workbench.calibration.correction import corrected_pass_rate
from workbench.calibration.draws import Share
from workbench.calibration.pass_rate import PassRate
from workbench.calibration.shift import Profile, impossible_rate, signs_of_shift
from workbench.calibration.validation import Validation
from workbench.core.estimate import Estimate, Undefined
from workbench.core.intervals import design_effect, effect_in_whole
from workbench.core.labels import Mode
from workbench.core.verdicts import Tally, Verdict
from workbench.store import audits, batches, modes, outcomes, samples
from workbench.store.batches import Batch
from workbench.store.database import Store
from workbench.store.judges import Version
from workbench.store.sql import Db
from workbench.workflows.judges import current_version
from workbench.workflows.validation import standing_validation

SAMPLE = 1000  # traces read for the shift check and the groups' sizes, however large the batch
LABELLED_SET = 0.25  # a batch with more than this share in the test split


def estimate(store: Store, judge: str, batch: str) -> PassRate:
    """The batch's observed, corrected and audited pass rates. `.pass_rate` is the one to quote."""
    version = current_version(store, judge)
    with store.read() as db:
        return pass_rate_of(db, version, batches.named(db, batch))


def pass_rate_of(
    db: Db, version: Version, batch: Batch, of_test: dict[int, list[Profile]] | None = None
) -> PassRate:
    """`of_test` keeps each version's profiles of the test split from one batch to the next."""
    of_test = {} if of_test is None else of_test
    mode = modes.named(db, version.mode)
    tally = outcomes.tally(db, version, batch)
    decided = tally.passed + tally.flagged
    groups = samples.passed_by_group(db, version, batch, SAMPLE)
    effect = effect_in_whole(design_effect(groups), sum(size for _, size in groups), decided)
    passed = Share(tally.passed, decided, effect)
    validation = _validation_for(db, version, tally)
    corrected = (
        validation if isinstance(validation, Undefined) else corrected_pass_rate(validation.test, passed)
    )
    shift = []
    if isinstance(validation, Validation) and isinstance(corrected, Estimate):
        failures, passes = of_test[version.id] = of_test.get(version.id) or [
            samples.profile_of_test(db, mode, version, label, SAMPLE)
            for label in (Verdict.FAIL, Verdict.PASS)
        ]
        sample = samples.with_verdicts(db, mode, version, batch, SAMPLE)
        profile = Profile.of([(each.trace, each.group) for each in sample])
        shift = signs_of_shift(failures, passes, profile, corrected)
        shift += impossible_rate(validation.test, passed)
    labelled_set = is_labelled_set(db, mode, batch)
    return PassRate(
        judge=version.judge,
        version=version.number,
        mode=mode.name,
        batch=batch.name,
        labelled_set=labelled_set,
        tally=tally,
        passed=passed,
        validation=validation,
        corrected=corrected,
        shift=shift,
        audit=audits.standing(db, mode, batch),
        by_experts=samples.passed_by_experts(db, mode, batch) if labelled_set else None,
    )


def is_labelled_set(db: Db, mode: Mode, batch: Batch) -> bool:
    """Whether the batch is what the judge was calibrated on, rather than production."""
    return samples.count_in_test(db, mode, batch) > LABELLED_SET * batch.size


def _validation_for(db: Db, version: Version, tally: Tally) -> Validation | Undefined:
    validation = standing_validation(db, version)
    if isinstance(validation, Validation) and (others := set(tally.models) - set(validation.models)):
        return Undefined(
            f"The validation is stale: it was of the model {', '.join(validation.models) or '(unnamed)'}, "
            f"but {', '.join(sorted(others))} gave verdicts on this batch. Give the judge a model id that "
            "does not move, then validate and run it again, or audit the batch."
        )
    return validation
