"""A batch's pass rate, corrected for the errors that the judge made on the test split."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.calibration.confusion import Confusion
from workbench.calibration.draws import RESAMPLES, Draws, Share, as_quoted
from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.intervals import Z95
from workbench.core.means import Floats

METHOD = "Rogan-Gladen correction, smoothed bootstrap"
MOST_AT_CHANCE = 0.025  # past this share of draws, the 95% interval is the whole range


def caught(test: Confusion) -> Share:
    return Share(test.failures_caught, test.failures, test.failure_design_effect)


def confirmed(test: Confusion) -> Share:
    return Share(test.passes_confirmed, test.passes, test.pass_design_effect)


def unclipped(test: Confusion, observed: Share) -> float:
    """(observed pass rate + TPR - 1) / (TPR + TNR - 1), with failure as the positive class."""
    tpr, tnr = caught(test).value, confirmed(test).value
    return (observed.value + tpr - 1) / (tpr + tnr - 1)


def corrected_draws(observed: Floats, tpr: Floats, tnr: Floats) -> Draws:
    """Correct each draw. One in which the judge is no better than chance leaves the rate from 0 to 1."""
    skill = tpr + tnr - 1
    useful = skill > 0
    rate = np.clip((observed + tpr - 1) / np.where(useful, skill, 1), 0, 1)
    return Draws(np.where(useful, rate, 0), np.where(useful, rate, 1))


@lru_cache(maxsize=8)  # the checks of one rate ask for the same draws
def resampled(test: Confusion, observed: Share, seed: int, size: int) -> tuple[Floats, Floats, Floats]:
    """Draw the observed pass rate, TPR and TNR, which are the three sources of sampling error."""
    rng = np.random.default_rng(seed)
    tpr, tnr = caught(test).draws(rng, size), confirmed(test).draws(rng, size)
    return observed.draws(rng, size), tpr, tnr


def correction_draws(test: Confusion, observed: Share, seed: int = 0, size: int = RESAMPLES) -> Draws:
    """Draw the corrected rate, however the test split's ties and skips are settled.

    Clipping never narrows them: a raw value above 1 by d lowers the low end by d, and likewise below 0.
    One wrong verdict on a popular exchange moves the rate by all its copies, so each end allows for that.
    """
    low, high = _resampled_rate(test, observed, seed, size)
    if 0 < observed.commonest_hit < observed.n:
        rest = observed.without(observed.commonest_hit, of_hits=True)
        if_wrong = _resampled_rate(test, rest, seed, size).with_unknown(1 - rest.n / observed.n).low
        low = min(low, if_wrong, key=lambda draws: np.quantile(draws, 0.025))
    if 0 < observed.commonest_miss < observed.n:
        rest = observed.without(observed.commonest_miss, of_hits=False)
        if_wrong = _resampled_rate(test, rest, seed, size).with_unknown(1 - rest.n / observed.n).high
        high = max(high, if_wrong, key=lambda draws: np.quantile(draws, 0.975))
    return Draws(low, high)


def _resampled_rate(test: Confusion, observed: Share, seed: int, size: int) -> Draws:
    ways = [corrected_draws(*resampled(settled, observed, seed, size)) for settled in test.settlements()]
    low, high = np.min([way.low for way in ways], axis=0), np.max([way.high for way in ways], axis=0)
    margin = Z95**2 / (observed.n / observed.design_effect + Z95**2)  # what a faultless judge leaves open
    raw = unclipped(test, observed)
    low = np.minimum(low, 1 - margin) - max(raw - 1, 0)
    high = np.maximum(high, margin) + max(-raw, 0)
    return Draws(low.clip(0, 1), high.clip(0, 1))


@lru_cache
def beats_chance(test: Confusion) -> bool:
    """Whether the test split shows that TPR + TNR is above 1."""
    rng = np.random.default_rng(0)
    skill = caught(test).draws(rng) + confirmed(test).draws(rng) - 1
    return test.is_above_chance and bool(np.mean(skill <= 0) <= MOST_AT_CHANCE)


def corrected_pass_rate(test: Confusion, observed: Share) -> Statistic:
    """The Rogan-Gladen (1978) estimate. It assumes that TPR and TNR carry over to the batch."""
    if not observed.n:
        return Undefined("No trace here has a verdict yet. Run the judge on the batch.")
    if not (test.failures and test.passes):
        return Undefined("The test split lacks failures or passes that were picked at random and judged.")
    if not beats_chance(test):
        return Undefined(
            f"The judge is not shown to beat chance: it caught {test.failures_caught} of {test.failures} "
            f"test failures and passed {test.passes_confirmed} of {test.passes} good traces."
        )
    raw = unclipped(test, observed)
    value, low, high = correction_draws(test, observed).around(clipped(raw), test.confidence)
    note = ""
    if abs(raw - value) > 1e-9:
        note = f"The correction gives {raw:.1%}, which no batch can have. The range is wider by that excess."
    return as_quoted(Estimate(value, low, high, observed.n, METHOD, note))


def unsettled_gap(test: Confusion, observed: Share) -> float:
    """How far the corrected rate can move once the test split's ties and skips have labels."""
    rates = [clipped(unclipped(way, observed)) for way in test.settlements() if way.is_above_chance]
    return max(rates) - min(rates) if len(rates) == len(test.settlements()) else 1.0


class Outlook(NamedTuple):
    """The rates to forecast with. None is quite 0 or 1."""

    observed: float
    tpr: float
    tnr: float
    failing: float  # the batch's true failure rate


def outlook(test: Confusion, observed: Share) -> Outlook:
    """The measured rates, unless they put the corrected rate within its own error of 0 or 1.

    The truth can then lie on one side only, on average 0.8 standard errors in (the mean of a half-normal).
    The forecast stays that far in, and the judge's rate that this bears on is moved to fit.
    """
    passing, tpr, tnr = (share.forecast for share in (observed, caught(test), confirmed(test)))
    if not (observed.n and test.is_above_chance and tpr + tnr > 1):
        return Outlook(passing, tpr, tnr, 1 - passing)

    def margin(share: Share) -> float:
        return math.sqrt(2 / math.pi * (observed.variance + share.variance)) / (tpr + tnr - 1)

    failing = 1 - unclipped(test, observed)
    least = min(margin(confirmed(test)), 1 - passing, passing)
    most = 1 - min(margin(caught(test)), passing, 1 - passing)
    if failing < least:
        return Outlook(passing, tpr, (passing - least * (1 - tpr)) / (1 - least), least)
    if failing > most:
        return Outlook(passing, (1 - passing - (1 - most) * (1 - tnr)) / most, tnr, most)
    return Outlook(passing, tpr, tnr, failing)


def difference_draws(
    test: Confusion, first: Share, second: Share, weights: tuple[float, float] = (1, 1)
) -> Draws:
    """Draw the first corrected rate less the second, each times its weight, from one validation.

    The judge's errors largely cancel: with equal weights, (first - second) / (TPR + TNR - 1) is left.
    """
    other = second.draws(np.random.default_rng(1))
    half_step = (1 / first.n + 1 / second.n) / 2  # Yates: without it small batches differ too often
    lows, highs = [], []
    for settled in test.settlements():
        rate, tpr, tnr = resampled(settled, first, 0, RESAMPLES)
        gap = weights[0] * (rate + tpr - 1) - weights[1] * (other + tpr - 1)
        skill = np.maximum(tpr + tnr - 1, 1e-9)
        lows.append((gap - half_step) / skill)
        highs.append((gap + half_step) / skill)
    return Draws(np.min(lows, axis=0).clip(-1, 1), np.max(highs, axis=0).clip(-1, 1))


def estimate_success_rate(
    test_labels: ArrayLike,
    test_preds: ArrayLike,
    unlabeled_preds: ArrayLike,
    bootstrap_iterations: int = RESAMPLES,
    confidence_level: float = 0.95,
) -> tuple[float, float, float]:
    """The corrected pass rate and its interval, called as judgy's function is: 1 is Pass, 0 is Fail.

    The estimate equals judgy's. The interval is seeded, and also covers the sampling error of
    `unlabeled_preds`. It runs from 0 to 1 where the test set is too small to show that the judge beats
    chance. Raises ValueError for bad input, and where TPR + TNR is at most 1.
    """
    if not 0 < confidence_level < 1:
        raise WorkbenchError("confidence_level must be between 0 and 1, such as 0.95.")
    if not isinstance(bootstrap_iterations, int | np.integer) or bootstrap_iterations <= 0:
        raise WorkbenchError("bootstrap_iterations must be positive and a whole number.")
    good, passed = _passes(test_labels, "test_labels"), _passes(test_preds, "test_preds")
    if len(good) != len(passed):
        raise WorkbenchError(
            f"test_labels and test_preds must have the same length. Got {len(good)} and {len(passed)}."
        )
    batch = _passes(unlabeled_preds, "unlabeled_preds")
    cells = (~good & ~passed, ~good & passed, good & passed, good & ~passed)
    test = Confusion(*(int(cell.sum()) for cell in cells))
    if not (test.failures and test.passes):
        raise WorkbenchError("test_labels must contain both positive and negative examples (1 and 0).")
    if not test.is_above_chance:
        total = caught(test).value + confirmed(test).value
        raise WorkbenchError(f"Judge accuracy too low for correction: TPR + TNR = {total:.3f}, not above 1.")
    observed = Share(int(batch.sum()), len(batch))
    draws = correction_draws(test, observed, size=bootstrap_iterations)
    return draws.around(clipped(unclipped(test, observed)), confidence_level)


def clipped(rate: float) -> float:
    return min(max(rate, 0.0), 1.0)


def _passes(values: ArrayLike, name: str) -> NDArray[np.bool_]:
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        numbers = np.array([np.nan])
    if numbers.ndim != 1 or not ((numbers == 0) | (numbers == 1)).all():
        raise WorkbenchError(f"{name} must contain only 0 and 1 values (1 is Pass), in a flat list.")
    if not len(numbers):
        raise WorkbenchError(f"{name} cannot be empty.")
    return numbers.astype(bool)
