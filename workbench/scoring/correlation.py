"""How closely scores follow experts' ratings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.intervals import Z95, covering
from workbench.core.means import Floats, effective_size
from workbench.core.unknown import dominates
from workbench.scoring.scale import Scale

MIN_RATED = 5


@dataclass(frozen=True, slots=True)
class Correlation:
    n: int  # traces with both a score and a rating
    no_score: int  # rated, but without a score
    pearson: Statistic
    spearman: Statistic
    kendall: Statistic
    rmse: Statistic


def correlation(
    scores: Sequence[float], ratings: Sequence[float], groups: Sequence[str] = (), no_score: int = 0
) -> Correlation:
    """Pearson's r, Spearman's rho, Kendall's tau-b and the root mean squared error.

    Intervals are Fisher's z, with Bonett and Wright's (2000) variances for rho and tau.
    """
    from scipy import stats

    x, y, n = np.asarray(scores, dtype=float), np.asarray(ratings, dtype=float), len(scores)
    rmse = _rmse(x - y, groups)
    reason = _obstacle(x, y)
    if reason:
        return Correlation(n, no_score, reason, reason, reason, rmse)
    size = effective_size((x - x.mean()) * (y - y.mean()), groups)
    if size < MIN_RATED:
        few = Undefined("The rated traces come from too few groups. Rate traces of other conversations.")
        return Correlation(n, no_score, few, few, few, rmse)
    r, rho = float(np.corrcoef(x, y)[0, 1]), float(stats.spearmanr(x, y).statistic)
    tau = float(stats.kendalltau(x, y, method="asymptotic").statistic)
    return Correlation(
        n,
        no_score,
        pearson=_fisher(r, 1 / (size - 3), n),
        spearman=_fisher(rho, (1 + rho**2 / 2) / (size - 3), n),
        # Ties widen tau-b's spread: without any, the last factor is 1.
        kendall=_fisher(tau, 0.437 / (size - 4) * _tie_factor(x) * _tie_factor(y), n),
        rmse=rmse,
    )


def bounded_correlation(
    scores: Floats, ratings: Floats, groups: Sequence[str], scale: Scale, if_unknown: str
) -> Correlation:
    """As `correlation`, where a score of NaN is unknown.

    The intervals also cover its being equal to the rating, or at the scale's far end from the rating.
    """
    known = ~np.isnan(scores)
    unknown = int((~known).sum())
    of_known = correlation(
        scores[known].tolist(), ratings[known].tolist(), list(compress(groups, known)), no_score=unknown
    )
    if not unknown:
        return of_known
    far_end = np.where(ratings > (scale.low + scale.high) / 2, scale.low, scale.high)
    worst, best = (
        correlation(np.where(known, scores, guess).tolist(), ratings.tolist(), groups)
        for guess in (far_end, ratings)
    )

    def widened(span: float, figure: Statistic, *ends: Statistic) -> Statistic:
        if isinstance(figure, Undefined):
            return figure
        bounded = covering(figure, *ends)
        if dominates(unknown / len(scores), bounded.width / span):
            return Undefined(if_unknown)
        return bounded

    return replace(
        of_known,
        pearson=widened(2, of_known.pearson, worst.pearson, best.pearson),
        spearman=widened(2, of_known.spearman, worst.spearman, best.spearman),
        kendall=widened(2, of_known.kendall, worst.kendall, best.kendall),
        rmse=widened(scale.high - scale.low, of_known.rmse, worst.rmse, best.rmse),
    )


def _obstacle(scores: Floats, ratings: Floats) -> Undefined | None:
    if len(scores) < MIN_RATED:
        return Undefined(f"A correlation needs {MIN_RATED} traces with both a score and an expert's rating.")
    for name, values in (("scores", scores), ("experts' ratings", ratings)):
        if np.ptp(values) < 1e-9:
            return Undefined(f"The {name} are all the same. Rate a wider range of traces.")
    return None


def _tie_factor(values: Floats) -> float:
    """From the variance of Kendall's S under ties (Kendall 1970), over tau-b's denominator."""
    shares = np.unique(values, return_counts=True)[1] / len(values)
    return float((1 - np.sum(shares**3)) / (1 - np.sum(shares**2)))


def _fisher(value: float, variance: float, n: int) -> Estimate:
    # A perfect correlation has no finite z: centre it as if one more trace had disagreed a little.
    limit = 1 - 1 / n**2
    z, half = math.atanh(max(-limit, min(value, limit))), Z95 * math.sqrt(variance)
    return Estimate(value, min(math.tanh(z - half), value), max(math.tanh(z + half), value), n, "Fisher z")


def _rmse(errors: Floats, groups: Sequence[str]) -> Statistic:
    """The interval is Student's t for the logarithm of the mean squared error."""
    from scipy.special import stdtrit

    squares, n = errors**2, len(errors)
    if n < MIN_RATED:
        return Undefined(f"RMSE needs {MIN_RATED} traces with both a score and an expert's rating.")
    mean, size = float(squares.mean()), max(effective_size(squares, groups), 2)
    spread = float(squares.std(ddof=1)) / (mean or 1) / math.sqrt(size)
    factor = math.exp(stdtrit(size - 1, 0.975) * spread / 2)
    return Estimate(math.sqrt(mean), math.sqrt(mean) / factor, math.sqrt(mean) * factor, n, "log t")
