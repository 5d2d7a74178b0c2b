"""Whether an audit shows that a validation does not carry over to production."""

from dataclasses import dataclass
from functools import lru_cache

from workbench.calibration.audit_state import Audit
from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import beats_chance, correction_draws
from workbench.calibration.draws import Share


@dataclass(frozen=True, slots=True)
class Refutation:
    batch: str  # whose audit it is
    unchecked: (
        bool  # it refutes another version on the same test split, and this one has not judged the batch
    )

    @property
    def reason(self) -> str:
        judge = "another judge version" if self.unchecked else "the judge"
        return (
            f"The audit of {self.batch!r} shows that {judge} errs otherwise in production than on the "
            "test split, so that split corrects no batch."
        )


@lru_cache(maxsize=1024)  # every estimate asks it of every audit
def contradicts(
    audit: Audit, test: Confusion, passed: Share, unknown_share: float, confidence: float = 0.95
) -> bool:
    """Whether chance cannot explain the gap between audit and correction, whatever labels are to come."""
    if not (passed.n and beats_chance(test) and any(audit.column("labelled"))):
        return False
    corrected = correction_draws(test, passed, seed=1).with_unknown(unknown_share)
    least, most = audit.draws().minus(corrected).ends(1 - (1 - confidence) / test.versions_scored)
    return bool(least > 0 or most < 0)
