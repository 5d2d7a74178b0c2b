"""A panel's weights: a regularised logistic regression of the labels on what its members said."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from workbench.calibration.folds import folds_of

_PENALTIES = (100, 30, 10, 3, 1, 0.3)  # the strongest first
Floats = NDArray[np.float64]


class Weights(NamedTuple):
    """The log-odds of failure are `intercept` + the sum of weight * (signal - centre) / spread."""

    intercept: float
    weights: Sequence[float]
    centres: Sequence[float]
    spreads: Sequence[float]


def fit_weights(
    signals: Sequence[Sequence[float | None]], is_failure: Sequence[bool], groups: Sequence[Hashable]
) -> Weights:
    """`signals` has a row for each trace. One that is None counts as its column's centre, so it adds nothing.

    Both classes weigh the same, so even odds are where TPR + TNR is highest.
    """
    given = np.ma.masked_invalid(np.array(signals, dtype=float))
    centres = given.mean(axis=0).filled(0)
    varies = (given.max(axis=0) > given.min(axis=0)).filled(False)
    spreads = np.where(varies, given.std(axis=0).filled(1), 1)
    scaled = ((given - centres) / spreads).filled(0) * varies
    failed = np.array(is_failure)
    model = _regression(scaled, failed, _penalty(scaled, failed, folds_of(is_failure, groups)))
    return Weights(_short(model.intercept_)[0], _short(model.coef_[0]), _short(centres), _short(spreads))


def _penalty(signals: Floats, failed: NDArray[np.bool_], folds: NDArray[np.int_]) -> float:
    """Find the strongest penalty whose cross-validated log loss is within a standard error of the best."""
    losses = np.zeros((len(_PENALTIES), len(failed)))
    for row, penalty in enumerate(_PENALTIES):
        for fold in set(folds):
            held = folds == fold
            odds = _regression(signals[~held], failed[~held], penalty).decision_function(signals[held])
            losses[row, held] = np.logaddexp(0, np.where(failed[held], -odds, odds))
    losses /= np.where(failed, failed.mean(), 1 - failed.mean())
    means = losses.mean(axis=1)
    error = losses[means.argmin()].std() / np.sqrt(len(failed))
    return _PENALTIES[np.argmax(means <= means.min() + error)]


def _regression(signals: Floats, failed: NDArray[np.bool_], penalty: float) -> Any:
    return LogisticRegression(C=1 / penalty, class_weight="balanced", max_iter=1000).fit(signals, failed)


def _short(numbers: Floats) -> list[float]:
    """Round off the solver's noise, so that the same labels give the same fingerprint."""
    return [float(f"{number:.6g}") for number in numbers]
