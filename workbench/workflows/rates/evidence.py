"""Gathering what is known about the pass rate of a batch, or of a pool of traces."""

from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import beats_chance
from workbench.calibration.headline import Evidence
from workbench.calibration.pass_rate import PassRate
from workbench.calibration.refutation import Refutation
from workbench.calibration.shift import contrary_labels, impossible_rate, new_systems
from workbench.calibration.validation import Validation
from workbench.core.estimate import Undefined
from workbench.core.labels import Mode
from workbench.core.verdicts import Tally
from workbench.store.data.batches import Batch
from workbench.store.db.sql import Db
from workbench.store.judges import outcomes
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.store.rates import audits, lost_audits, samples
from workbench.store.rates.pools import Pool
from workbench.workflows.judges.model_changes import new_models
from workbench.workflows.judges.releasing import release_state_in
from workbench.workflows.judges.staleness import current_validation
from workbench.workflows.rates.refuting import refutation_of

LABELLED_SET = 0.25  # a batch with more than this share in the test split


class _Standard(NamedTuple):
    """What verdicts by some models are corrected by."""

    validation: Validation | Undefined
    refutation: Refutation | None = None
    can_validate: bool = True


class RateReader:
    """Reads one version's pass rates. What they all share, such as its validation, is read once."""

    def __init__(self, db: Db, version: Version) -> None:
        self.version = version
        self._db, self._mode = db, modes.named(db, version.mode)
        self._released = release_state_in(db, version.judge).released
        self._standard_for = cache(partial(_standard_for, db, self._mode, version))
        self._tested_systems = samples.systems_in_test(db, version)

    def of_batch(self, batch: Batch) -> PassRate:
        db, mode = self._db, self._mode
        evidence = self.evidence(Pool((batch,)), outcomes.tally(db, self.version, batch))
        audit = audits.current(db, mode, batch)
        lost_labels = lost_audits.labels_owed(db, mode, batch, batch, audit)
        rate = self.rate(batch.name, replace(evidence, audit=audit, lost_labels=lost_labels))
        if is_labelled_set(db, mode, batch):
            return replace(rate, labelled_set=True, by_experts=samples.passed_by_experts(db, mode, batch))
        return rate

    def evidence(self, pool: Pool, tally: Tally) -> Evidence:
        """Gather what bears on the correction of these traces, whose outcomes are in the tally."""
        passed, systems = samples.profile(self._db, self.version, pool, tally)
        validation, refutation, can_validate = self._standard_for(tally.models)
        test = validation.test if isinstance(validation, Validation) else validation
        shift = []
        if isinstance(test, Confusion) and passed.n and beats_chance(test):
            labels = samples.expert_labels(self._db, self._mode, pool)
            shift = new_systems(self._tested_systems, systems) + impossible_rate(test, passed)
            shift += contrary_labels(test, passed, labels, tally.size)
        return Evidence(tally, passed, test, shift=shift, refutation=refutation, can_validate=can_validate)

    def rate(self, name: str, evidence: Evidence) -> PassRate:
        return PassRate(
            judge=self.version.judge,
            version=self.version.number,
            mode=self._mode.name,
            batch=name,
            labelled_set=False,
            validation=self._standard_for(evidence.tally.models).validation,
            evidence=evidence,
            scope=self._mode.scope,
            released_version=self._released.number if self._released else None,
        )


def is_labelled_set(db: Db, mode: Mode, batch: Batch) -> bool:
    """Whether the batch is what the judge was calibrated on, rather than production."""
    return samples.count_in_test(db, mode, batch) > LABELLED_SET * batch.size


def _standard_for(db: Db, mode: Mode, version: Version, models: tuple[str, ...]) -> _Standard:
    validation = current_validation(db, version, models)
    if isinstance(validation, Undefined):
        return _Standard(validation)
    refutation = refutation_of(db, mode, version, validation)
    if set(models) <= set(validation.models):
        return _Standard(validation, refutation)
    problem = (
        f"The validation is stale: it was of the model {', '.join(validation.models) or '(unnamed)'}, "
        f"but {' and '.join(models)} gave verdicts on this batch."
    )
    can_validate = set(models) <= new_models(db, version)
    remedy = "Validate again, which asks the new model."
    if not can_validate:
        remedy = "Audit the batch, or give the judge a model id that does not move, then validate and run it."
    return _Standard(Undefined(f"{problem} {remedy}"), refutation, can_validate)
