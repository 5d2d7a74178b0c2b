"""A check for continuous integration: are the judge and the batch shown to be good enough?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from workbench.calibration.correction import beats_chance
from workbench.calibration.pass_rate import PassRate, difference
from workbench.calibration.validation import Validation
from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Statistic, Undefined
from workbench.core.plain import TNR, TPR, counted
from workbench.reports.pass_rate import shift_sentences
from workbench.reports.trends import difference_sentence
from workbench.store.database import Store
from workbench.workflows.estimating import estimate
from workbench.workflows.judges import current_version
from workbench.workflows.trends import compare_batches
from workbench.workflows.validation import standing_validation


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
        validation = result.validation if result else standing_validation(db, version)
    if isinstance(validation, Validation):
        # With a batch, its pass rate decides: a correction needs a judge that beats chance, an audit none.
        sound = batch is not None or beats_chance(validation.test)
        finding = "is validated" if sound else "is not shown to beat chance on the test split"
        checks = [Check("validation", sound, f"Version {version.number} of {judge!r} {finding}.")]
        limits = (("tpr", TPR, validation.test.tpr, min_tpr), ("tnr", TNR, validation.test.tnr, min_tnr))
        checks += [
            _at_least(name, title, rate, limit) for name, title, rate, limit in limits if limit is not None
        ]
    else:
        checks = [Check("validation", False, validation.reason)]
    if result and result.pass_rate != validation:  # else it fails for the reason just given
        checks.append(_pass_rate(result, min_pass_rate))
    if result and baseline is not None:
        change = difference(result, compare_batches(store, judge, result.batch, baseline).baseline)
        checks.append(Check("baseline", change.finding not in ("worse", None), difference_sentence(change)))
    return Gate(checks)


def _pass_rate(result: PassRate, limit: float | None) -> Check:
    rate, title = result.pass_rate, f"The {result.headline} pass rate of {result.batch!r}"
    if isinstance(rate, Undefined):
        return Check("pass_rate", False, " ".join([rate.reason, *shift_sentences(result.shift)]))
    if limit is None:
        return Check("pass_rate", True, f"{title} is {rate.value:.1%}.")
    if result.headline == "corrected" and result.tally.no_verdict:
        rate = result.case(rate, best=False)
        title += f", counting {counted(result.tally.no_verdict, 'trace')} with no verdict as failing"
    return _at_least("pass_rate", title, rate, limit)


def _at_least(name: str, title: str, rate: Statistic, limit: float) -> Check:
    if isinstance(rate, Undefined):
        return Check(name, False, f"{title}: {rate.reason}")
    passed = rate.low >= limit
    return Check(
        name,
        passed,
        f"{title}: {rate.value:.1%}. Its lower bound, {rate.low:.2%}, "
        f"{'meets' if passed else 'is under'} the limit of {limit:.2%}.",
    )
