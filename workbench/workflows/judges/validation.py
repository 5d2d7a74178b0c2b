"""Opening the test split, and what it showed."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Unpack

from workbench.calibration.confusion import confusion
from workbench.calibration.validation import Validation, ValidationResult
from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Undefined
from workbench.core.labels import Mode, Part
from workbench.core.plain import causes_in_words, jsonable
from workbench.core.verdicts import NoVerdict, Outcome, Verdict
from workbench.judges.kinds import judge_for
from workbench.judges.kinds.cascade import count_asked_dear
from workbench.judges.spec import JudgeSpec
from workbench.models.budget import Cap
from workbench.models.lifetime import shutdown_date
from workbench.models.options import RunKeywords, RunOptions
from workbench.store.db.database import Store
from workbench.store.db.sql import Db, now
from workbench.store.judges import judge_versions, seal, validations
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import counts, modes
from workbench.workflows.judges.dev_figures import dev_confusion
from workbench.workflows.judges.examples import refuse_leaks
from workbench.workflows.judges.members import refuse_outdated_fit
from workbench.workflows.judges.model_changes import ModelChange, models_met, new_models, with_unasked_members
from workbench.workflows.judges.staleness import latest_validation, staleness
from workbench.workflows.judges.versions import is_outdated, next_version, version_to_run
from workbench.workflows.rates.refuting import refutation_of
from workbench.workflows.runs.judging import Progress
from workbench.workflows.runs.run import RunPlan, plan
from workbench.workflows.runs.running import work_on_part
from workbench.workflows.runs.sealed_runs import failed_calls, plan_sealed, run_sealed


def validate(
    store: Store,
    judge: str,
    *,
    version: int | None = None,
    progress: Progress | None = None,
    **options: Unpack[RunKeywords],
) -> ValidationResult:
    """Pin the judge's current version, judge the test split with it, and open that split. This is logged.

    `version` names another, such as the released one. The options are those of `run_judge`. Failed calls
    and empty replies are asked again, and so is the whole split once the provider answers as a new model.
    """
    chosen, wanted = RunOptions(**options), _version_to_validate(store, judge, version)
    with store.read() as db:
        mode = modes.named(db, wanted.mode)
        refuse_outdated_fit(wanted, mode)
        _require_both_classes(db, mode)
        # A trace that it quotes may have joined test since it was saved.
        refuse_leaks(db, mode, judge_for(wanted.spec).prompt_texts())
    if version is None:
        wanted = version_to_run(store, judge)
    work = work_on_part(store, wanted, Part.TEST)
    change, cap, before = ModelChange(work), Cap(chosen.max_cost), work.counts()
    report = run_sealed(work, chosen, progress, cap)
    if report.was_retry_in_vain(before):
        previous = validation_of(store, judge, wanted.number)
        if isinstance(previous, ValidationResult) and previous.is_up_to_date:
            return previous
    repeat, errors = change.repeat(), failed_calls(work)
    fresh = change.fresh_outcomes(repeat, chosen, progress, cap)
    model_ends = min(filter(None, map(shutdown_date, work.judge.endpoints)), default=None)
    with store.write() as db:
        mode = modes.named(db, wanted.mode)
        validation = _open_test(db, mode, wanted, store.user.name, fresh)
        validation = replace(validation, errors=errors, model_ends=model_ends, repeat=repeat)
        validations.save(db, mode, wanted, jsonable(validation))
    result = validation_of(store, judge, wanted.number)
    assert isinstance(result, ValidationResult)
    return result


def plan_validation(
    store: Store, judge: str, *, version: int | None = None, **options: Unpack[RunKeywords]
) -> RunPlan:
    """Say what `validate` has left to judge, and about what that would cost. It makes no call."""
    chosen = RunOptions(**options)
    work = work_on_part(store, _version_to_validate(store, judge, version), Part.TEST)
    ahead, change = plan_sealed(work, chosen), ModelChange(work)
    afresh = plan(change.work(change.repeat()), replace(chosen, retry=True))
    if not afresh.calls:
        return ahead
    cost = None if ahead.cost is None or afresh.cost is None else ahead.cost + afresh.cost
    return replace(ahead, to_judge=ahead.to_judge + afresh.calls, calls=ahead.calls + afresh.calls, cost=cost)


def validation_of(
    store: Store, judge: str, number: int | None = None, *, models: Collection[str] = ()
) -> ValidationResult | Undefined:
    """Return the last validation of the current version, or of the one with this number. It opens nothing.

    Where the provider's model has changed, `models` picks the last validation of those.
    """
    with store.read() as db:
        version = judge_versions.named(db, judge, number)
        validation = latest_validation(db, version, models)
        if isinstance(validation, Undefined):
            return validation
        return _result(db, modes.named(db, version.mode), version, validation)


def openings_of_test(store: Store, mode: str) -> list[seal.Opening]:
    """List who opened the present test split, when and why."""
    with store.read() as db:
        return seal.log(db, modes.named(db, mode))


def _version_to_validate(store: Store, judge: str, number: int | None) -> Version:
    if number is None:
        return next_version(store, judge)
    with store.read() as db:
        version = judge_versions.named(db, judge, number)
        if is_outdated(JudgeSpec.of(version.spec), modes.named(db, version.mode)):
            raise WorkbenchError(
                f"Version {number} of {judge!r} has an earlier definition of {version.mode!r} in its prompt. "
                "Validate the judge's next version, then release that."
            )
    return version


def _require_both_classes(db: Db, mode: Mode) -> None:
    classes = counts.of(db, mode).classes
    if classes and not any(part for part, _ in classes):
        raise WorkbenchError(f"The labelled traces of {mode.name!r} are not split yet. Split them first.")
    for label in Verdict:
        if not classes[Part.TEST, label]:
            advice = (
                "Split the labelled traces." if classes[None, label] else "Label more traces, then split."
            )
            raise WorkbenchError(
                f"The test split of {mode.name!r} has no trace labelled {label.value.title()}, so it cannot "
                f"measure a judge. {advice}"
            )


def _open_test(db: Db, mode: Mode, version: Version, actor: str, fresh: Mapping[str, Outcome]) -> Validation:
    scored = seal.open_for_validation(db, mode, version, actor, fresh)
    verdicts = [row.outcome.verdict for row in scored]
    causes = Counter(verdict.cause for verdict in verdicts if isinstance(verdict, NoVerdict))
    decided = [row for row in scored if isinstance(row.outcome.verdict, Verdict)]
    if not decided:
        raise WorkbenchError(
            f"{version.judge!r} gave no verdict on any test trace ({causes_in_words(causes)}), so the split "
            "stays sealed. Run it on dev to see why."
        )
    settled = [row.outcome for row in scored if row.label is not None]
    return Validation(
        judge=version.judge,
        version=version.number,
        fingerprint=version.fingerprint,
        criteria_version=mode.criteria.version,
        test=confusion((row.label, row.outcome.verdict, row.cluster) for row in scored if row.is_fair),
        hunted=confusion((row.label, row.outcome.verdict, row.cluster) for row in scored if not row.is_fair),
        models=with_unasked_members(db, version, (row.outcome.model for row in decided)),
        failures_found_by=Counter(
            row.found_by for row in scored if row.found_by and row.label is Verdict.FAIL
        ),
        time=now(),
        test_round=mode.test_round,
        causes=causes,
        asked_dear=count_asked_dear(JudgeSpec.of(version.spec), settled),
        known_models=sorted(models_met(db, version)),
    )


def _result(db: Db, mode: Mode, version: Version, validation: Validation) -> ValidationResult:
    log = seal.log(db, replace(mode, test_round=validation.test_round))
    openings = sum(opening.purpose is seal.Purpose.VALIDATION for opening in log)
    stale = staleness(db, mode, validation)
    mode_counts = counts.of(db, mode)
    refutation = None if stale else refutation_of(db, mode, version, validation)
    return ValidationResult(
        validation,
        dev=dev_confusion(db, version),
        test_openings=openings,
        versions_scored=validation.test.versions_scored,
        exports=len(log) - openings,
        test_size_now=sum(mode_counts.classes[Part.TEST, label] for label in Verdict),
        stale=stale,
        refuted=refutation.reason if refutation else "",
        open_elsewhere=mode_counts.open_elsewhere,
        scope=mode.scope,
        new_models=sorted(new_models(db, version)),
    )
