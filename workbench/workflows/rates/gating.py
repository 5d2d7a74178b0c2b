"""A check for continuous integration: are the judge and the batch shown to be good enough?"""

from collections.abc import Sequence
from pathlib import Path

from workbench.calibration.correction import beats_chance
from workbench.calibration.difference import Difference
from workbench.calibration.headline import lower_bound_for_gate
from workbench.calibration.pass_rate import PassRate
from workbench.calibration.refutation import Refutation
from workbench.calibration.release_decision import MAX_DROP, Decision, decide, needed_to_decide
from workbench.calibration.validation import Validation
from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Estimate, Undefined
from workbench.core.labels import Scope
from workbench.core.paths import File
from workbench.core.period import Day
from workbench.core.plain import TPR, counted, tnr_title, with_interval
from workbench.reports.audit import audit_progress, decision_sentence
from workbench.reports.gate import Check, Gate, decision_sentences, gate_summary
from workbench.reports.markdown import as_markdown
from workbench.store.db.database import Store
from workbench.store.labelling import modes
from workbench.workflows.judges.releasing import serving_version
from workbench.workflows.judges.staleness import current_validation
from workbench.workflows.rates.changed_tasks import SHOWN, first_changes
from workbench.workflows.rates.differences import difference_by
from workbench.workflows.rates.estimating import batch_names, estimate
from workbench.workflows.rates.refuting import refutation_of


def gate(
    store: Store,
    judge: str,
    *,
    batch: str | Sequence[str] | None = None,
    since: Day | None = None,
    until: Day | None = None,
    baseline: str | None = None,
    min_tpr: float | None = None,
    min_tnr: float | None = None,
    min_pass_rate: float | None = None,
    max_drop: float | None = None,
    out: File | None = None,
    show: int = SHOWN,
) -> Gate:
    """Check the validation, and the lower bounds against the limits. What cannot be measured fails.

    It goes by the released version, or else the current one, even if another has judged the batch.
    Several batches, or the days from `since` to `until`, are pooled as in `estimate`.
    With a `baseline` it fails if the batch is shown to be worse, and also if a drop of `max_drop` is not
    ruled out. That is 0.10, or 10 points, by default. `out` names a file for a summary in Markdown, which
    lists up to `show` of the tasks that broke, and as many that were fixed.
    """
    for limit in (min_tpr, min_tnr, min_pass_rate, max_drop):
        if limit is not None and not 0 <= limit <= 1:
            raise WorkbenchError(f"A limit is a fraction from 0 to 1: 0.8 is 80%. Got {limit}.")
    names = batch_names(batch)
    is_pooled = bool(since or until or len(names) > 1)
    if is_pooled and baseline is not None:
        raise WorkbenchError("A baseline is compared with one whole batch, and not with a pool.")
    if batch is None and not is_pooled and (baseline is not None or min_pass_rate is not None):
        raise WorkbenchError("Name the batch whose pass rate is to be checked.")
    if baseline is None and max_drop is not None:
        raise WorkbenchError("Name the baseline that the drop is measured from.")
    if out is not None:
        store.user.require_owner("write files on the server")
    with store.read() as db:
        version = serving_version(db, judge)
    result = None
    if batch is not None or is_pooled:
        result = estimate(store, judge, names, since=since, until=until, version=version.number)
    with store.read() as db:
        validation = result.validation if result else current_validation(db, version)
        if isinstance(validation, Validation):
            mode = modes.named(db, version.mode)
            refutation = refutation_of(db, mode, version, validation)
            checks = [_validation(validation, refutation, with_batch=result is not None)]
            checks += _judge_limits(validation, mode.scope, refutation, min_tpr, min_tnr)
        else:
            checks = [Check("validation", False, validation.reason)]
        change = None
        if result and baseline is not None:
            change = difference_by(db, version, result.batch, baseline)
    needs_rate = min_pass_rate is not None or not (change and (change.audited or change.unchanged))
    if result and needs_rate and result.pass_rate != validation:  # else it fails for the reason just given
        checks.append(_pass_rate(result, min_pass_rate))
    decided = Gate(judge, checks)
    if change:
        decided = _with_baseline(decided, change, MAX_DROP if max_drop is None else max_drop)
    if out is not None:
        summary = gate_summary(decided, first_changes(store, decided.difference, show))
        Path(out).write_text(as_markdown(summary), encoding="utf-8")
    return decided


def _with_baseline(so_far: Gate, change: Difference, max_drop: float) -> Gate:
    decision = decide(change, max_drop)
    needed = needed_to_decide(change, max_drop) if decision is Decision.UNDECIDED else None
    reason = decision_sentences(change, decision, max_drop, needed)
    check = Check("baseline", decision is Decision.DROP_RULED_OUT, reason)
    return Gate(so_far.judge, [*so_far.checks, check], change, needed)


def _validation(validation: Validation, refutation: Refutation | None, *, with_batch: bool) -> Check:
    """Check the validation. With a batch its pass rate decides instead, since an audit needs none."""
    name = f"Version {validation.version} of {validation.judge!r}"
    if refutation and not with_batch:
        return Check("validation", False, refutation.reason)
    if not (with_batch or beats_chance(validation.test)):
        return Check("validation", False, f"{name} is not shown to beat chance on the test split.")
    return Check("validation", True, f"{name} is validated.")


def _judge_limits(
    validation: Validation,
    scope: Scope,
    refutation: Refutation | None,
    min_tpr: float | None,
    min_tnr: float | None,
) -> list[Check]:
    checks = []
    for name, title, rate, limit in (
        ("tpr", TPR, validation.test.tpr, min_tpr),
        ("tnr", tnr_title(scope), validation.test.tnr, min_tnr),
    ):
        if limit is None:
            continue
        if refutation:
            checks.append(Check(name, False, f"{title}: {refutation.reason}"))
        elif isinstance(rate, Undefined):
            checks.append(Check(name, False, f"{title}: {rate.reason}"))
        else:
            checks.append(_at_least(name, title, rate, rate.low, limit))
    return checks


def _pass_rate(result: PassRate, limit: float | None) -> Check:
    rate, title = result.pass_rate, f"The {result.headline} pass rate of {result.batch!r}"
    audit = result.audit
    in_rounds = audit is not None and audit.limit is not None
    if audit and in_rounds and limit is not None and result.headline == "corrected":
        # The correction would be one more chance to pass, beside those that the rounds have.
        return Check("pass_rate", False, f"{decision_sentence(audit)} {audit_progress(audit)}")
    if isinstance(rate, Undefined):
        return Check("pass_rate", False, f"By version {result.version}: {rate.reason}")
    if limit is None:
        return Check("pass_rate", True, f"{title} is {with_interval(rate)}.")
    allowance = ""
    if result.headline == "corrected" and result.tally.no_verdict:
        allowance = f" with {counted(result.tally.no_verdict, 'trace')} that had no verdict as failures"
    elif result.headline == "audited" and audit and in_rounds:
        allowance = f" after {counted(audit.quoted.drawn, 'label')}"
    elif result.headline == "audited" and audit and audit.quoted.look > 1:
        allowance = f" after {counted(audit.quoted.look - 1, 'top-up')}"
    return _at_least("pass_rate", title, rate, lower_bound_for_gate(result.evidence, rate), limit, allowance)


def _at_least(name: str, title: str, rate: Estimate, low: float, limit: float, allowance: str = "") -> Check:
    finding = "meets" if low >= limit else "is under"
    bound = f"Its lower bound{allowance}, {low:.2%}, {finding} the limit of {limit:.2%}."
    return Check(name, low >= limit, f"{title}: {with_interval(rate)}. {bound}")
