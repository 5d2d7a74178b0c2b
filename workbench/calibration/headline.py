"""The one function that decides which pass rate to quote, from all the evidence on a set of traces.

A headline's interval covers the whole set, or else there is none, and the cheapest step to one is named.
"""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Literal

from workbench.calibration.audit_state import Audit
from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import corrected_pass_rate, correction_draws, unsettled_gap
from workbench.calibration.draws import Draws, Share, confidence_at_look
from workbench.calibration.refutation import LASTING_REMEDY, Refutation, contradicts
from workbench.calibration.shift import Aspect, Sign
from workbench.calibration.split import WANTED_IN_TEST
from workbench.core.estimate import Bound, Estimate, Statistic, Undefined
from workbench.core.plain import causes_in_words, counted
from workbench.core.unknown import SMALL_SHARE, dominates
from workbench.core.verdicts import Cause, Tally


class NextStep(StrEnum):
    """A way to a headline. Its value is its name on a button."""

    RUN = "Run the judge on the batch"
    VALIDATE = "Validate the judge"
    SETTLE = "Settle the ties and skips"
    AUDIT = "Audit the batch"
    LABEL_AUDIT = "Label the audit's traces"
    TOP_UP = "Top up the audit"
    RUN_ON_AUDITED = "Run the judge on the audited batch"


@dataclass(frozen=True)
class Evidence:
    """All that is known about the pass rate of a batch, a slice or a pool."""

    tally: Tally
    passed: Share  # of the traces that have a verdict
    test: Confusion | Undefined  # Undefined where no validation stands for these verdicts
    audit: Audit | None = None
    shift: Sequence[Sign] = ()
    refutation: Refutation | None = None
    sources: Mapping[str, "Evidence"] = field(default_factory=dict)  # of a pool: that on each of its batches
    parts: "Parts | None" = None  # of a pool
    can_validate: bool = True  # False where the model that gave these verdicts no longer answers
    lost_labels: int = 0  # of an audit that a restore took away, until `audit` has as many

    @property
    def unknown_share(self) -> float:
        """The share of the traces that have no verdict."""
        return 1 - self.passed.n / max(self.tally.size, 1)

    @cached_property
    def corrected(self) -> Statistic:
        """Over the traces that have a verdict, whether or not it can be trusted."""
        return self.test if isinstance(self.test, Undefined) else corrected_pass_rate(self.test, self.passed)

    @cached_property
    def audit_disagrees(self) -> bool:
        if self.audit is None or isinstance(self.test, Undefined):
            return False
        audit = self.audit.quoted
        ways = [audit]
        if audit.is_spoilt_by_skips:  # its bounds alone are too wide to object to much
            ways.append(audit.as_labelled())
        return any(contradicts(way, self.test, self.passed, self.unknown_share) for way in ways)

    def over_whole(self, rate: Estimate) -> Estimate:
        """A rate over the traces with a verdict, widened for the rest to be all failures or all passes."""
        known = 1 - self.unknown_share
        return replace(rate, low=known * rate.low, high=known * rate.high + self.unknown_share)


@dataclass(frozen=True, slots=True)
class Parts:
    """A pool's traces, by what speaks for them."""

    audit: Audit | None  # of those in audited batches
    rest: Evidence | None
    undated: int  # further traces, any of which may belong to the pool


@dataclass(frozen=True, slots=True)
class HeadlineRate:
    rate: Statistic  # Undefined says why there is none, and what to do
    basis: Literal["audited", "corrected"] | None = None
    step: NextStep | None = None  # where there is no rate
    why: str = ""  # the reason, to stand beside a button for the step


def headline(evidence: Evidence) -> HeadlineRate:
    """An audit outranks the correction. Once one is conclusive, the correction never returns.

    One that was nearly all skipped says nothing. One in which only the hard draws were skipped hides just the
    failures that a judge would miss, so the correction cannot stand in for it.
    """
    if evidence.parts:
        return _pooled(evidence.parts)
    if evidence.lost_labels:
        return _audit_lost(evidence)
    audit = evidence.audit
    if audit and audit.quoted.is_conclusive:
        return _audited(audit)
    if audit and audit.is_spoilt_by_skips and audit.is_mostly_labelled:
        return _spoilt_by_skips(audit)
    corrected = trusted_correction(evidence)
    if audit and corrected.step is NextStep.AUDIT:
        missing = counted(audit.waiting + audit.skipped, "label")
        return _none(f"{corrected.why} The audit still lacks {missing}.", NextStep.LABEL_AUDIT)
    return corrected


def trusted_correction(evidence: Evidence) -> HeadlineRate:
    """Return the corrected rate of all the traces, or why the correction cannot stand for them."""
    tally, test, corrected = evidence.tally, evidence.test, evidence.corrected
    errors = tally.causes.get(Cause.ERROR, 0)
    of_all = f"of the {counted(tally.size, 'trace')}"
    if tally.unjudged:
        return _none(
            f"The judge has not seen {tally.unjudged:,} {of_all}.{_unjudged(evidence)}", NextStep.RUN
        )
    if errors > SMALL_SHARE * tally.size:
        why = f"The judge's calls failed on {errors:,} {of_all}. If they fail again, an audit can cover them."
        return _none(why, NextStep.RUN)
    if isinstance(test, Undefined):
        step = NextStep.VALIDATE if evidence.can_validate else NextStep.AUDIT
        return HeadlineRate(test, step=step, why=test.reason)
    objection = _objection(evidence)
    if objection:
        return objection
    if isinstance(corrected, Undefined) and tally.no_verdict < tally.size:
        return _too_weak(test, corrected)
    whole = evidence.over_whole(corrected) if isinstance(corrected, Estimate) else None
    if whole is None or dominates(evidence.unknown_share, whole.width):
        return _none(
            f"The judge gave no verdict on {tally.no_verdict:,} {of_all} ({causes_in_words(tally.causes)}), "
            "and they could all be failures.",
            NextStep.AUDIT,
        )
    if dominates(evidence.unknown_share + unsettled_gap(test, evidence.passed), whole.width):
        return _none(
            f"The experts tied on or skipped {counted(test.unsettled, 'test trace')}, and the rate depends "
            "too much on those. Ties wait under Adjudication, and each expert's skips under Skipped. "
            "Validate again once they have labels, or audit the batch instead.",
            NextStep.SETTLE,
        )
    return HeadlineRate(_quoted(whole, evidence.unknown_share), "corrected")


def headline_draws(evidence: Evidence, seed: int) -> Draws:
    """Draw the headline, where there is one."""
    if evidence.audit and evidence.audit.quoted.is_conclusive:
        return evidence.audit.quoted.draws(seed)
    assert isinstance(evidence.test, Confusion)
    return correction_draws(evidence.test, evidence.passed, seed).with_unknown(evidence.unknown_share)


def lower_bound_for_gate(evidence: Evidence, rate: Estimate) -> float:
    """Lower the headline's low end for each top-up, since each gave the gate another chance to pass.

    The interval of an audit with a limit allows for its looks already.
    """
    audit = evidence.audit and evidence.audit.quoted
    if evidence.parts and evidence.parts.audit:
        audit, part = evidence.parts.audit, evidence.parts.audit.pass_rate
        if audit.look == 1 or isinstance(part, Undefined):
            return rate.low
        _, low, _ = audit.draws().around(part.value, max(confidence_at_look(audit.look), audit.confidence))
        return rate.low - (part.low - low) * sum(audit.column("size")) / evidence.tally.size
    if audit and audit.is_conclusive and audit.look > 1 and audit.limit is None:
        _, low, _ = audit.draws().around(rate.value, confidence_at_look(audit.look))
        return low
    return rate.low


def _quoted(rate: Statistic, unknown_share: float) -> Statistic:
    """Make the rate a bound where its interval is the whole scale, or mostly filled by the unknown."""
    if isinstance(rate, Estimate) and (rate.width == 1 or unknown_share > rate.width / 2):
        return Bound(*astuple(rate))
    return rate


def _audited(audit: Audit) -> HeadlineRate:
    quoted = audit.quoted
    if quoted.is_mostly_known:
        return HeadlineRate(_quoted(quoted.pass_rate, quoted.unknown_share), "audited")
    reason = f"The batch has gained {counted(quoted.late, 'trace')} that its audit says nothing about yet."
    return _none(reason, NextStep.TOP_UP if audit.late else NextStep.LABEL_AUDIT)


def _pooled(parts: Parts) -> HeadlineRate:
    """Weigh the audited traces' rate and the others' by their numbers.

    The ends of the intervals are weighed likewise. That is a little wide, and keeps every bound in either.
    """
    rated: list[tuple[int, Estimate]] = []
    size = unknown = 0.0
    if parts.rest:
        corrected = trusted_correction(parts.rest)
        if isinstance(corrected.rate, Undefined):
            return corrected
        rated.append((parts.rest.tally.size, corrected.rate))
        size, unknown = parts.rest.tally.size, parts.rest.tally.no_verdict
    unsampled = 0.0
    if parts.audit:
        audited = sum(parts.audit.column("size"))
        size, unsampled = size + audited, parts.audit.unknown_share * audited
        if isinstance(parts.audit.pass_rate, Estimate):
            rated.append((audited, parts.audit.pass_rate))
    whole = size + parts.undated
    rate = _weighted(rated, whole) if rated else None
    unknown_share = (unknown + unsampled + parts.undated) / whole
    if rate and not dominates(unknown_share, rate.width):
        return HeadlineRate(_quoted(rate, unknown_share), "corrected" if parts.rest else "audited")
    if parts.undated > unsampled:
        why = (
            f"With no time, {counted(parts.undated, 'trace')} could belong with the {size:,.0f} in the "
            "range, and could all be failures. Import them again with their times, or pool other batches."
        )
        return HeadlineRate(Undefined(why), why=why)
    why = f"The audits' labels say nothing of {unsampled:,.0f} of the {size:,.0f} traces."
    return _none(why, NextStep.TOP_UP)


def _weighted(rated: Sequence[tuple[int, Estimate]], whole: float) -> Estimate:
    """Traces with no rate count as failures at the low end, and as passes at the high end."""
    known = sum(size for size, _ in rated)
    value = sum(size * rate.value for size, rate in rated) / known
    low = sum(size * rate.low for size, rate in rated) / whole
    high = 1 - sum(size * (1 - rate.high) for size, rate in rated) / whole
    rates = [rate for _, rate in rated]
    kind = Bound if any(isinstance(rate, Bound) for rate in rates) else Estimate
    method, note = "; ".join(rate.method for rate in rates), " ".join(rate.note for rate in rates).strip()
    return kind(value, min(low, value), max(high, value), sum(rate.n for rate in rates), method, note)


def _unjudged(evidence: Evidence) -> str:
    names = [repr(name) for name, source in evidence.sources.items() if source.tally.unjudged]
    if not names:
        return ""
    return f" A pool needs one version's verdicts throughout, and they are missing in {', '.join(names)}."


def _spoilt_by_skips(audit: Audit) -> HeadlineRate:
    unsettled = audit.skipped + audit.tied
    reason = f"The experts skipped or tied on {unsettled:,} of the audit's {audit.drawn:,} draws"
    rate = audit.pass_rate
    if isinstance(rate, Estimate):
        reason += f", which leaves the rate anywhere from {rate.low:.1%} to {rate.high:.1%}"
    return _none(f"{reason}.", NextStep.SETTLE)


def lost_audit_sentence(labels: int) -> str:
    return (
        f"An audit had {counted(labels, 'label')} before a backup was restored, and what they showed is "
        "lost. There is no figure until it has as many again."
    )


def _audit_lost(evidence: Evidence) -> HeadlineRate:
    step = NextStep.AUDIT
    if evidence.audit:
        step = NextStep.LABEL_AUDIT if evidence.audit.drawn >= evidence.lost_labels else NextStep.TOP_UP
    return _none(lost_audit_sentence(evidence.lost_labels), step)


def _objection(evidence: Evidence) -> HeadlineRate | None:
    """Look for evidence that the judge errs otherwise here than it did on the test split."""
    if evidence.lost_labels:
        return _audit_lost(evidence)
    if evidence.audit_disagrees:
        return _none("The audit shows that the correction does not hold for this batch.", NextStep.AUDIT)
    refutation = evidence.refutation
    if refutation and refutation.unchecked:
        audited = " and ".join(repr(name) for name in (refutation.batch, refutation.baseline) if name)
        why = f"{refutation.reason} Run this version on {audited} too, or audit this batch."
        return HeadlineRate(Undefined(why), step=NextStep.RUN_ON_AUDITED, why=why)
    if refutation:
        return _none(f"{refutation.reason} {LASTING_REMEDY}", NextStep.AUDIT)
    if evidence.shift:
        return _none(" ".join(map(shift_sentence, evidence.shift)), NextStep.AUDIT)
    for name, source in evidence.sources.items():  # so that a pool does not water a batch's evidence down
        own = _objection(source)
        if source.audit and source.audit.is_spoilt_by_skips and source.audit.is_mostly_labelled:
            own = _spoilt_by_skips(source.audit)
        if own and own.step:
            return _none(f"In {name!r}: {own.why}", own.step)
    return None


def shift_sentence(sign: Sign) -> str:
    if sign.aspect is Aspect.SYSTEM:
        return (
            f"{sign.found:.0%} of the traces come from systems that the judge was not validated on, "
            f"such as {sign.value!r}."
        )
    if sign.aspect is Aspect.LABELS:
        return (
            f"The experts' own labels on this batch point to {sign.found:.1%} of it failing or more, and the "
            f"correction to {sign.expected:.1%}."
        )
    return (
        f"The judge passed {sign.found:.1%} of the batch, but with its measured mistakes it would pass "
        f"at {sign.value} {sign.expected:.1%} of any batch."
    )


def _too_weak(test: Confusion, corrected: Undefined) -> HeadlineRate:
    """Advise an audit, which needs no better judge and no more test failures, and so is cheapest."""
    advice = "More labels from the Random queue" if test.failures < WANTED_IN_TEST else "A better judge"
    return _none(f"{corrected.reason} {advice} would serve every batch; an audit is quicker.", NextStep.AUDIT)


def _none(reason: str, step: NextStep) -> HeadlineRate:
    return HeadlineRate(Undefined(f"{reason} {step}."), step=step, why=reason)
