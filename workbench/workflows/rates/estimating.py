"""A batch's pass rate: as the judge saw it, corrected, and audited."""

from collections import Counter
from collections.abc import Callable

from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import beats_chance
from workbench.calibration.headline import Evidence
from workbench.calibration.pass_rate import PassRate
from workbench.calibration.shift import contrary_labels, impossible_rate, new_systems
from workbench.calibration.validation import Validation
from workbench.core.estimate import Undefined
from workbench.core.labels import Mode
from workbench.core.verdicts import Tally
from workbench.store.data import batches
from workbench.store.data.batches import Batch
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import outcomes
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.store.rates import audits, samples
from workbench.workflows.judges.releasing import version_for_batch
from workbench.workflows.judges.staleness import current_validation
from workbench.workflows.rates.refuting import refutation_of

LABELLED_SET = 0.25  # a batch with more than this share in the test split


def estimate(store: Store, judge: str, batch: str, *, version: int | None = None) -> PassRate:
    """Return the batch's observed, corrected and audited pass rates. `.pass_rate` is the one to quote.

    They are those of the version that judged the batch, unless `version` names another.
    """
    with store.read() as db:
        named = batches.named(db, batch)
        return pass_rate_of(db, version_for_batch(db, judge, named, version), named)


def pass_rate_of(db: Db, version: Version, batch: Batch) -> PassRate:
    return pass_rates_by(db, version)(batch)


def pass_rates_by(db: Db, version: Version) -> Callable[[Batch], PassRate]:
    """Make a function that gathers the evidence on any batch, so that what batches share is read once."""
    mode = modes.named(db, version.mode)
    current = current_validation(db, version)
    refutation, tested_systems = None, Counter[str]()
    if isinstance(current, Validation):
        refutation = refutation_of(db, mode, version, current)
        tested_systems = samples.systems_in_test(db, version)

    def of_batch(batch: Batch) -> PassRate:
        tally = outcomes.tally(db, version, batch)
        passed, systems = samples.profile(db, version, batch, tally)
        validation = _for_the_same_model(current, tally)
        test = validation.test if isinstance(validation, Validation) else validation
        shift = []
        if isinstance(test, Confusion) and passed.n and beats_chance(test):
            shift = new_systems(tested_systems, systems) + impossible_rate(test, passed)
            shift += contrary_labels(test, passed, samples.expert_labels(db, mode, batch), batch.size)
        labelled_set = is_labelled_set(db, mode, batch)
        return PassRate(
            judge=version.judge,
            version=version.number,
            mode=mode.name,
            batch=batch.name,
            labelled_set=labelled_set,
            validation=validation,
            evidence=Evidence(tally, passed, test, audits.current(db, mode, batch), shift, refutation),
            by_experts=samples.passed_by_experts(db, mode, batch) if labelled_set else None,
            scope=mode.scope,
        )

    return of_batch


def is_labelled_set(db: Db, mode: Mode, batch: Batch) -> bool:
    """Whether the batch is what the judge was calibrated on, rather than production."""
    return samples.count_in_test(db, mode, batch) > LABELLED_SET * batch.size


def _for_the_same_model(validation: Validation | Undefined, tally: Tally) -> Validation | Undefined:
    if isinstance(validation, Validation) and not set(tally.models) <= set(validation.models):
        others = set(tally.models) - set(validation.models)
        return Undefined(
            f"The validation is stale: it was of the model {', '.join(validation.models) or '(unnamed)'}, "
            f"but {', '.join(sorted(others))} gave verdicts on this batch. Give the judge a model id that "
            "does not move, then validate and run it again, or audit the batch."
        )
    return validation
