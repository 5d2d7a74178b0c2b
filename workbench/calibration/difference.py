"""How the pass rates of two batches differ."""

from dataclasses import dataclass
from typing import Any, Literal

from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import METHOD, difference_draws, unclipped
from workbench.calibration.draws import Draws
from workbench.calibration.headline import headline_draws
from workbench.calibration.pass_rate import PassRate
from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.unknown import dominates


@dataclass(frozen=True, slots=True)
class Difference:
    batch: PassRate
    baseline: PassRate
    change: Statistic  # the batch's headline less the baseline's
    shares_calibration: bool = False
    drop_by_verdicts: Estimate | None = None  # a clear drop, which the audits are too small to see or deny

    @property
    def finding(self) -> Literal["better", "worse", "no clear difference"] | None:
        if isinstance(self.change, Undefined):
            return None
        if self.change.low > 0:
            return "better"
        return "worse" if self.change.high < 0 else "no clear difference"

    def as_json(self) -> dict[str, Any]:
        names = ("change", "finding", "drop_by_verdicts", "batch", "baseline")
        return {name: getattr(self, name) for name in names}


def difference(batch: PassRate, baseline: PassRate) -> Difference:
    """Two rates corrected with one validation share its error. Any others are taken as independent."""
    rates = []
    for side in (batch, baseline):
        if isinstance(side.pass_rate, Undefined):
            reason = f"There is no pass rate for {side.batch!r} to compare. {side.pass_rate.reason}"
            return Difference(batch, baseline, Undefined(reason))
        rates.append(side.pass_rate)
    test = _shared_test(batch, baseline)
    shared = test is not None and batch.headline == baseline.headline == "corrected"
    if test and shared:
        change = _by_verdicts(test, batch, baseline)
    else:
        change = _by_headlines(batch, baseline, *rates)
    undecided = _left_open(batch, baseline, change)
    if undecided:
        return Difference(batch, baseline, undecided)
    if test and not shared and change.high >= 0:
        by_verdicts = _by_verdicts(test, batch, baseline)
        if change.low <= by_verdicts.high < 0:
            return Difference(batch, baseline, change, drop_by_verdicts=by_verdicts)
    return Difference(batch, baseline, change, shared)


def _shared_test(batch: PassRate, baseline: PassRate) -> Confusion | None:
    """Return the validation's counts, if the same one can correct both batches."""
    trusted = all(isinstance(side.trusted_correction, Estimate) for side in (batch, baseline))
    test = batch.evidence.test
    if trusted and batch.validation == baseline.validation and isinstance(test, Confusion):
        return test
    return None


def _by_verdicts(test: Confusion, batch: PassRate, baseline: PassRate) -> Estimate:
    unknown, unknown_before = batch.evidence.unknown_share, baseline.evidence.unknown_share
    known = difference_draws(test, batch.passed, baseline.passed, (1 - unknown, 1 - unknown_before))
    draws = Draws((known.low - unknown_before).clip(-1, 1), (known.high + unknown).clip(-1, 1))
    value = min(max(unclipped(test, batch.passed) - unclipped(test, baseline.passed), -1.0), 1.0)
    n = batch.passed.n + baseline.passed.n
    return Estimate(*draws.around(value, test.confidence), n, f"{METHOD}, shared calibration")


def _by_headlines(batch: PassRate, baseline: PassRate, rate: Estimate, rate_before: Estimate) -> Estimate:
    draws = headline_draws(batch.evidence, seed=0).minus(headline_draws(baseline.evidence, seed=1))
    confidence = max(batch.confidence, baseline.confidence)
    ends = draws.around(rate.value - rate_before.value, confidence)
    return Estimate(*ends, rate.n + rate_before.n, "Independent estimates")


def _left_open(batch: PassRate, baseline: PassRate, change: Estimate) -> Undefined | None:
    """Refuse a figure if what is unknown makes up most of the interval or could be hiding a drop.

    The high end has the batch's unknown traces pass and the baseline's fail. A drop is hidden if it shows
    once they are treated alike in both.
    """
    unknown = (batch.unknown_share, baseline.unknown_share)
    hides_drop = change.high >= 0 > change.high - max(unknown)
    if not (hides_drop or dominates(sum(unknown), change.width)):
        return None
    side = max(batch, baseline, key=lambda rate: rate.unknown_share)
    lack, advice = "no verdict", "Judge those again, or audit the batch."
    if side.headline == "audited":
        lack, advice = "no audit label to speak for it", "Label the audit's missing draws, or top it up."
    return Undefined(
        f"The change is anywhere from {100 * change.low:+.1f} to {100 * change.high:+.1f} points, since "
        f"{side.unknown_share:.1%} of {side.batch!r} has {lack}. That could hide a drop. {advice}"
    )
