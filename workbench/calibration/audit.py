"""A pass rate from experts' labels on a stratified random sample. It assumes nothing of the judge."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.calibration.draws import RESAMPLES, Draws, as_quoted
from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.means import Floats

Counts = NDArray[np.int64]
FLOOR = 5  # labels that every stratum gets before any gets more


def plan_audit(sizes: ArrayLike, expected_failure_rates: ArrayLike, budget: int) -> list[int]:
    """Decide how many labels to draw from each stratum: Neyman allocation, with a floor.

    Each label goes where it narrows the interval most, so a larger budget never takes one from a stratum.
    The counts add up to the budget, or to the whole batch if that is smaller. Wrong expected rates cost
    width, never validity.
    """
    traces = _counts(sizes, "sizes")
    rates = _numbers(expected_failure_rates, "expected_failure_rates", len(traces))
    if (rates > 1).any():
        raise WorkbenchError("expected_failure_rates are fractions from 0 to 1.")
    return neyman(traces, rates * (1 - rates), int(_counts([budget], "budget")[0]))


def neyman(traces: Counts, variances: Floats, labels: int, floor: int = FLOOR) -> list[int]:
    """Share out the draws, given the variance of one draw in each stratum."""
    room = np.minimum(traces, labels)
    stratum = np.repeat(np.arange(len(traces)), room)
    held = np.concatenate([np.arange(n) for n in room])  # labels that the stratum has before this one

    def variance(n: Counts) -> Floats:
        # The half is the interval's own doubt about a stratum in which no failure turns up.
        result: Floats = traces[stratum] ** 2.0 * (variances[stratum] + 0.5 / n) / n
        return result

    gain = variance(held.clip(1)) - variance(held.clip(1) + 1)
    chosen = np.lexsort((-gain, np.minimum(held, floor)))[:labels]
    return [int(n) for n in np.bincount(stratum[chosen], minlength=len(traces))]


def audited_pass_rate(
    sizes: ArrayLike,
    labelled: ArrayLike,
    failures: ArrayLike,
    *,
    drawn: ArrayLike | None = None,
    resamples: int = RESAMPLES,
    confidence: float = 0.95,
) -> Statistic:
    """Estimate the size-weighted pass rate from each stratum's size, labels and failures.

    The interval is for the rate of the process that wrote the batch, so it keeps some width even when every
    trace is labelled. It holds the batch's own rate at least as often. Traces that were `drawn` but not
    labelled, and strata with no label, count as failures at the low end and as passes at the high end.
    """
    traces = _counts(sizes, "sizes")
    seen, failed = _counts(labelled, "labelled", len(traces)), _counts(failures, "failures", len(traces))
    asked = seen if drawn is None else _counts(drawn, "drawn", len(traces))
    if not 0 < confidence < 1:
        raise WorkbenchError(f"confidence is a fraction between 0 and 1, such as 0.95. Got {confidence}.")
    wrong = np.flatnonzero((failed > seen) | (seen > asked) | (asked > traces))
    if wrong.size:
        at = wrong[0]
        raise WorkbenchError(
            f"Stratum {at + 1} has {failed[at]} failures in {seen[at]} labels, from {asked[at]} draws of "
            f"{traces[at]} traces. None of these can be larger than the next."
        )
    if not seen.any():
        return Undefined("No trace of the audit has a label yet. Ask the experts to label them.")
    known = seen > 0
    value = 1 - float(np.average(failed[known] / seen[known], weights=traces[known]))
    draws = audit_draws(np.random.default_rng(0), traces, asked, failed, asked - seen, (resamples,))
    note = ""
    if (asked > seen).any() or traces[~known].any():
        note = "Missing labels count as failures at the low end, and as passes at the high end."
    ends = draws.around(value, confidence)
    return as_quoted(Estimate(*ends, int(seen.sum()), "Stratified audit, mid-p", note))


def audit_draws(
    rng: np.random.Generator,
    sizes: Counts,
    drawn: Counts,
    failures: Counts,
    missing: Counts,
    size: tuple[int, ...] = (RESAMPLES,),
) -> Draws:
    """Draw the pass rate, and the strata's shares with it. `failures[h]` broadcasts against `size`."""
    low, high, total = np.zeros(size), np.zeros(size), np.zeros(size)
    heaviest = np.argsort(-sizes / np.where(drawn, drawn, np.inf), kind="stable")[:2]
    for at in np.flatnonzero(sizes):
        weight = rng.gamma(sizes[at], size=size)
        total += weight
        if drawn[at] == missing[at]:
            high += weight
            continue
        centred = at not in heaviest
        best = worst = _failure_rate(rng, failures[at], drawn[at], size, centred=centred)
        if missing[at]:
            worst = _failure_rate(rng, failures[at] + missing[at], drawn[at], size, centred=centred)
        low += weight * (1 - worst)
        high += weight * (1 - best)
    return Draws((low / total).clip(0, 1), (high / total).clip(0, 1))


def _failure_rate(
    rng: np.random.Generator, k: Any, n: int, size: tuple[int, ...], *, centred: bool
) -> Floats:
    """Mid-p: an even mixture of Beta(k, n - k + 1) and Beta(k + 1, n - k).

    The mixture leans towards 1/2, which protects the interval where failures are rare. Summed over many
    strata the lean would become a bias, so only the two whose labels weigh most keep it. The others are
    centred, and stretched to the sample's own variance, which the mixture understates for a few labels.
    """
    extra = rng.integers(2, size=size)
    failing, passing = rng.gamma(k + extra), rng.gamma(n - k + 1 - extra)
    rate: Floats = failing / (failing + passing)
    if not centred:
        return rate
    of_mixture = (k * (n - k) + (3 * n + 2) / 4) / ((n + 1) ** 2 * (n + 2))
    of_sample = k * (n - k) / (n**2 * (n - 1)) if n > 1 else 1 / 4
    stretched: Floats = k / n + (rate - (k + 0.5) / (n + 1)) * np.sqrt(np.maximum(of_sample / of_mixture, 1))
    return stretched


def _numbers(values: Any, name: str, strata: int | None = None) -> Floats:
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        numbers = np.array([np.nan])
    if numbers.ndim != 1 or not len(numbers) or not (np.isfinite(numbers) & (numbers >= 0)).all():
        raise WorkbenchError(f"{name} takes numbers of 0 or more. Got {values!r}.")
    if strata not in (None, len(numbers)):
        raise WorkbenchError(f"{name} needs one number for each of the {strata} strata. Got {len(numbers)}.")
    return numbers


def _counts(values: Any, name: str, strata: int | None = None) -> Counts:
    numbers = _numbers(values, name, strata)
    if (numbers % 1).any():
        raise WorkbenchError(f"{name} takes whole numbers. Got {values!r}.")
    return numbers.astype(np.int64)
