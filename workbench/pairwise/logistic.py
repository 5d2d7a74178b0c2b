"""Logistic regression on shares of a win, with errors that allow for matches on one question."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from workbench.core.means import Floats

_RIDGE = 0.01  # keeps the fit finite where one feature separates wins from losses


class LogisticFit(NamedTuple):
    weights: Floats
    influence: Floats  # how far each row moves each weight


def fit_logistic(features: Floats, won: Floats, lost: Floats) -> LogisticFit:
    """Maximum likelihood by Newton's method. Each row counts as `won` wins and `lost` losses."""
    weights, games = np.zeros(features.shape[1]), won + lost
    for _ in range(100):
        chance = expit(features @ weights)
        surplus = won - games * chance
        curvature = (features.T * (games * chance * (1 - chance))) @ features + _RIDGE * np.eye(len(weights))
        step = np.linalg.solve(curvature, features.T @ surplus - _RIDGE * weights)
        weights += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-5:
            break
    return LogisticFit(weights, np.linalg.solve(curvature, features.T * surplus).T)


def standard_error(influence: Floats, clusters: NDArray[np.intp]) -> float:
    """The sandwich estimate, from each row's influence on a figure."""
    return float(np.linalg.norm(np.bincount(clusters, influence)))


def mean_prediction(fit: LogisticFit, features: Floats, clusters: NDArray[np.intp]) -> tuple[float, float]:
    """The mean chance of a win at these features, and its standard error."""
    chance = expit(features @ fit.weights)
    gradient = features.T @ (chance * (1 - chance))
    influence = (chance - chance.mean() + fit.influence @ gradient) / len(chance)
    return float(chance.mean()), standard_error(influence, clusters)
