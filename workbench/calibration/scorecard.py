"""Every failure mode on one batch, as the library returns it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from workbench.calibration.all_modes import AllModes
from workbench.calibration.difference import Difference
from workbench.calibration.pass_rate import PassRate
from workbench.core.estimate import Statistic, Undefined


@dataclass(frozen=True, slots=True)
class ModeRate:
    """One judge's result, or a failure mode that has no judge."""

    mode: str
    judge: str  # empty where there is none
    latest: PassRate | Undefined
    difference: Difference | None = None  # from the baseline
    speaks_for_mode: bool = True  # true of one row for each failure mode
    definition: str = ""

    @property
    def pass_rate(self) -> Statistic:
        return self.latest if isinstance(self.latest, Undefined) else self.latest.pass_rate

    @property
    def failure_rate(self) -> Statistic:
        return complement(self.pass_rate)

    @property
    def change(self) -> Statistic | None:
        """The pass rate less the baseline's."""
        return self.difference.change if self.difference else None

    def as_json(self) -> dict[str, Any]:
        names = ("mode", "definition", "judge", "speaks_for_mode", "pass_rate", "failure_rate", "change")
        return {name: getattr(self, name) for name in (*names, "latest", "difference")}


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


def worst_first(modes: Iterable[list[ModeRate]]) -> list[ModeRate]:
    """Order the modes by their first rows, and keep each one's rows together. Those with no rate go last."""

    def rank(rows: list[ModeRate]) -> tuple[bool, float]:
        rate = rows[0].pass_rate
        return (True, 0) if isinstance(rate, Undefined) else (False, rate.value)

    return [row for rows in sorted(modes, key=rank) for row in rows]
