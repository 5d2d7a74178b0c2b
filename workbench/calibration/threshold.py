"""The ROC curve of a judge that gives probabilities or scores, and the threshold that costs least."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Undefined
from workbench.core.verdicts import Verdict

_Z_ONE_SIDED = 1.645


@dataclass(frozen=True, slots=True)
class RocPoint:
    threshold: float  # Fail from this probability of failure up, or Pass at this score or better
    tpr: float
    tnr: float


@dataclass(frozen=True, slots=True)
class Costs:
    """The default weighs TPR and TNR alike: the labelled share of failures says nothing of production."""

    miss: float = 1.0
    false_alarm: float = 1.0
    failure_rate: float = 0.5

    def __post_init__(self) -> None:
        if not (0 < self.miss < math.inf and 0 < self.false_alarm < math.inf):
            raise WorkbenchError("The cost of a miss and of a false alarm must be numbers above 0.")
        if not 0 < self.failure_rate < 1:
            raise WorkbenchError("The failure rate is a fraction between 0 and 1, such as 0.05.")

    def at(self, point: RocPoint) -> float:
        """The expected cost of one trace."""
        misses, alarms = self.failure_rate * (1 - point.tpr), (1 - self.failure_rate) * (1 - point.tnr)
        return self.miss * misses + self.false_alarm * alarms


def roc_curve(scored: Iterable[tuple[Verdict, float]]) -> list[RocPoint] | Undefined:
    """From (label, probability of failure): a point between each two probabilities, highest first."""
    counts = Counter(scored)
    labels = Counter(label for label, _ in counts.elements())
    failures, passes = labels[Verdict.FAIL], labels[Verdict.PASS]
    if not (failures and passes):
        return Undefined(
            "A threshold needs the judge's probabilities or scores for dev traces of both classes. "
            "Run the judge on dev, or import its scores for those traces."
        )
    points, caught, alarms = [], 0, 0
    for above, below in pairwise(sorted({probability for _, probability in counts}, reverse=True)):
        caught += counts[Verdict.FAIL, above]
        alarms += counts[Verdict.PASS, above]
        points.append(RocPoint(_between(below, above), caught / failures, 1 - alarms / passes))
    return points or Undefined("The judge gives every dev trace the same number, so no threshold parts them.")


def roc_curve_of_scores(
    scored: Iterable[tuple[Verdict, float]], *, lower_is_better: bool
) -> list[RocPoint] | Undefined:
    """From (label, score). A score at the threshold passes, so this is the mirrored curve of passes."""
    sign = -1 if lower_is_better else 1
    opposite = {Verdict.PASS: Verdict.FAIL, Verdict.FAIL: Verdict.PASS}
    mirrored = roc_curve((opposite[label], sign * score) for label, score in scored)
    if isinstance(mirrored, Undefined):
        return mirrored
    return [RocPoint(sign * point.threshold or 0.0, point.tnr, point.tpr) for point in reversed(mirrored)]


def is_lower_better(scored: Sequence[tuple[Verdict, float]], *, presumed: bool) -> bool:
    """The presumed direction, unless a one-sided Mann-Whitney test rejects it at 5%."""
    curve = roc_curve_of_scores(scored, lower_is_better=presumed)
    if isinstance(curve, Undefined):
        return presumed
    n, failures = len(scored), sum(label is Verdict.FAIL for label, _ in scored)
    ties = sum(count**3 - count for count in Counter(score for _, score in scored).values())
    variance = (n + 1 - ties / (n * (n - 1))) / (12 * failures * (n - failures))
    if area_under(curve) < 0.5 - _Z_ONE_SIDED * math.sqrt(variance):
        return not presumed
    return presumed


def area_under(curve: Sequence[RocPoint]) -> float:
    """The chance that a failure gets a higher probability than a good answer, with ties as half."""
    corners = [(0.0, 0.0), *((1 - point.tnr, point.tpr) for point in curve), (1.0, 1.0)]
    return sum((x1 - x0) * (y0 + y1) / 2 for (x0, y0), (x1, y1) in pairwise(corners))


def cheapest(curve: Sequence[RocPoint], costs: Costs) -> RocPoint:
    """Of equally cheap points, that whose two rates are closest."""
    return min(curve, key=lambda point: (float(f"{costs.at(point):.12g}"), abs(point.tpr - point.tnr)))


def _between(low: float, high: float) -> float:
    """Find a short number near the middle."""
    middle, reach = (low + high) / 2, (high - low) / 4
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next(
        (number for number in rounded if abs(number - middle) <= reach and low < number <= high), high
    )
