"""The share of a batch that is free of every failure mode.

Failure modes may strike the same traces or different ones, so their pass rates are never multiplied.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass
from typing import Any, Literal

from workbench.calibration.audit_state import Audit
from workbench.calibration.headline import headline_draws
from workbench.calibration.pass_rate import PassRate
from workbench.calibration.strata import Mistakes
from workbench.core.estimate import Bound, Estimate, Statistic, Undefined
from workbench.core.plain import jsonable

BOUNDS = "Fréchet bounds"
_UNGUIDED_FAILURES = 0.1  # the share to plan for, of a failure mode that has no verdicts on the batch


@dataclass(frozen=True, slots=True)
class AllModesAudit:
    """One sample of a batch, labelled for every failure mode."""

    any_mode: Audit  # a draw fails once any mode fails it, and passes once all have passed it
    by_mode: Mapping[str, Audit]

    @property
    def lacking(self) -> list[str]:
        """The failure modes in which some draws wait for a label."""
        return [mode for mode, audit in self.by_mode.items() if audit.waiting]

    def rate_of(self, mode: str) -> Statistic:
        """One mode's pass rate by these labels alone."""
        audit = self.by_mode[mode].quoted
        if not (audit.is_conclusive and audit.is_mostly_known):
            return Undefined("Too many of the audit's traces lack a label.")
        return audit.pass_rate

    def as_json(self) -> dict[str, Any]:
        counts = {name: getattr(self.any_mode, name) for name in ("drawn", "waiting", "tied", "skipped")}
        return counts | {"pass_rates": {mode: self.rate_of(mode) for mode in self.by_mode}}


@dataclass(frozen=True, slots=True)
class AllModes:
    pass_rate: Statistic  # the share that is free of every failure mode
    basis: Literal["audited", "bounds"] | None
    unmeasured: Sequence[str]  # the modes that have no pass rate of their own on the batch
    audit: AllModesAudit | None = None

    def as_json(self) -> dict[str, Any]:
        rest = {"basis": self.basis, "unmeasured": self.unmeasured, "audit": self.audit}
        if isinstance(self.pass_rate, Undefined):
            return {**jsonable(self.pass_rate), **rest}
        return asdict(self.pass_rate) | rest


def free_of_all(rates: Mapping[str, PassRate | None], audit: AllModesAudit | None) -> AllModes:
    """Take the audit's word, or else bound the share. `rates` has one entry for each failure mode."""
    measured = {mode: rate for mode, rate in rates.items() if rate and rate.headline}
    unmeasured = [mode for mode in rates if mode not in measured]
    bounds = joint_bounds(list(measured.values()), len(unmeasured))
    audited = _audited(audit.any_mode.quoted, bounds) if audit else None
    if audited:
        return AllModes(audited, "audited", unmeasured, audit)
    return AllModes(bounds, "bounds" if isinstance(bounds, Estimate) else None, unmeasured, audit)


def joint_bounds(rates: Sequence[PassRate], unmeasured: int) -> Statistic:
    """Bound the share from each mode's headline: 1 - sum(failure rates) <= share <= min(pass rates).

    The low end adds up the failure rates' high ends, as if all their errors went one way, which no
    correlation between them can exceed. The high end is the least of k, and so partly unlucky: each is taken
    at 5% / k. A mode with no headline could fail on every trace.
    """
    headlines = [rate.pass_rate for rate in rates if isinstance(rate.pass_rate, Estimate)]
    if not headlines:
        return Undefined("No failure mode has a rate on this batch yet.")
    if len(headlines) == 1 and not unmeasured:
        return headlines[0]
    low = max(1 - sum(1 - headline.low for headline in headlines) - unmeasured, 0.0)
    high = min(_high_end(rate, among=len(rates)) for rate in rates)
    return Bound((low + high) / 2, low, high, min(headline.n for headline in headlines), BOUNDS)


def expected_mistakes_of_all(guides: Sequence[Mistakes], unguided_modes: int) -> Mistakes:
    """Guess how often a trace that some judge flagged is fine, and one that all passed is not."""
    of_flags = sum(mistakes.of_flags for mistakes in guides) / max(len(guides), 1)
    of_passes = sum(mistakes.of_passes for mistakes in guides) + _UNGUIDED_FAILURES * unguided_modes
    return Mistakes(of_flags, min(of_passes, 0.5))


def disagree(one: Statistic, other: Statistic) -> bool:
    """Whether two figures for the same rate have no value in common."""
    if isinstance(one, Undefined) or isinstance(other, Undefined):
        return False
    return one.high < other.low or other.high < one.low


def _high_end(rate: PassRate, among: int) -> float:
    assert isinstance(rate.pass_rate, Estimate)
    _, high = headline_draws(rate.evidence, seed=0).ends(1 - (1 - rate.confidence) / among)
    return min(max(float(high), rate.pass_rate.high), 1.0)


def _audited(audit: Audit, bounds: Statistic) -> Estimate | None:
    """An audit with many gaps gives way to the bounds, unless it contradicts them even so."""
    rate = audit.pass_rate
    if isinstance(rate, Undefined):
        return None
    is_complete = audit.is_conclusive and audit.is_mostly_known
    if not (is_complete or disagree(rate, bounds)):
        return None
    if audit.unknown_share > rate.width / 2 or not is_complete:
        return Bound(*astuple(rate))
    return rate
