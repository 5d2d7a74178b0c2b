"""Every failure mode on one batch, as the library returns it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from workbench.calibration.all_modes import AllModes, AllModesAudit, disagree
from workbench.calibration.difference import Difference
from workbench.calibration.pass_rate import PassRate
from workbench.core.estimate import Estimate, Statistic, Undefined


@dataclass(frozen=True, slots=True)
class ModeRate:
    """One judge's result, or a failure mode that has no judge."""

    mode: str
    judge: str  # empty where there is none
    latest: PassRate | Undefined
    difference: Difference | None = None  # from the baseline
    speaks_for_mode: bool = True  # true of one row for each failure mode
    definition: str = ""
    overruled_by: Estimate | None = None  # the audit of all modes' pass rate, where the judge's is refuted

    @property
    def pass_rate(self) -> Statistic:
        if isinstance(self.latest, Undefined):
            return self.latest
        return self.overruled_by or self.latest.pass_rate

    @property
    def failure_rate(self) -> Statistic:
        return complement(self.pass_rate)

    @property
    def change(self) -> Statistic | None:
        """The pass rate less the baseline's."""
        if self.difference is None:
            return None
        if self.overruled_by:
            return Undefined("The audit of all failure modes contradicts the judge on this batch.")
        return self.difference.change

    def as_json(self) -> dict[str, Any]:
        names = ("mode", "definition", "judge", "speaks_for_mode", "pass_rate", "failure_rate", "change")
        return {name: getattr(self, name) for name in (*names, "overruled_by", "latest", "difference")}


class Scorecard(list[ModeRate]):
    """The rows, worst first, and the share of the batch that is free of all the failure modes."""

    def __init__(
        self,
        rows: Iterable[ModeRate],
        batch: str | None,
        size: int,
        all_modes: AllModes,
        baseline: str | None = None,
        all_modes_in_baseline: AllModes | None = None,
    ) -> None:
        super().__init__(rows)
        self.batch, self.size, self.all_modes = batch, size, all_modes
        self.baseline, self.all_modes_in_baseline = baseline, all_modes_in_baseline

    @property
    def modes(self) -> list[ModeRate]:
        """One row for each failure mode."""
        return [row for row in self if row.speaks_for_mode]

    def as_json(self) -> dict[str, Any]:
        names = ("batch", "size", "baseline", "all_modes", "all_modes_in_baseline")
        return {name: getattr(self, name) for name in names} | {"modes": list(self)}


def complement(rate: Statistic) -> Statistic:
    """Turn a pass rate into a failure rate."""
    if isinstance(rate, Undefined):
        return rate
    return replace(rate, value=1 - rate.value, low=1 - rate.high, high=1 - rate.low)


def held_to_audit(row: ModeRate, batch: str, audit: AllModesAudit) -> ModeRate:
    """An audit outranks a correction. A mode's own audit stands, since it was drawn for that mode."""
    rate, found = row.latest, audit.rate_of(row.mode)
    if not (isinstance(rate, PassRate) and rate.batch == batch and isinstance(found, Estimate)):
        return row
    is_refuted = rate.evidence.refutation and not rate.headline
    if is_refuted or (rate.headline == "corrected" and disagree(found, row.pass_rate)):
        return replace(row, overruled_by=found)
    return row


def worst_first(rows: Sequence[ModeRate]) -> list[ModeRate]:
    """Order the modes by the rows that speak for them. Those with no rate go last."""
    rates = {row.mode: row.pass_rate for row in rows if row.speaks_for_mode}

    def rank(row: ModeRate) -> float:
        rate = rates[row.mode]
        return math.inf if isinstance(rate, Undefined) else rate.value

    return sorted(rows, key=rank)
