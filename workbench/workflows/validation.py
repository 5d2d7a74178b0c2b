"""Opening the test split, and what became of a validation since."""

from collections import Counter
from dataclasses import replace
from typing import Any

from workbench.calibration.confusion import confusion
from workbench.calibration.validation import Validation, ValidationResult
from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Undefined
from workbench.core.labels import Mode, Part
from workbench.core.plain import jsonable
from workbench.core.verdicts import Verdict
from workbench.judging.spec import JudgeSpec
from workbench.store import judges, modes, seal, splits, validations
from workbench.store.database import Store
from workbench.store.judges import Version
from workbench.store.sql import Db, now
from workbench.workflows.examples import refuse_leaks
from workbench.workflows.judges import current_version
from workbench.workflows.running import RunPlan, judge_part, plan_part
from workbench.workflows.tuning import dev_confusion


def validate(store: Store, judge: str, **run_options: Any) -> ValidationResult:
    """Pin the judge's current version, judge the test split with it, and open that split. This is logged.

    `run_options` are those of `run_judge`.
    """
    version = current_version(store, judge)
    with store.read() as db:
        mode = modes.named(db, version.mode)
        _require_both_classes(db, mode)
        if (spec := JudgeSpec.of(version.spec)).kind == "model":
            refuse_leaks(db, mode, spec)  # a trace that it quotes may have joined test since it was saved
    run = judge_part(store, version, Part.TEST, **run_options)
    with store.write() as db:
        mode = modes.named(db, version.mode)
        validation = replace(_open_test(db, mode, version, store.user.name), errors=run.errors)
        validations.save(db, mode, version, jsonable(validation))
        return _result(db, mode, version, validation)


def plan_validation(store: Store, judge: str, **run_options: Any) -> RunPlan:
    """What `validate` has left to judge, and about what that would cost. It makes no call."""
    return plan_part(store, current_version(store, judge), Part.TEST, **run_options)


def validation_of(store: Store, judge: str) -> ValidationResult | Undefined:
    """The last validation of the judge's current version. It opens nothing."""
    with store.read() as db:
        version = judges.named(db, judge)
        validation = _latest(db, version)
        if isinstance(validation, Undefined):
            return validation
        return _result(db, modes.named(db, version.mode), version, validation)


def openings_of_test(store: Store, mode: str) -> list[seal.Opening]:
    """Who opened the present test split, when and why."""
    with store.read() as db:
        return seal.log(db, modes.named(db, mode))


def standing_validation(db: Db, version: Version) -> Validation | Undefined:
    """The validation that may correct this version's verdicts."""
    validation = _latest(db, version)
    if isinstance(validation, Undefined):
        return validation
    stale = _staleness(db, modes.named(db, version.mode), version, validation)
    return Undefined(stale) if stale else validation


def _latest(db: Db, version: Version) -> Validation | Undefined:
    if stored := validations.latest(db, version):
        return Validation.from_json(stored)
    if others := [each.number for each in judges.history(db, version.judge) if validations.latest(db, each)]:
        return Undefined(
            f"The validation is stale: it was of version {others[-1]}, and {version.judge!r} is now at "
            f"version {version.number}. Validate it again, or go back to version {others[-1]}."
        )
    return Undefined(f"The judge {version.judge!r} is not validated yet. Validate it on the test split.")


def _staleness(db: Db, mode: Mode, version: Version, validation: Validation) -> str:
    if validation.criteria_version < mode.criteria.meaning:
        return (
            f"The validation is stale: the definition of {mode.name!r} has changed since. "
            "Validate again, once no trace waits to be relabelled."
        )
    if gone := validation.test.size - validations.evidence_left(db, mode, version):
        return (
            f"The validation is stale: {gone:,} of the test labels behind it changed sides or are gone. "
            "Validate again."
        )
    return ""


def _require_both_classes(db: Db, mode: Mode) -> None:
    counts = splits.class_counts(db, mode)
    if counts and not any(part for part, _ in counts):
        raise WorkbenchError(f"The labelled traces of {mode.name!r} are not split yet. Split them first.")
    for label in Verdict:
        if not counts[Part.TEST, label]:
            advice = "Split the labelled traces." if counts[None, label] else "Label more traces, then split."
            raise WorkbenchError(
                f"The test split of {mode.name!r} has no trace labelled {label.value.title()}, so it cannot "
                f"measure a judge. {advice}"
            )


def _test_size(db: Db, mode: Mode) -> int:
    counts = splits.class_counts(db, mode)
    return sum(counts[Part.TEST, label] for label in Verdict)


def _open_test(db: Db, mode: Mode, version: Version, actor: str) -> Validation:
    scored = seal.open_for_validation(db, mode, version, actor)
    test = confusion((row.label, row.outcome.verdict, row.cluster) for row in scored)
    if not test.failures + test.passes:
        raise WorkbenchError(
            f"{version.judge!r} gave no verdict on any test trace, so the split stays sealed. "
            "Run it on dev to see why."
        )
    decided = [row for row in scored if isinstance(row.outcome.verdict, Verdict)]
    return Validation(
        judge=version.judge,
        version=version.number,
        fingerprint=version.fingerprint,
        criteria_version=mode.criteria.version,
        test=replace(test, no_verdict=_test_size(db, mode) - len(decided)),
        models=tuple(sorted({row.outcome.model for row in decided} - {""})),
        failures_found_by=Counter(row.found_by for row in scored if row.label is Verdict.FAIL),
        time=now(),
        test_round=mode.test_round,
    )


def _result(db: Db, mode: Mode, version: Version, validation: Validation) -> ValidationResult:
    log = seal.log(db, replace(mode, test_round=validation.test_round))
    scored = [opening.judge for opening in log if opening.purpose is seal.Purpose.VALIDATION]
    return ValidationResult(
        validation,
        dev=dev_confusion(db, version),
        test_openings=len(scored),
        versions_scored=len(set(scored)),
        exports=len(log) - len(scored),
        test_size_now=_test_size(db, mode),
        stale=_staleness(db, mode, version, validation),
    )
