"""The result of holding a pairwise judge against experts on one part of the split."""

from collections.abc import Sequence
from dataclasses import dataclass

from workbench.core.estimate import Statistic
from workbench.core.labels import Part
from workbench.pairwise.analysis import Analysis, Habit
from workbench.pairwise.matches import Match
from workbench.pairwise.position import PositionCounts


@dataclass(frozen=True, slots=True)
class CorrectedRate:
    name: str
    win_rate: Statistic  # the judge's
    corrected: Statistic


@dataclass(frozen=True, slots=True)
class Disagreement:
    match: Match  # with the judge's score and critiques
    experts: float  # their mean score for A
    reasons: Sequence[str]


@dataclass(frozen=True, slots=True)
class PairCheck:
    comparison: str
    judge: str
    fingerprint: str  # of the judge, the systems and who meets whom
    on: Part
    runs: int
    analysis: Analysis
    prefers_first: Habit
    position: PositionCounts
    cost_per_1000: float | None  # dollars for 1,000 pairs; None where the price is unknown
    seconds_per_1000: float  # one call at a time
    baseline: str | None
    systems: Sequence[CorrectedRate]
    test_openings: int
    disagreements: Sequence[Disagreement]  # on dev only
    unjudged: int = 0  # labelled pairs that wait for the judge, failed calls among them
    bounds_unknown: bool = False  # false in a stored check that left out the pairs with no verdict
    last_label: int | None = None  # the id of the project's latest pair label then, if it was on test
