"""A judge's verdicts against the experts' labels."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from typing import Any, Self

from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.intervals import design_effect, group_counts, wilson
from workbench.core.unknown import dominates
from workbench.core.verdicts import NoVerdict, Verdict

_FEWEST_WRONG = 3  # to say that a judge tells nothing apart


@dataclass(frozen=True, slots=True)
class Confusion:
    """Failure is the positive class.

    TPR and TNR are shares of the traces that have both a label and a verdict. Their intervals also cover
    those with no verdict, and the unsettled ones, on which the experts tied or which they skipped.
    """

    failures_caught: int
    failures_missed: int
    passes_confirmed: int
    false_alarms: int
    no_verdict: int = 0  # of the labelled traces
    failure_design_effect: float = 1.0
    pass_design_effect: float = 1.0
    failures_without_verdict: int = 0  # among `no_verdict`
    unsettled_flagged: int = 0
    unsettled_passed: int = 0
    unsettled_without_verdict: int = 0
    versions_scored: int = 1  # on the same labels; the best of them was partly lucky

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{field.name: stored[field.name] for field in fields(cls) if field.name in stored})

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
    def unsettled(self) -> int:
        return self.unsettled_flagged + self.unsettled_passed + self.unsettled_without_verdict

    @property
    def is_above_chance(self) -> bool:
        """TPR + TNR > 1, in whole numbers so that rounding cannot tip it."""
        return self.failures_caught * self.passes_confirmed > self.failures_missed * self.false_alarms

    @property
    def same_verdict(self) -> Verdict | None:
        """The verdict of nearly every trace, even of those labelled otherwise. Rare failures are no sign."""
        flagged = self.failures_caught + self.false_alarms
        passed = self.passes_confirmed + self.failures_missed
        for verdict, given, wrong, others in (
            (Verdict.FAIL, flagged, self.false_alarms, self.passes),
            (Verdict.PASS, passed, self.failures_missed, self.failures),
        ):
            if given >= 0.9 * (flagged + passed) and wrong >= max(0.8 * others, _FEWEST_WRONG):
                return verdict
        return None

    @property
    def confidence(self) -> float:
        """What each version's interval needs, for all of them to hold at 95% (Bonferroni)."""
        return 1 - 0.05 / self.versions_scored

    @property
    def tpr(self) -> Statistic:
        silent = self.failures_without_verdict + self.unsettled_without_verdict
        return self._rate(
            Verdict.FAIL,
            self.failures_caught,
            self.failures,
            self.failure_design_effect,
            could_hit=silent + self.unsettled_flagged,
            could_miss=silent + self.unsettled_passed,
        )

    @property
    def tnr(self) -> Statistic:
        silent = self.no_verdict - self.failures_without_verdict + self.unsettled_without_verdict
        return self._rate(
            Verdict.PASS,
            self.passes_confirmed,
            self.passes,
            self.pass_design_effect,
            could_hit=silent + self.unsettled_passed,
            could_miss=silent + self.unsettled_flagged,
        )

    def settlements(self) -> list["Confusion"]:
        """The counts if every unsettled trace is a failure, and if every one is a pass."""
        flagged, passed = self.unsettled_flagged, self.unsettled_passed
        if not flagged + passed:
            return [self]
        settled = partial(replace, self, unsettled_flagged=0, unsettled_passed=0)
        return [
            settled(
                failures_caught=self.failures_caught + flagged, failures_missed=self.failures_missed + passed
            ),
            settled(
                false_alarms=self.false_alarms + flagged, passes_confirmed=self.passes_confirmed + passed
            ),
        ]

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"tpr": self.tpr, "tnr": self.tnr}

    def _rate(
        self, label: Verdict, hits: int, n: int, effect: float, *, could_hit: int, could_miss: int
    ) -> Statistic:
        name = label.value.title()
        interval = partial(wilson, design_effect=effect, confidence=self.confidence)
        known, worst = interval(hits, n), interval(hits, n + could_miss)
        best = interval(hits + could_hit, n + could_hit)
        if not (isinstance(known, Estimate) and isinstance(worst, Estimate) and isinstance(best, Estimate)):
            return Undefined(f"No trace labelled {name} has a verdict yet.")
        if dominates(best.value - worst.value, best.high - worst.low):
            cause = "have no verdict" if self.no_verdict >= self.unsettled else "are tied or skipped"
            return Undefined(f"Anywhere from {worst.low:.1%} to {best.high:.1%}: too many traces {cause}.")
        return replace(known, low=worst.low, high=best.high)


NOTHING_SCORED = Confusion(0, 0, 0, 0)


def confusion(rows: Iterable[tuple[Verdict | None, Verdict | NoVerdict, Hashable]]) -> Confusion:
    """Count (label, verdict, group) rows. The label of an unsettled trace is None."""
    cells: Counter[tuple[Verdict | None, Verdict | None]] = Counter()
    hits: dict[Verdict, list[tuple[Hashable, bool]]] = {label: [] for label in Verdict}
    for label, verdict, group in rows:
        given = verdict if isinstance(verdict, Verdict) else None
        cells[label, given] += 1
        if label is not None and given is not None:
            hits[label].append((group, given is label))
    fail, ok = Verdict.FAIL, Verdict.PASS
    return Confusion(
        failures_caught=cells[fail, fail],
        failures_missed=cells[fail, ok],
        passes_confirmed=cells[ok, ok],
        false_alarms=cells[ok, fail],
        no_verdict=cells[fail, None] + cells[ok, None],
        failure_design_effect=design_effect(group_counts(hits[fail])),
        pass_design_effect=design_effect(group_counts(hits[ok])),
        failures_without_verdict=cells[fail, None],
        unsettled_flagged=cells[None, fail],
        unsettled_passed=cells[None, ok],
        unsettled_without_verdict=cells[None, None],
    )
