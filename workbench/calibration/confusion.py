"""A judge's verdicts against the experts' labels."""

from collections.abc import Hashable, Iterable
from dataclasses import asdict, dataclass
from typing import Any

from workbench.core.estimate import Statistic
from workbench.core.intervals import design_effect, group_counts, wilson
from workbench.core.verdicts import NoVerdict, Verdict


@dataclass(frozen=True, slots=True)
class Confusion:
    """Failure is the positive class. Traces with no verdict are counted apart from both rates."""

    failures_caught: int
    failures_missed: int
    passes_confirmed: int
    false_alarms: int
    no_verdict: int = 0
    failure_design_effect: float = 1.0
    pass_design_effect: float = 1.0

    @property
    def failures(self) -> int:
        return self.failures_caught + self.failures_missed

    @property
    def passes(self) -> int:
        return self.passes_confirmed + self.false_alarms

    @property
    def size(self) -> int:
        return self.failures + self.passes + self.no_verdict

    @property
    def tpr(self) -> Statistic:
        return wilson(
            self.failures_caught,
            self.failures,
            design_effect=self.failure_design_effect,
            if_empty="No trace labelled Fail has a verdict yet.",
        )

    @property
    def tnr(self) -> Statistic:
        return wilson(
            self.passes_confirmed,
            self.passes,
            design_effect=self.pass_design_effect,
            if_empty="No trace labelled Pass has a verdict yet.",
        )

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"tpr": self.tpr, "tnr": self.tnr}


def confusion(rows: Iterable[tuple[Verdict, Verdict | NoVerdict, Hashable]]) -> Confusion:
    """Count (label, verdict, group) rows."""
    hits: dict[Verdict, list[tuple[Hashable, bool]]] = {label: [] for label in Verdict}
    no_verdict = 0
    for label, verdict, group in rows:
        if isinstance(verdict, NoVerdict):
            no_verdict += 1
        else:
            hits[label].append((group, verdict is label))
    failures, passes = hits[Verdict.FAIL], hits[Verdict.PASS]
    caught, confirmed = (sum(hit for _, hit in each) for each in (failures, passes))
    effects = (design_effect(group_counts(each)) for each in (failures, passes))
    return Confusion(caught, len(failures) - caught, confirmed, len(passes) - confirmed, no_verdict, *effects)
