"""How many more labels or judged traces it takes to reach an interval of a given width.

A forecast keeps the counts at hand, simulates the ones to come at the likely rates, and averages the
widths of the intervals that the product would then give.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, partial

import numpy as np

from workbench.calibration.audit import Counts, audit_draws
from workbench.calibration.audit_state import Audit
from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import caught, confirmed, corrected_draws, outlook
from workbench.calibration.draws import Draws, Share, smoothed
from workbench.calibration.paired_audit import PairedAudit
from workbench.calibration.strata import Mistakes, allocate, expected_failure_rates
from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Estimate, Statistic

FUTURES, DRAWS = 48, 500
MOST_LABELS = 10_000
MOST_JUDGED = 1_000_000
FEWEST_AUDIT_LABELS = 10
JUDGE_COST = 0.01  # of one judged trace, in expert labels
TELLING_LABELS = 10  # from this many, a stratum's own labels forecast its failure rate

Forecast = Callable[[int], float]  # the mean width after this many more


class Lever(StrEnum):
    AUDIT_LABELS = "audit_labels"
    TEST_FAILURES = "test_failures"
    TEST_PASSES = "test_passes"
    TEST_LABELS = "test_labels"  # of both classes, in the batch's mix
    JUDGED_TRACES = "judged_traces"


@dataclass(frozen=True, slots=True)
class Option:
    lever: Lever
    more: int | None  # None where `most` does not reach the target
    most: int
    width: float  # predicted after `more`, or else after `most`
    cost: float | None  # in expert labels
    curve: Sequence[tuple[int, float]]  # (more, width)


@dataclass(frozen=True, slots=True)
class Plan:
    batch: str
    target_width: float
    now: Statistic
    options: Sequence[Option]
    cheapest: Lever | None
    failure_rate: float | None  # at which test labels are costed
    judge_cost: float
    audit_at_worst: Option | None = None  # if the true rate is as near 50% as today's interval allows

    @property
    def reached(self) -> bool:
        return isinstance(self.now, Estimate) and self.now.width <= self.target_width


def checked_width(width: float) -> float:
    if not 0 < width < 1:
        raise WorkbenchError(f"A width is a fraction between 0 and 1: 0.05 is 5 points. Got {width}.")
    return width


def corrected_width(
    test: Confusion, observed: Share, failures: int = 0, passes: int = 0, judged: int = 0
) -> float:
    """The corrected interval's mean width after more test failures, test passes and judged traces."""
    rng = np.random.default_rng(0)

    def future(share: Share, more: int, rate: float) -> np.ndarray:
        hits = share.hits + _spread(rng, more, rate)
        return smoothed(rng, hits, share.n + more, share.design_effect, (FUTURES, DRAWS))

    shares, additions = (observed, caught(test), confirmed(test)), (judged, failures, passes)
    rates = map(future, shares, additions, outlook(test, observed))
    return _mean_width(corrected_draws(*rates), test.confidence)


def audit_width(audit: Audit, more: int, truth: Mistakes | None = None) -> float:
    """The audited interval's mean width, once it is topped up by `more` and no draw is waiting.

    `truth` is what the judge's mistakes turn out to be, if not those that the audit was planned for.
    """
    rng = np.random.default_rng(0)
    sizes = {counts.stratum: counts.size for counts in audit.strata}
    plan = allocate(sizes, audit.mistakes, audit.drawn + more)
    expected = expected_failure_rates(sizes, truth or audit.mistakes)
    drawn, failures = [], []
    for counts, rate in zip(audit.strata, expected, strict=True):
        if counts.labelled >= TELLING_LABELS:
            rate = (counts.failures + 0.5) / (counts.labelled + 1)
        drawn.append(max(plan[counts.stratum], counts.drawn))
        failures.append(counts.failures + _spread(rng, drawn[-1] - counts.labelled - counts.skipped, rate))
    columns = (audit.column("size"), drawn, failures, audit.column("skipped"))
    size, asked, failed, skipped = map(np.array, columns)
    draws = audit_draws(rng, size, asked, failed, skipped, (FUTURES, DRAWS))
    return _mean_width(draws, audit.confidence_after(more))


def audit_option(audit: Audit, target: float, truth: Mistakes | None = None) -> Option:
    most = min(audit.drawable, MOST_LABELS) - audit.drawn
    least = min(max(FEWEST_AUDIT_LABELS - audit.drawn, 0), most)
    return _option(Lever.AUDIT_LABELS, lambda more: audit_width(audit, more, truth), target, least, most, 1)


def labels_for_change(audit: PairedAudit, target: float) -> int | None:
    """The labels in all with which an audit of a difference reaches this width, if any do."""
    most = min(audit.drawable, MOST_LABELS)
    budgets = range(min(max(audit.drawn, FEWEST_AUDIT_LABELS), most), most + 1, 2)
    at = bisect_left(budgets, True, key=lambda labels: audit.forecast(labels).width <= target)
    return budgets[at] if at < len(budgets) else None


def correction_options(
    test: Confusion, observed: Share, target: float, failure_rate: float, judge_cost: float
) -> list[Option]:
    """A test failure costs the labels that it takes to come upon one at `failure_rate`; a pass likewise."""

    def mixed(more: int) -> float:
        failures = round(more * failure_rate)
        return corrected_width(test, observed, failures, more - failures)

    width = partial(corrected_width, test, observed)
    levers: list[tuple[Lever, Forecast, int, float]] = [
        (Lever.TEST_FAILURES, lambda n: width(failures=n), MOST_LABELS, 1 / failure_rate),
        (Lever.TEST_PASSES, lambda n: width(passes=n), MOST_LABELS, 1 / (1 - failure_rate)),
        (Lever.TEST_LABELS, mixed, MOST_LABELS, 1),
        (Lever.JUDGED_TRACES, lambda n: width(judged=n), MOST_JUDGED, judge_cost),
    ]
    return [_option(lever, forecast, target, 0, most, price) for lever, forecast, most, price in levers]


def cheapest(options: Sequence[Option]) -> Lever | None:
    costs = {option.lever: option.cost for option in options if option.cost is not None}
    return min(costs, key=costs.__getitem__, default=None)


def _option(lever: Lever, forecast: Forecast, target: float, least: int, most: int, price: float) -> Option:
    width = cache(forecast)
    steps = sorted({least, most, *(n for n in (30, 100, 300, 1000, 3000, 10_000) if least < n < most)})
    curve = [(n, width(n)) for n in steps]
    enough = next((n for n in steps if width(n) <= target), None)
    if enough is None:
        return Option(lever, None, most, width(most), None, curve)
    short = max((n for n in steps if n < enough), default=enough)
    while enough - short > max(1, enough // 50):  # a forecast is not good to better than 2%
        middle = max(round(math.sqrt(short * enough)), short + 1)
        if width(middle) <= target:
            enough = middle
        else:
            short = middle
    curve = sorted({*curve, (enough, width(enough))})
    return Option(lever, enough, most, width(enough), enough * price, curve)


def _spread(rng: np.random.Generator, n: int, rate: float) -> Counts:
    """A column of binomial outcomes at even quantiles, which averages far better than random ones."""
    pool = np.sort(np.random.default_rng(0).binomial(n, rate, FUTURES * 50))
    return rng.permutation(pool[25::50])[:, None]


def _mean_width(draws: Draws, confidence: float = 0.95) -> float:
    low, high = draws.ends(confidence)
    return float(np.mean(high - low))
