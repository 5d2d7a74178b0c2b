"""How an audit divides a batch, what it expects of each stratum, and what the experts found there."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from workbench.calibration.audit import audit_draws, audited_pass_rate, plan_audit
from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import caught, outlook
from workbench.calibration.draws import Draws, Share
from workbench.core.estimate import Statistic, Undefined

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
    found = min(failing * caught(test).forecast, flags)
    return Mistakes(1 - found / flags, min((failing - found) / (1 - flags), 1))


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
    open_sizes = [0 if stratum is Stratum.TEST else n for stratum, n in sizes.items()]
    plan = plan_audit(open_sizes, expected_failure_rates(sizes, mistakes), budget)
    return {s: sizes[s] if s is Stratum.TEST else n for s, n in zip(sizes, plan, strict=True)}


def doubt_cutoffs(of_passes: Sequence[float], of_flags: Sequence[float]) -> tuple[float, float] | None:
    """From failure probabilities: a pass is in doubt above the first, and a flag below the second."""
    if len(set(of_passes)) < 2 and len(set(of_flags)) < 2:
        return None
    return (
        float(np.quantile(of_passes or [1.0], 1 - DOUBTFUL_SHARE)),
        float(np.quantile(of_flags or [0.0], DOUBTFUL_SHARE)),
    )


@dataclass(frozen=True, slots=True)
class StratumCounts:
    stratum: Stratum
    size: int
    drawn: int = 0
    labelled: int = 0
    failures: int = 0
    skipped: int = 0

    @property
    def failures_to_show(self) -> int | None:
        return None if self.stratum is Stratum.TEST else self.failures


@dataclass(frozen=True, slots=True)
class Audit:
    """An audit as it stands. It is a fact about a batch and a failure mode, whichever judge guided it."""

    guide: str  # what the strata follow, in words
    seed: int
    mistakes: Mistakes
    strata: Sequence[StratumCounts]
    sealed: bool = False  # some draws have joined the test split since, so their strata stay unseen
    tied: int = 0  # of the waiting draws, those whose votes are split evenly
    before_top_up: "Audit | None" = None  # the finished audit that stands while a top-up is being labelled

    def column(self, name: str) -> list[int]:
        return [getattr(counts, name) for counts in self.strata]

    def size_of(self, stratum: Stratum) -> int:
        return sum(counts.size for counts in self.strata if counts.stratum is stratum)

    @property
    def drawn(self) -> int:
        return sum(self.column("drawn")) - self.size_of(Stratum.TEST)

    @property
    def skipped(self) -> int:
        return sum(self.column("skipped"))

    @property
    def waiting(self) -> int:
        return sum(self.column("drawn")) - sum(self.column("labelled")) - self.skipped

    @property
    def late(self) -> int:
        return self.size_of(Stratum.LATE)

    @property
    def finished(self) -> bool:
        return not self.waiting and not self.late

    @property
    def quoted(self) -> "Audit":
        return self.before_top_up or self

    @property
    def pass_rate(self) -> Statistic:
        counts = map(self.column, ("size", "labelled", "failures"))
        rate = audited_pass_rate(*counts, drawn=self.column("drawn"))
        if isinstance(rate, Undefined) or self.finished:
            return rate
        return replace(rate, note=f"The audit is not finished. {rate.note}")

    def draws(self, rng: np.random.Generator) -> Draws:
        sizes, drawn, labelled, failures = np.array(
            [self.column(name) for name in ("size", "drawn", "labelled", "failures")]
        )
        return audit_draws(rng, sizes, drawn, failures, drawn - labelled)

    def as_json(self) -> dict[str, Any]:
        names = ("guide", "seed", "drawn", "waiting", "tied", "skipped", "finished")
        strata = [asdict(each) | {"failures": each.failures_to_show} for each in self.strata]
        return {name: getattr(self, name) for name in names} | {"strata": [] if self.sealed else strata}


def undrawn(sizes: Mapping[Stratum, int], mistakes: Mistakes) -> Audit:
    """An audit that is only being planned."""
    return Audit("", 0, mistakes, [StratumCounts(stratum, size) for stratum, size in sizes.items() if size])
