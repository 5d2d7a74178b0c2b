"""Whether an audit shows that a validation does not carry over to production."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from workbench.calibration.audit_state import Audit
from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import beats_chance, caught, confirmed, correction_draws
from workbench.calibration.draws import Draws, Share, confidence_at_look
from workbench.calibration.paired_audit import PairedAudit
from workbench.calibration.strata import Stratum
from workbench.calibration.task_counts import Units, sum_of
from workbench.calibration.task_difference import paired_draws
from workbench.core.means import Floats

PASSED = (Stratum.PASSED, Stratum.PASSED_IN_DOUBT)
FLAGGED = (Stratum.FLAGGED, Stratum.FLAGGED_IN_DOUBT)
LASTING_REMEDY = (
    "To do without an audit of each batch, retire the test split and label recent traces at random."
)


@dataclass(frozen=True, slots=True)
class Refutation:
    batch: str | None  # whose audit it is; None once the audit is gone, with its batch or its failure mode
    # It refutes another version on the same test split, and this one has not judged the batch.
    unchecked: bool = False
    baseline: str | None = None  # if the audit is of the batch's difference from this one

    @property
    def reason(self) -> str:
        audit = f"The audit of {self.batch!r}" if self.batch else "An audit that is now deleted"
        if self.baseline:
            audit += f" against {self.baseline!r}"
        judge = "another judge version" if self.unchecked else "the judge"
        return (
            f"{audit} shows that {judge} makes other mistakes on real traffic than it did in "
            "its test, so the test cannot correct a pass rate."
        )


@lru_cache(maxsize=1024)  # every estimate asks it of every audit
def contradicts(
    audit: Audit, test: Confusion, passed: Share, unknown_share: float, confidence: float = 0.95
) -> bool:
    """Whether chance cannot explain the gap between audit and correction, whatever labels are to come."""
    if not (passed.n and beats_chance(test) and any(audit.column("labelled"))):
        return False
    corrected = correction_draws(test, passed, seed=1).with_unknown(unknown_share)
    error = 1 - max(confidence, audit.confidence)
    least, most = audit.draws().minus(corrected).ends(1 - error / test.versions_scored)
    return bool(least > 0 or most < 0)


def contradicts_change(
    audit: PairedAudit, test: Confusion, units: Units, unknown_share: float, confidence: float
) -> bool:
    """Whether chance cannot explain the gap between the audited change and the judge's on the same tasks."""
    if not (sum_of(units).changed and beats_chance(test)):
        return False
    known = paired_draws(test, units)
    corrected = Draws(known.low - unknown_share, known.high + unknown_share)
    error = 1 - max(confidence, confidence_at_look(audit.look))
    least, most = audit.draws().minus(corrected).ends(1 - error / test.versions_scored)
    return bool(least > 0 or most < 0)


def errs_otherwise(audit: Audit, test: Confusion, confidence: float) -> bool:
    """Whether the TPR or TNR in an audit, whose strata are this judge's verdicts, differs from the test's.

    This sees a drift far sooner than the pass rates do, since each of those carries the error of both.
    """
    flags, passes = audit.only(*FLAGGED).draws(seed=2), audit.only(*PASSED).draws(seed=3)
    flagged, passed = audit.size_of(*FLAGGED), audit.size_of(*PASSED)

    def share(part: Floats, rest: Floats) -> Floats:
        return part / np.maximum(part + rest, 1e-9)

    tpr = Draws(
        share(flagged * (1 - flags.high), passed * (1 - passes.low)),
        share(flagged * (1 - flags.low), passed * (1 - passes.high)),
    )
    tnr = Draws(
        share(passed * passes.low, flagged * flags.high), share(passed * passes.high, flagged * flags.low)
    )
    for audited, rate_of in ((tpr, caught), (tnr, confirmed)):
        tested = [rate_of(settled).draws(np.random.default_rng(4)) for settled in test.settlements()]
        gap = audited.minus(Draws(np.min(tested, axis=0), np.max(tested, axis=0)))
        least, most = gap.ends(1 - (1 - confidence) / (2 * test.versions_scored))
        if least > 0 or most < 0:
            return True
    return False
