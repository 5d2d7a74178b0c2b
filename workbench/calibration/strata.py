"""How an audit divides a batch, and what it expects of each stratum."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from workbench.calibration.audit import plan_audit
from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import caught, outlook
from workbench.calibration.draws import Share

TYPICAL_JUDGE = Confusion(85, 15, 90, 10)  # plans the audit of a judge that has no usable validation
DOUBTFUL_SHARE = 0.25  # of each verdict, where the judge gives probabilities
DOUBT_RISK = 4  # how many times as often a doubtful verdict is expected to be wrong


class Stratum(StrEnum):
    FLAGGED = "flagged"
    FLAGGED_IN_DOUBT = "flagged, in doubt"
    PASSED = "passed"
    PASSED_IN_DOUBT = "passed, in doubt"
    NO_VERDICT = "no verdict"
    TEST = "test split"  # counted whole and never by verdict, which would give away test results
    LATE = "added since the draw"


class Mistakes(NamedTuple):
    """The shares of a judge's flags, and of its passes, that are expected to be wrong."""

    of_flags: float
    of_passes: float


def expected_mistakes(test: Confusion | None, observed: Share) -> Mistakes:
    """By Bayes' rule, from TPR, TNR and the batch's likely failure rate."""
    _, tpr, tnr, failing = outlook(test or TYPICAL_JUDGE, observed)
    false_alarms, misses = (1 - failing) * (1 - tnr), failing * (1 - tpr)
    return Mistakes(false_alarms / (false_alarms + failing * tpr), misses / (misses + (1 - failing) * tnr))


def mistakes_if(test: Confusion, observed: Share, failing: float) -> Mistakes:
    """If the batch has this failure rate, and the judge catches its usual share of the failures."""
    flags = 1 - observed.forecast
    flagged_failures = min(failing * caught(test).forecast, flags)
    return Mistakes(1 - flagged_failures / flags, min((failing - flagged_failures) / (1 - flags), 1))


def expected_failure_rates(sizes: Mapping[Stratum, int], mistakes: Mistakes) -> list[float]:
    """One for each stratum of `sizes`, in its order."""

    def wrong(overall: float, sure: Stratum, doubtful: Stratum) -> tuple[float, float]:
        n_sure, n_doubtful = sizes.get(sure, 0), sizes.get(doubtful, 0)
        rate = overall * (n_sure + n_doubtful) / max(n_sure + DOUBT_RISK * n_doubtful, 1)
        return rate, min(DOUBT_RISK * rate, max(overall, 0.5))

    alarm, doubtful_alarm = wrong(mistakes.of_flags, Stratum.FLAGGED, Stratum.FLAGGED_IN_DOUBT)
    miss, doubtful_miss = wrong(mistakes.of_passes, Stratum.PASSED, Stratum.PASSED_IN_DOUBT)
    rates = {
        Stratum.FLAGGED: 1 - alarm,
        Stratum.FLAGGED_IN_DOUBT: 1 - doubtful_alarm,
        Stratum.PASSED: miss,
        Stratum.PASSED_IN_DOUBT: doubtful_miss,
    }
    return [rates.get(stratum, 0.5) for stratum in sizes]


def allocate(sizes: Mapping[Stratum, int], mistakes: Mistakes, budget: int) -> dict[Stratum, int]:
    """The draws from each stratum. The test split has its labels already, so it takes none of the budget."""
    open_sizes = [0 if stratum is Stratum.TEST else size for stratum, size in sizes.items()]
    counts = plan_audit(open_sizes, expected_failure_rates(sizes, mistakes), budget)
    plan = dict(zip(sizes, counts, strict=True))
    if Stratum.TEST in sizes:
        plan[Stratum.TEST] = sizes[Stratum.TEST]
    return plan


def doubt_cutoffs(of_passes: Sequence[float], of_flags: Sequence[float]) -> tuple[float, float] | None:
    """From failure probabilities: a pass is in doubt above the first, and a flag below the second."""
    if len(set(of_passes)) < 2 and len(set(of_flags)) < 2:
        return None
    return (
        float(np.quantile(of_passes or [1.0], 1 - DOUBTFUL_SHARE)),
        float(np.quantile(of_flags or [0.0], DOUBTFUL_SHARE)),
    )
