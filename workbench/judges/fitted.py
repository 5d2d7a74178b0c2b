"""The numbers that are fitted on dev for a panel or a cascade."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict, Field

from workbench.core.traces import Trace
from workbench.core.verdicts import NoVerdict, Outcome, Verdict
from workbench.scoring.overlap import overlap_score


class Signal(StrEnum):
    """What is read of a member's outcome, as a number that rises with the chance of failure."""

    VERDICT = "verdict"  # 1 for Fail and 0 for Pass
    RISK = "risk"  # its probability of failure, or its score

    def of(self, outcome: Outcome) -> float | None:
        if self is Signal.RISK:
            return outcome.risk
        if isinstance(outcome.verdict, Verdict):
            return float(outcome.verdict is Verdict.FAIL)
        return None

    def graded(self, outcome: Outcome, trace: Trace) -> float | None:
        """A verdict does not say how sure it is, so grade it by the words shared with a reference, if any.

        Passes then run from -1 up to 0 and failures from 2 down to 1, the surest first.
        """
        value = self.of(outcome)
        if self is Signal.RISK or value is None:
            return value
        overlap = overlap_score(trace).value
        if isinstance(overlap, NoVerdict):
            return value
        return 2 * value - overlap


class Term(BaseModel):
    """It adds weight * (signal - centre) / spread to a panel's log-odds of failure."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    signal: Signal
    weight: float
    centre: float
    spread: float = Field(gt=0)

    def log_odds(self, outcome: Outcome) -> float | None:
        value = self.signal.of(outcome)
        if value is None:
            return None
        return self.weight * (value - self.centre) / self.spread


class Bands(BaseModel):
    """Where a cascade's cheap judge is sure. It may never be sure of one of the two verdicts."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    signal: Signal
    is_reversed: bool = False  # where a higher score turned out to be worse
    pass_below: float | None = None
    fail_above: float | None = None
    dear_share: float = Field(ge=0, le=1)  # of dev, for quotes
    limit: float | None = Field(default=None, ge=0, le=1)  # on that share, if the user set one

    @property
    def uses_references(self) -> bool:
        """Whether an end lies among the verdicts of one kind, which only their overlap tells apart."""
        ends = [end for end in (self.pass_below, self.fail_above) if end is not None]
        return self.signal is Signal.VERDICT and not all(0 < end < 1 for end in ends)

    def chance_of_asking(self, trace: Trace) -> float:
        """For quotes, before the cheap judge has had its say."""
        return 1.0 if self.uses_references and not trace.references else self.dear_share

    def verdict_for(self, outcome: Outcome, trace: Trace) -> Verdict | None:
        value = self.signal.graded(outcome, trace)
        if value is None:
            return None
        if self.is_reversed:
            value = -value
        if self.pass_below is not None and value < self.pass_below:
            return Verdict.PASS
        if self.fail_above is not None and value > self.fail_above:
            return Verdict.FAIL
        return None
