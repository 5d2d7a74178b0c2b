"""All that is known of one batch's pass rate, which figure to quote, and how two batches differ."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from workbench.calibration.correction import corrected_difference, corrected_draws, outlook, resampled
from workbench.calibration.draws import Draws, Share
from workbench.calibration.shift import Sign
from workbench.calibration.strata import Audit, Stratum, expected_mistakes, undrawn
from workbench.calibration.validation import Validation
from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.intervals import wilson
from workbench.core.plain import counted
from workbench.core.verdicts import Tally

NOT_VALIDATED = (
    "The judge is not validated for this batch, which does not look like the test split. "
    "Audit the batch to learn its pass rate."
)
REFUTED = "The audit shows that the correction does not hold for this batch."
MOST_UNDECIDED = 0.1  # past this share of traces with no verdict, a corrected rate is not compared


@dataclass(frozen=True)
class PassRate:
    judge: str
    version: int
    mode: str
    batch: str
    labelled_set: bool  # the batch is what the judge was calibrated on
    tally: Tally
    passed: Share  # of the traces that have a verdict
    validation: Validation | Undefined  # Undefined where it is missing, stale or of another model
    corrected: Statistic
    shift: Sequence[Sign]
    audit: Audit | None
    by_experts: tuple[int, int] | None = None  # (passes, final labels) in a labelled set

    @property
    def size(self) -> int:
        return self.tally.size

    @property
    def observed(self) -> Statistic:
        return observed_pass_rate(self.passed)

    @cached_property
    def audited(self) -> Statistic | None:
        return self.audit.quoted.pass_rate if self.audit else None

    @property
    def trusted_correction(self) -> Statistic:
        """The corrected rate where it can stand for the batch, or why it cannot."""
        if self.tally.unjudged:
            return Undefined(
                f"The judge has not seen {self.tally.unjudged:,} of the batch's "
                f"{counted(self.size, 'trace')}. Run it on the batch."
            )
        if self.audit_disagrees:
            return Undefined(REFUTED)
        return Undefined(NOT_VALIDATED) if self.shift else self.corrected

    @property
    def headline(self) -> Literal["audited", "corrected"] | None:
        if self.audit and self.audit.quoted.finished and isinstance(self.audited, Estimate):
            return "audited"
        return "corrected" if isinstance(self.trusted_correction, Estimate) else None

    @property
    def pass_rate(self) -> Statistic:
        """The figure to quote, or why there is none."""
        return self.audited if self.audited and self.headline == "audited" else self.trusted_correction

    @property
    def likely_failure_rate(self) -> float | None:
        """To forecast with: near 0 or 1, the corrected rate itself would promise too much."""
        if self.headline == "corrected" and isinstance(self.validation, Validation):
            return outlook(self.validation.test, self.passed).failing
        if isinstance(rate := self.pass_rate, Undefined):
            return None
        return 1 - (rate.value if 0 < rate.value < 1 else (rate.low + rate.high) / 2)

    @property
    def planned_audit(self) -> Audit:
        """The batch's audit, or one with no draws yet."""
        if self.audit:
            return self.audit
        test = self.validation.test if isinstance(self.validation, Validation) else None
        sizes = {
            Stratum.FLAGGED: self.tally.flagged,
            Stratum.PASSED: self.tally.passed,
            Stratum.NO_VERDICT: self.size - self.passed.n,
        }
        return undrawn(sizes, expected_mistakes(test, self.passed))

    def case(self, rate: Statistic, *, best: bool) -> Statistic:
        """A rate over the whole batch, if all traces without a verdict were good, or all were failures."""
        if isinstance(rate, Undefined):
            return rate
        decided = self.passed.n / self.size
        value, low, high = (decided * x + best * (1 - decided) for x in (rate.value, rate.low, rate.high))
        return replace(rate, value=value, low=low, high=high, n=self.size)

    @cached_property
    def audit_disagrees(self) -> bool:
        """Whether chance cannot explain the gap between audit and correction, whatever labels are to come."""
        if not isinstance(self.audited, Estimate) or isinstance(self.corrected, Undefined):
            return False
        decided = self.passed.n / self.size
        low, high = self.draws("corrected", seed=1)
        corrected = Draws(decided * low, decided * high + 1 - decided)
        least, most = self.draws("audited", seed=0).minus(corrected).ends()
        return bool(least > 0 or most < 0)

    def draws(self, figure: str | None, seed: int) -> Draws:
        if self.audit and figure == "audited":
            return self.audit.quoted.draws(np.random.default_rng(seed))
        assert isinstance(self.validation, Validation)
        return corrected_draws(*resampled(self.validation.test, self.passed, seed))

    def as_json(self) -> dict[str, Any]:
        names = ["judge", "version", "mode", "batch", "size", "headline", "pass_rate", "observed", "shift"]
        names += ["audited", "audit", "audit_disagrees"] if self.audit else []
        corrected, trusted = self.corrected, self.trusted_correction
        if isinstance(corrected, Estimate) and isinstance(trusted, Undefined):
            corrected = replace(corrected, note=f"{trusted.reason} {corrected.note}".strip())
        rates = {"observed": self.observed, "corrected": corrected}
        return {name: getattr(self, name) for name in names} | {
            "corrected": corrected,
            "validated_for_batch": isinstance(trusted, Estimate),
            "passed": self.tally.passed,
            "flagged": self.tally.flagged,
            "no_verdict": self.tally.no_verdict,
            "no_verdict_causes": self.tally.causes,
            "unjudged": self.tally.unjudged,
            "worst_case": {name: self.case(rate, best=False) for name, rate in rates.items()},
            "best_case": {name: self.case(rate, best=True) for name, rate in rates.items()},
        }


def observed_pass_rate(passed: Share) -> Statistic:
    empty = "No trace here has a verdict yet. Run the judge on the batch."
    return wilson(passed.hits, passed.n, design_effect=passed.design_effect, if_empty=empty)


@dataclass(frozen=True, slots=True)
class ModeRate:
    mode: str
    judge: str
    latest: PassRate | Undefined


@dataclass(frozen=True, slots=True)
class Slice:
    name: str
    traces: int
    no_verdict: int  # or not judged
    observed: Statistic
    corrected: Statistic


@dataclass(frozen=True, slots=True)
class Slices:
    batch: str
    by: str
    sampled: int
    size: int
    slices: Sequence[Slice]


@dataclass(frozen=True, slots=True)
class Difference:
    batch: PassRate
    baseline: PassRate
    change: Statistic  # the batch's pass rate less the baseline's

    @property
    def finding(self) -> Literal["better", "worse", "no clear difference"] | None:
        if isinstance(self.change, Undefined):
            return None
        return "better" if self.change.low > 0 else "worse" if self.change.high < 0 else "no clear difference"

    @property
    def shares_calibration(self) -> bool:
        return _share_calibration(self.batch, self.baseline)

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("change", "finding", "batch", "baseline")}


def difference(batch: PassRate, baseline: PassRate) -> Difference:
    """Batches corrected with one validation share its error. Others are compared by their headlines."""
    return Difference(batch, baseline, _change(batch, baseline))


def _change(batch: PassRate, baseline: PassRate) -> Statistic:
    rates = []
    for side in (batch, baseline):
        if isinstance(rate := side.pass_rate, Undefined):
            return Undefined(f"There is no pass rate for {side.batch!r} to compare. {rate.reason}")
        if side.headline == "corrected" and _too_undecided(side):
            return Undefined(
                f"{side.batch!r} has too many traces with no verdict to compare ({side.tally.no_verdict:,} "
                f"of {side.size:,}). Run the judge again, or audit the batch."
            )
        rates.append(rate)
    if _share_calibration(batch, baseline) and isinstance(batch.validation, Validation):
        return corrected_difference(batch.validation.test, batch.passed, baseline.passed)
    change = batch.draws(batch.headline, seed=0).minus(baseline.draws(baseline.headline, seed=1))
    first, second = rates
    return Estimate(*change.around(first.value - second.value), first.n + second.n, "Independent estimates")


def _share_calibration(batch: PassRate, baseline: PassRate) -> bool:
    """An audit of one side alone does not count: against it, the other's whole error would hide a change."""
    sides = batch, baseline
    return (
        batch.validation == baseline.validation
        and any(side.headline == "corrected" for side in sides)
        and all(isinstance(side.trusted_correction, Estimate) and not _too_undecided(side) for side in sides)
    )


def _too_undecided(side: PassRate) -> bool:
    return side.tally.no_verdict > MOST_UNDECIDED * side.size
