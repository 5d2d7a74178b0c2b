"""A failure mode's judges side by side, and the audit labels that each would need."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from workbench.calibration.audit_state import undrawn
from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import caught, confirmed
from workbench.calibration.planning import audit_option
from workbench.calibration.strata import Mistakes, Stratum
from workbench.core.estimate import Undefined
from workbench.core.labels import Scope

PLANNED_BATCH = 100_000  # traces


@dataclass(frozen=True, slots=True)
class JudgeRow:
    judge: str
    version: int
    kind: str
    counts: Confusion  # on dev; cross-validated for a panel or a cascade
    unjudged: int
    cost: float | None  # dollars for 1,000 traces; None where unknown
    seconds: float | None  # of waiting for models on 1,000 traces, one call after another
    audit_labels: int | Undefined
    dear_share: float | None  # of a cascade

    def as_json(self) -> dict[str, Any]:
        rates = {"tpr": self.counts.tpr, "tnr": self.counts.tnr, "no_verdict": self.counts.no_verdict}
        return {name: getattr(self, name) for name in asdict(self) if name != "counts"} | rates


@dataclass(frozen=True, slots=True)
class JudgeTable:
    mode: str
    scope: Scope
    width: float
    failure_rate: float | None  # None where none was given and dev lacks a class
    judges: Sequence[JudgeRow]


def audit_labels(counts: Confusion, failure_rate: float | None, width: float) -> int | Undefined:
    """Forecast the labels for an audit of a large batch, in strata by the verdicts of a judge like this."""
    if not (failure_rate and counts.failures and counts.passes):
        return Undefined("The judge has no verdicts on dev traces of both classes.")
    tpr, tnr = caught(counts).forecast, confirmed(counts).forecast
    false_alarms, misses = (1 - failure_rate) * (1 - tnr), failure_rate * (1 - tpr)
    flagged = false_alarms + failure_rate * tpr
    judged = PLANNED_BATCH * (1 - counts.no_verdict / counts.size)
    sizes = {
        Stratum.FLAGGED: round(judged * flagged),
        Stratum.PASSED: round(judged * (1 - flagged)),
        Stratum.NO_VERDICT: round(PLANNED_BATCH - judged),
    }
    option = audit_option(undrawn(sizes, Mistakes(false_alarms / flagged, misses / (1 - flagged))), width)
    if option.more is None:
        return Undefined(f"More than {option.most:,}.")
    return option.more
