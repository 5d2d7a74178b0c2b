"""A judge version's latest validation, and whether it still stands."""

from collections.abc import Collection
from dataclasses import replace

from workbench.calibration.validation import Validation
from workbench.core.estimate import Undefined
from workbench.core.labels import Mode
from workbench.core.plain import counted
from workbench.core.unknown import SMALL_SHARE
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions, releases, seal, validations
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import counts, modes


def current_validation(db: Db, version: Version, models: Collection[str] = ()) -> Validation | Undefined:
    """Return the validation that describes this version's verdicts today, as these `models` give them."""
    validation = latest_validation(db, version, models)
    if isinstance(validation, Undefined):
        return validation
    stale = staleness(db, modes.named(db, version.mode), validation)
    return Undefined(stale) if stale else validation


def latest_validation(db: Db, version: Version, models: Collection[str] = ()) -> Validation | Undefined:
    """Return the last validation that covers these `models` or, if none does, the last of all.

    Its intervals allow for every version that its test split has scored.
    """
    stored = validations.of_version(db, version)
    if stored:
        covering = (result for result in stored if set(models) <= set(result["models"]))
        validation = Validation.from_json(next(covering, stored[0]))
        scored = seal.versions_scored(db, modes.named(db, version.mode), validation.test_round)
        return replace(
            validation,
            test=replace(validation.test, versions_scored=scored),
            hunted=replace(validation.hunted, versions_scored=scored),
        )
    history = judge_versions.history(db, version.judge)
    others = [other.number for other in history if validations.of_version(db, other)]
    release = releases.latest(db, version.judge)
    if release and release.version != version.number:
        return Undefined(f"Version {version.number} of {version.judge!r} is not validated yet.")
    if others:
        return Undefined(
            f"The validation is stale: it was of version {others[-1]} of {version.judge!r}, and not of "
            f"version {version.number}. Validate that, or release version {others[-1]}."
        )
    return Undefined(f"The judge {version.judge!r} is not validated yet. Validate it on the test split.")


def staleness(db: Db, mode: Mode, validation: Validation) -> str:
    """Say why the validation no longer holds. The text is empty while it does."""
    if validation.criteria_version < mode.criteria.meaning:
        return (
            f"The validation is stale: the definition of {mode.name!r} has changed since. "
            "Validate again, once no trace waits to be relabelled."
        )
    if validation.traces_changed:
        return (
            "The validation is stale: this release reads some of its test traces differently. Validate again."
        )
    if validation.is_reread:
        return (
            "The validation is stale: this release reads some of the judge's replies differently. "
            "Validate again, which needs no new call."
        )
    mode_counts = counts.of(db, mode)
    gone = validation.test.size - mode_counts.evidence_left(validation.id)
    if gone:
        return (
            f"The validation is stale: {gone:,} of the test labels behind it changed sides or are gone. "
            "Validate again."
        )
    hunted = validation.test.size - mode_counts.fair_evidence(validation.id)
    if hunted > 0:
        return (
            f"The validation is stale: it counted {counted(hunted, 'test label')} on traces that were "
            "hunted, or picked from what a hunt had left. Split, then validate again: that leaves those out."
        )
    if validation.errors > SMALL_SHARE * (validation.size + validation.test.unsettled):
        return f"The validation is stale: {counted(validation.errors, 'call')} failed in it. Validate again."
    return ""
