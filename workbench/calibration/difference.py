"""How the pass rates of two batches differ."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import METHOD, difference_draws, unclipped
from workbench.calibration.draws import Draws, Share, confidence_at_look
from workbench.calibration.headline import NextStep, headline_draws, lost_audit_sentence
from workbench.calibration.paired_audit import PairedAudit
from workbench.calibration.pass_rate import PassRate
from workbench.calibration.task_counts import TaskCounts
from workbench.calibration.task_difference import most_change, paired_change
from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.unknown import dominates


@dataclass(frozen=True, slots=True)
class Difference:
    batch: PassRate
    baseline: PassRate
    change: Statistic  # the batch's pass rate less the baseline's
    tasks: TaskCounts | None = None  # where the batches are runs of the same tasks
    shares_calibration: bool = False
    drop_by_verdicts: Estimate | None = None  # a clear drop, which the audits are too small to see or deny
    # What a gate goes by. It allows for an audit's top-ups, and may stand where `change` has no best guess.
    bounds: Estimate | None = None
    audit: PairedAudit | None = None  # of the difference itself
    audited: bool = False  # the change is that audit's
    unchanged: bool = False  # every answer is identical, which tells the change where there are no rates

    @property
    def paired(self) -> bool:
        return self.tasks is not None

    @property
    def broke(self) -> int | None:
        """How many tasks the judge passed in the baseline and fails in the batch, if they are paired."""
        return len(self.tasks.broken_tasks) if self.tasks else None

    @property
    def fixed(self) -> int | None:
        return len(self.tasks.fixed_tasks) if self.tasks else None

    @property
    def finding(self) -> Literal["better", "worse", "no clear difference"] | None:
        if isinstance(self.change, Undefined):
            return None
        if self.change.low > 0:
            return "better"
        return "worse" if self.change.high < 0 else "no clear difference"

    def as_json(self) -> dict[str, Any]:
        names = ("change", "finding", "drop_by_verdicts", "paired", "broke", "fixed", "tasks")
        return {name: getattr(self, name) for name in (*names, "audited", "audit", "batch", "baseline")}


def difference(
    batch: PassRate,
    baseline: PassRate,
    tasks: TaskCounts | None = None,
    audit: PairedAudit | None = None,
    lost_labels: int = 0,
) -> Difference:
    """An audit of the difference outranks the two rates once it is labelled, or once it shows a drop."""
    if lost_labels:
        reason = f"{lost_audit_sentence(lost_labels)} Audit the difference."
        return Difference(batch, baseline, Undefined(reason), tasks, audit=audit)
    if audit and (audit.quoted.is_conclusive or audit.change.high < 0):
        return _by_audit(batch, baseline, tasks, audit)
    return replace(_by_rates(batch, baseline, tasks), audit=audit)


def _by_audit(
    batch: PassRate, baseline: PassRate, tasks: TaskCounts | None, audit: PairedAudit
) -> Difference:
    change, unknown = audit.quoted.change, audit.quoted.unknown_share
    result = Difference(batch, baseline, change, tasks, bounds=change, audit=audit, audited=True)
    if change.high < 0:
        return result
    reason = (
        f"{_anywhere(change)}, since some tasks are in one batch only or have no label to speak for them."
    )
    if unknown and audit.quoted.known_part.high < 0:
        return replace(result, change=Undefined(f"{reason} The other tasks got worse."), bounds=None)
    if dominates(2 * unknown, change.width):  # each could have gone either way
        result = replace(result, change=Undefined(reason))
    return _with_drop_by_verdicts(result, change, shared_test(batch, baseline))


def _by_rates(batch: PassRate, baseline: PassRate, tasks: TaskCounts | None) -> Difference:
    """Two rates corrected with one validation share its error. Any others are taken as independent."""
    steps = {batch.next_step, baseline.next_step} - {None}
    if tasks and not tasks.changed_share and steps and steps.isdisjoint({NextStep.RUN, NextStep.VALIDATE}):
        return _unchanged(batch, baseline, tasks)
    for side in (batch, baseline):
        if isinstance(side.pass_rate, Undefined):
            reason = f"There is no pass rate for {side.batch!r} to compare. {side.pass_rate.reason}"
            return Difference(batch, baseline, Undefined(reason), tasks)
    test = shared_test(batch, baseline)
    if test is None or "audited" in (batch.headline, baseline.headline):
        return _by_headlines(test, batch, baseline, tasks)
    if tasks:
        return _by_tasks(test, batch, baseline, tasks)
    change = unpaired_change(test, batch, baseline)
    undecided = _left_open(batch, baseline, change)
    if undecided:
        return Difference(batch, baseline, undecided)
    return Difference(batch, baseline, change, shares_calibration=True, bounds=change)


def _unchanged(batch: PassRate, baseline: PassRate, tasks: TaskCounts) -> Difference:
    most = most_change(tasks.units)
    change = Estimate(*Draws(-most, most).around(0.0, 0.95), tasks.independent, "Identical answers")
    return Difference(batch, baseline, change, tasks, bounds=change, unchanged=True)


def shared_test(batch: PassRate, baseline: PassRate) -> Confusion | None:
    """Return the validation's counts, if the same one can correct both batches."""
    trusted = all(isinstance(side.trusted_correction, Estimate) for side in (batch, baseline))
    test = batch.evidence.test
    if trusted and batch.validation == baseline.validation and isinstance(test, Confusion):
        return test
    return None


def unpaired_change(test: Confusion, batch: PassRate, baseline: PassRate, at_least: int = 0) -> Estimate:
    """Subtract the corrected rates. `at_least` forecasts the result once each batch has so many traces."""
    passed, passed_before = (_grown(side.passed, at_least / side.size) for side in (batch, baseline))
    unknown, unknown_before = batch.evidence.unknown_share, baseline.evidence.unknown_share
    known = difference_draws(test, passed, passed_before, (1 - unknown, 1 - unknown_before))
    draws = Draws((known.low - unknown_before).clip(-1, 1), (known.high + unknown).clip(-1, 1))
    value = min(max(unclipped(test, passed) - unclipped(test, passed_before), -1.0), 1.0)
    n = passed.n + passed_before.n
    return Estimate(*draws.around(value, test.confidence), n, f"{METHOD}, shared calibration")


def _grown(share: Share, growth: float) -> Share:
    if growth <= 1:
        return share
    return share._replace(hits=round(share.hits * growth), n=round(share.n * growth))


def _by_tasks(test: Confusion, batch: PassRate, baseline: PassRate, tasks: TaskCounts) -> Difference:
    change = paired_change(test, tasks.units, tasks.known_units)
    result = Difference(batch, baseline, change, tasks, shares_calibration=True, bounds=change)
    if change.high < 0 or not tasks.unknown_share:
        return result
    reason = f"{_anywhere(change)}, since some tasks are in one batch only or have no verdict."
    if tasks.known_units and paired_change(test, tasks.known_units, tasks.known_units).high < 0:
        return replace(result, change=Undefined(f"{reason} The other tasks got worse."), bounds=None)
    if dominates(tasks.unknown_share, change.width):
        return replace(result, change=Undefined(reason))
    return result


def _by_headlines(
    test: Confusion | None, batch: PassRate, baseline: PassRate, tasks: TaskCounts | None
) -> Difference:
    rate, rate_before = batch.pass_rate, baseline.pass_rate
    assert isinstance(rate, Estimate) and isinstance(rate_before, Estimate)
    draws = headline_draws(batch.evidence, seed=0).minus(headline_draws(baseline.evidence, seed=1))
    value, method = rate.value - rate_before.value, "Independent estimates"
    if tasks:
        most, unmatched = most_change(tasks.units), tasks.unmatched_share
        draws = Draws((draws.low - unmatched).clip(-most, most), (draws.high + unmatched).clip(-most, most))
        value = min(max(value, -tasks.changed_share), tasks.changed_share)
        method += ", within the share of answers that changed"

    def at(confidence: float) -> Estimate:
        ends = draws.around(value, max(confidence, batch.confidence, baseline.confidence))
        return Estimate(*ends, rate.n + rate_before.n, method)

    change = at(0.95)
    undecided = _left_open(batch, baseline, change)
    if undecided:
        return Difference(batch, baseline, undecided, tasks)
    top_ups = sum(side.audit.quoted.look - 1 for side in (batch, baseline) if side.audit)
    result = Difference(batch, baseline, change, tasks, bounds=at(confidence_at_look(1 + top_ups)))
    return _with_drop_by_verdicts(result, change, test)


def _with_drop_by_verdicts(result: Difference, change: Estimate, test: Confusion | None) -> Difference:
    if test is None or change.high < 0:
        return result
    if result.tasks:
        by_verdicts = paired_change(test, result.tasks.units, result.tasks.known_units)
    else:
        by_verdicts = unpaired_change(test, result.batch, result.baseline)
    if change.low <= by_verdicts.high < 0:
        return replace(result, drop_by_verdicts=by_verdicts)
    return result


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
        f"{_anywhere(change)}, since {side.unknown_share:.1%} of {side.batch!r} has {lack}. "
        f"That could hide a drop. {advice}"
    )


def _anywhere(change: Estimate) -> str:
    return f"The change is anywhere from {100 * change.low:+.1f} to {100 * change.high:+.1f} points"
