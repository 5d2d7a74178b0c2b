"""One batch's pass rates, as the library returns them. `headline.py` decides which to quote."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from workbench.calibration.audit_state import Audit, undrawn
from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import outlook
from workbench.calibration.draws import Share
from workbench.calibration.headline import Evidence, HeadlineRate, NextStep, headline, trusted_correction
from workbench.calibration.observed import observed_pass_rate
from workbench.calibration.shift import Sign
from workbench.calibration.strata import Stratum, expected_mistakes
from workbench.calibration.validation import Validation
from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.labels import Scope
from workbench.core.unknown import dominates
from workbench.core.verdicts import Tally


@dataclass(frozen=True, slots=True)
class Pooled:
    """What went into a pooled rate."""

    batches: Sequence[str]
    since: str | None
    until: str | None
    undated: int  # traces with no time, which may lie in the range, and so are bounded
    undated_batches_left_out: Sequence[str]  # they have no times, and were imported outside the range
    audited: Sequence[str]
    contradicted: Sequence[str]  # their audits disagree with their corrections


@dataclass(frozen=True)
class PassRate:
    judge: str
    version: int
    mode: str
    batch: str
    labelled_set: bool  # the batch is what the judge was calibrated on
    validation: Validation | Undefined  # Undefined where it is missing, stale or of another model
    evidence: Evidence
    by_experts: tuple[int, int] | None = None  # (passes, final labels) in a labelled set
    scope: Scope = Scope.ANSWER
    released_version: int | None = None  # which need not be the one that judged these traces
    pooled: Pooled | None = None  # where it is of several batches or of a range of days, which `batch` names
    day: str | None = None  # in a trend: the middle one of its traces' days, or its week's first
    is_dated_by_import: bool = False  # its traces have no times

    @cached_property
    def _decided(self) -> HeadlineRate:
        return headline(self.evidence)

    @property
    def pass_rate(self) -> Statistic:
        """The figure to quote, or why there is none."""
        return self._decided.rate

    @property
    def headline(self) -> Literal["audited", "corrected"] | None:
        return self._decided.basis

    @property
    def next_step(self) -> NextStep | None:
        """The cheapest way to a figure, where there is none."""
        return self._decided.step

    @property
    def why_none(self) -> str:
        """Why there is no figure, without the next step."""
        return self._decided.why

    @property
    def tally(self) -> Tally:
        return self.evidence.tally

    @property
    def size(self) -> int:
        return self.tally.size

    @property
    def passed(self) -> Share:
        return self.evidence.passed

    @property
    def shift(self) -> Sequence[Sign]:
        return self.evidence.shift

    @property
    def audit(self) -> Audit | None:
        return self.evidence.audit

    @property
    def audit_disagrees(self) -> bool:
        return self.evidence.audit_disagrees

    @property
    def experts_rate(self) -> float | None:
        """The share that the experts passed, of a labelled set in which they labelled every trace."""
        if self.by_experts is None:
            return None
        passes, labelled = self.by_experts
        return passes / labelled if labelled == self.size else None

    @property
    def observed(self) -> Statistic:
        """Over the traces that have a verdict."""
        return observed_pass_rate(self.passed)

    @property
    def corrected(self) -> Statistic:
        """Over the traces that have a verdict."""
        return self.evidence.corrected

    @property
    def audited(self) -> Statistic | None:
        if self.audit is None:
            return None
        quoted = self.audit.quoted
        if quoted.is_spoilt_by_skips:
            return Undefined("The experts skipped or tied on too many of the audit's draws. Label those.")
        return quoted.pass_rate

    @cached_property
    def trusted_correction(self) -> Statistic:
        """The corrected rate of the whole batch, or why it cannot stand for it."""
        return trusted_correction(self.evidence).rate

    @property
    def unknown_share(self) -> float:
        """The share of the batch that the headline can only bound."""
        if self.audit and self.headline == "audited":
            return self.audit.quoted.unknown_share
        return self.evidence.unknown_share

    @property
    def confidence(self) -> float:
        """The level at which the headline's interval was drawn."""
        if self.audit and self.headline == "audited":
            return self.audit.quoted.confidence
        test = self.evidence.test
        return test.confidence if self.headline == "corrected" and isinstance(test, Confusion) else 0.95

    @property
    def likely_failure_rate(self) -> float | None:
        """The failure rate to forecast with. Near 0 or 1, the corrected rate would promise too much."""
        if self.headline == "corrected" and isinstance(self.validation, Validation):
            return outlook(self.validation.test, self.passed).failing
        rate = self.pass_rate
        if isinstance(rate, Undefined):
            return None
        if 0 < rate.value < 1:
            return 1 - rate.value
        return 1 - (rate.low + rate.high) / 2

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
        return Estimate(value, low, high, self.size, rate.method, rate.note)

    def as_json(self) -> dict[str, Any]:
        names = ["judge", "version", "mode", "batch", "size", "headline", "pass_rate", "next_step"]
        names += ["observed", "shift", "released_version"]
        if self.labelled_set:
            names += ["experts_rate"]
        if self.pooled:
            names += ["pooled"]
        if self.day:
            names += ["day", "is_dated_by_import"]
        if self.audit:
            names += ["audited", "audit", "audit_disagrees"]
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


def observed_over_whole(evidence: Evidence) -> Statistic:
    """The judge's own rate as a chart may show it: widened for the traces with no verdict, or not at all."""
    observed = observed_pass_rate(evidence.passed)
    if isinstance(observed, Undefined):
        return observed
    whole = evidence.over_whole(observed)
    if dominates(evidence.unknown_share, whole.width):
        return Undefined("Too many traces have no verdict.")
    return whole
