"""The numbers that are fitted on dev for a panel or a cascade."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict, Field

from workbench.core.verdicts import Outcome, Verdict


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
    pass_below: float | None = None
    fail_above: float | None = None
    dear_share: float = Field(ge=0, le=1)  # of dev, for quotes
    limit: float | None = Field(default=None, ge=0, le=1)  # on that share, if the user set one

    def verdict_for(self, outcome: Outcome) -> Verdict | None:
        value = self.signal.of(outcome)
        if value is None:
            return None
        if self.pass_below is not None and value < self.pass_below:
            return Verdict.PASS
        if self.fail_above is not None and value > self.fail_above:
            return Verdict.FAIL
        return None
