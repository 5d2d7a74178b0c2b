"""The pass rate of one slice of a batch."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from workbench.calibration.audit_state import Audit
from workbench.calibration.confusion import NOTHING_SCORED, Confusion
from workbench.calibration.headline import Evidence, headline, trusted_correction
from workbench.calibration.observed import Sampled, observed_pass_rate, passed_share
from workbench.calibration.pass_rate import PassRate
from workbench.calibration.planning import FEWEST_AUDIT_LABELS
from workbench.core.estimate import Statistic, Undefined
from workbench.core.verdicts import Cause, Tally, Verdict

TOO_FEW_LABELS = Undefined(
    "A slice gets a pass rate only from labels on its own traces, and this one has too few. Audit the batch, "
    "or top its audit up."
)


@dataclass(frozen=True, slots=True)
class Slice:
    name: str
    traces: int
    no_verdict: int  # or not judged, or sealed in the test split
    observed: Statistic
    corrected: Statistic  # by the test labels in this slice
    headline: Literal["audited", "corrected"] | None
    pass_rate: Statistic


@dataclass(frozen=True, slots=True)
class Slices:
    batch: str
    by: str
    sampled: int
    size: int
    slices: Sequence[Slice]


def slice_rate(
    name: str, sample: Sequence[Sampled], test: Confusion | None, audit: Audit | None, whole: PassRate
) -> Slice:
    """`test` and `audit` hold the slice's own labels, where the whole batch's correction or audit stands."""
    verdicts = Counter(sampled.verdict for sampled in sample)
    tally = Tally(verdicts[Verdict.PASS], verdicts[Verdict.FAIL], {Cause.NOT_RECORDED: verdicts[None]}, 0, ())
    of_whole = whole.evidence.test
    versions = of_whole.versions_scored if isinstance(of_whole, Confusion) else 1
    if audit and sum(audit.column("labelled")) < FEWEST_AUDIT_LABELS:
        audit = None
    passed = passed_share(tally, [sampled.judged for sampled in sample])
    evidence = Evidence(tally, passed, replace(test or NOTHING_SCORED, versions_scored=versions), audit)
    decided, corrected = headline(evidence), trusted_correction(evidence)
    none = TOO_FEW_LABELS if whole.headline else whole.pass_rate
    return Slice(
        name,
        traces=len(sample),
        no_verdict=verdicts[None],
        observed=observed_pass_rate(evidence.passed),
        corrected=corrected.rate if corrected.basis else none,
        headline=decided.basis,
        pass_rate=decided.rate if decided.basis else none,
    )
