"""What the labels of several experts show about their agreement."""

from dataclasses import dataclass

from workbench.calibration.agreement import PairCounts
from workbench.core.estimate import Statistic


@dataclass(frozen=True, slots=True)
class LabellerPair:
    a: str
    b: str
    n: int
    kappa: Statistic
    confusion: PairCounts


@dataclass(frozen=True, slots=True)
class JudgeAgreement:
    """Cohen's kappa between a judge's verdicts and the final labels."""

    judge: str
    version: int
    dev: Statistic
    test: Statistic  # from its validation
    dev_no_verdict: int
    test_no_verdict: int


@dataclass(frozen=True, slots=True)
class Conflicts:
    """Traces with votes both ways."""

    adjudicated: int
    tied: int  # these have no final label
    majority: int
    sealed: int  # those of `majority` that are in test, where showing the votes would give the label away
    waiting: int  # the adjudication queue: the ties, the other majorities, and contradicted rulings


@dataclass(frozen=True, slots=True)
class Agreement:
    mode: str
    labelled: int
    shared: int  # traces with votes from two or more labellers
    alpha: Statistic
    fleiss_kappa: Statistic
    fleiss_labellers: int  # the most common number of votes on a shared trace
    pairs: list[LabellerPair]
    conflicts: Conflicts
    judges: list[JudgeAgreement]
