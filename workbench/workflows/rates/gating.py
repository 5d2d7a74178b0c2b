"""A check for continuous integration: are the judge and the batch shown to be good enough?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from workbench.calibration.correction import beats_chance
from workbench.calibration.difference import difference
from workbench.calibration.headline import lower_bound_for_gate
from workbench.calibration.pass_rate import PassRate
from workbench.calibration.refutation import Refutation
from workbench.calibration.validation import Validation
from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Estimate, Undefined
from workbench.core.plain import TNR, TPR, counted, with_interval
from workbench.reports.difference import difference_sentence
from workbench.store.db.database import Store
from workbench.store.labelling import modes
from workbench.workflows.judges.staleness import current_validation
from workbench.workflows.judges.versions import current_version
from workbench.workflows.rates.differences import compare_batches
from workbench.workflows.rates.estimating import estimate
from workbench.workflows.rates.refuting import refutation_of


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    passed: bool
    reason: str


@dataclass(frozen=True, slots=True)
class Gate:
    checks: Sequence[Check]

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    def __bool__(self) -> bool:
        return self.passed

    def as_json(self) -> dict[str, Any]:
        reasons = [check.reason for check in self.checks if not check.passed]
        return {"passed": self.passed, "reasons": reasons, "checks": self.checks}


def gate(
    store: Store,
    judge: str,
    *,
    batch: str | None = None,
    baseline: str | None = None,
    min_tpr: float | None = None,
    min_tnr: float | None = None,
    min_pass_rate: float | None = None,
) -> Gate:
    """Check the validation, and the lower bounds against the limits. What cannot be measured fails."""
    for limit in (min_tpr, min_tnr, min_pass_rate):
        if limit is not None and not 0 <= limit <= 1:
            raise WorkbenchError(f"A limit is a fraction from 0 to 1: 0.8 is 80%. Got {limit}.")
    if batch is None and (baseline is not None or min_pass_rate is not None):
        raise WorkbenchError("Name the batch whose pass rate is to be checked.")
    version = current_version(store, judge)
    result = None if batch is None else estimate(store, judge, batch)
    with store.read() as db:
        validation = result.validation if result else current_validation(db, version)
        if isinstance(validation, Validation):
            refutation = refutation_of(db, modes.named(db, version.mode), version, validation)
            checks = [_validation(validation, refutation, with_batch=result is not None)]
            checks += _judge_limits(validation, refutation, min_tpr, min_tnr)
        else:
            checks = [Check("validation", False, validation.reason)]
    if result and result.pass_rate != validation:  # else it fails for the reason just given
        checks.append(_pass_rate(result, min_pass_rate))
    if result and baseline is not None:
        change = difference(result, compare_batches(store, judge, result.batch, baseline).baseline)
        passed = change.finding not in ("worse", None) and change.drop_by_verdicts is None
        checks.append(Check("baseline", passed, difference_sentence(change)))
    return Gate(checks)


def _validation(validation: Validation, refutation: Refutation | None, *, with_batch: bool) -> Check:
    """Check the validation. With a batch its pass rate decides instead, since an audit needs none."""
    name = f"Version {validation.version} of {validation.judge!r}"
    if refutation and not with_batch:
        return Check("validation", False, refutation.reason)
    if not (with_batch or beats_chance(validation.test)):
        return Check("validation", False, f"{name} is not shown to beat chance on the test split.")
    return Check("validation", True, f"{name} is validated.")


def _judge_limits(
    validation: Validation, refutation: Refutation | None, min_tpr: float | None, min_tnr: float | None
) -> list[Check]:
    checks = []
    for name, title, rate, limit in (
        ("tpr", TPR, validation.test.tpr, min_tpr),
        ("tnr", TNR, validation.test.tnr, min_tnr),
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
    if isinstance(rate, Undefined):
        return Check("pass_rate", False, rate.reason)
    if limit is None:
        return Check("pass_rate", True, f"{title} is {with_interval(rate)}.")
    allowance = ""
    if result.headline == "corrected" and result.tally.no_verdict:
        allowance = f" with {counted(result.tally.no_verdict, 'trace')} that had no verdict as failures"
    elif result.headline == "audited" and result.audit and result.audit.quoted.look > 1:
        allowance = f" after {counted(result.audit.quoted.look - 1, 'top-up')}"
    return _at_least("pass_rate", title, rate, lower_bound_for_gate(result.evidence, rate), limit, allowance)


def _at_least(name: str, title: str, rate: Estimate, low: float, limit: float, allowance: str = "") -> Check:
    finding = "meets" if low >= limit else "is under"
    bound = f"Its lower bound{allowance}, {low:.2%}, {finding} the limit of {limit:.2%}."
    return Check(name, low >= limit, f"{title}: {with_interval(rate)}. {bound}")
