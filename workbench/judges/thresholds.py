"""Where a judge's number turns from Pass to Fail, be it a probability of failure or a score."""

from dataclasses import replace
from typing import Literal, NamedTuple

from workbench.core.verdicts import NOT_RECORDED, Outcome, Verdict
from workbench.judges.spec import JudgeSpec

Setting = Literal["threshold", "pass_from", "pass_up_to"]  # fields of the spec; the first is a probability
_UNSET = {"threshold": JudgeSpec.model_fields["threshold"].default, "pass_from": None, "pass_up_to": None}


class Threshold(NamedTuple):
    setting: Setting
    value: float

    def __str__(self) -> str:
        return {
            "threshold": f"fails a trace from a probability of {self.value} up",
            "pass_from": f"passes a score of {self.value:.15g} or more",
            "pass_up_to": f"passes a score of {self.value:.15g} or less",
        }[self.setting]

    def set_in(self, spec: JudgeSpec) -> JudgeSpec:
        return spec.changed(**_UNSET | {self.setting: self.value})

    def passes(self, number: float) -> bool:
        if self.setting == "threshold":
            return number < self.value
        if self.setting == "pass_from":
            return number >= self.value
        return number <= self.value

    def applied(self, outcome: Outcome) -> Outcome:
        """The outcome with the verdict that its number gets here. No number is no verdict."""
        number = outcome.fail_probability if self.setting == "threshold" else outcome.score
        if number is None:
            return NOT_RECORDED if isinstance(outcome.verdict, Verdict) else outcome
        verdict = Verdict.PASS if self.passes(number) else Verdict.FAIL
        return replace(outcome, verdict=verdict, lower_is_better=self.setting == "pass_up_to")


def threshold_of(spec: JudgeSpec) -> Threshold | None:
    if spec.answers == "probability":
        return Threshold("threshold", spec.threshold)
    if spec.pass_from is not None:
        return Threshold("pass_from", spec.pass_from)
    if spec.pass_up_to is not None:
        return Threshold("pass_up_to", spec.pass_up_to)
    return None


def without_threshold(spec: JudgeSpec) -> JudgeSpec:
    """Versions that are equal but for their thresholds have the same numbers."""
    return spec.changed(**_UNSET)
