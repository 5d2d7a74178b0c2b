"""What makes a judge useless as it stands, and the step that may mend it."""

from collections.abc import Mapping
from shlex import quote
from typing import Literal, NamedTuple

from workbench.calibration.confusion import Confusion
from workbench.core.verdicts import Cause, Verdict

Remedy = Literal["tune", "threshold", "change"]
_FEWEST_OF_EACH = 5  # failures and passes, to call a judge no better than guessing
_ACTIONS = {"tune": "Tune the judge", "threshold": "Fit the judge's threshold", "change": "Change the judge"}


class DevProblem(NamedTuple):
    why: str
    remedy: Remedy

    @property
    def action(self) -> str:
        return _ACTIONS[self.remedy]

    @property
    def on_page(self) -> str:
        if self.remedy == "change":
            return f"{self.why} Change it, or make another judge."
        return f"{self.why} {self.action} under **{self.remedy.title()}**."

    def in_terminal(self, judge: str) -> str:
        command = "add" if self.remedy == "change" else self.remedy
        return f"{self.why}\nNext: workbench judge {command} {quote(judge)}"


def dev_problem(counts: Confusion, causes: Mapping[Cause, int], remedy: Remedy) -> DevProblem | None:
    """`remedy` is the best that this kind of judge has."""
    if Cause.NO_THRESHOLD in causes:
        return DevProblem("The judge's scores give no verdicts until they have a threshold.", "threshold")
    if counts.same_verdict is None:
        if counts.is_above_chance or min(counts.failures, counts.passes) < _FEWEST_OF_EACH:
            return None
        return DevProblem(
            "On dev the judge does no better than guessing, so it corrects no pass rate.", remedy
        )
    if counts.same_verdict is Verdict.FAIL:
        seen = f"it fails {counts.false_alarms:,} of the {counts.passes:,} that the experts passed"
    else:
        seen = f"it passes {counts.failures_missed:,} of the {counts.failures:,} that the experts failed"
    return DevProblem(f"The judge gives nearly every dev trace the same verdict: {seen}.", remedy)
