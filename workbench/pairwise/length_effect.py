"""How much a judge likes length: the log-odds of a win gain `slope` x tanh(log length ratio / `scale`).

The effect is carried from one system to another, so it is on the ratio: 300 characters more mean much to a
terse system and little to a wordy one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.core.means import Floats
from workbench.pairwise.logistic import LogisticFit, fit_logistic, standard_error

MIN_MATCHES = 20
_MAD_TO_SD = 1.4826


class LengthSample(NamedTuple):
    """One system's matches, as columns."""

    scores: Floats  # NaN is no verdict
    gaps: Floats  # its answer's length less its opponent's, in characters
    log_ratios: Floats  # the same, in logarithms
    difficulty: Floats  # all 0 where there is none
    clusters: NDArray[np.intp]
    opponents: NDArray[np.str_]

    def where(self, kept: NDArray[np.bool_]) -> "LengthSample":
        return LengthSample._make(column[kept] for column in self)

    def known(self) -> "LengthSample":
        return self.where(~np.isnan(self.scores))

    def filled(self, score: float) -> "LengthSample":
        """With this score wherever there is no verdict."""
        return self._replace(scores=np.nan_to_num(self.scores, nan=score))

    def features(self, length_term: Floats | float = 0.0) -> Floats:
        return np.column_stack(np.broadcast_arrays(length_term, self.difficulty, 1.0))


class LengthEffect(NamedTuple):
    slope: float
    scale: float
    error: float  # of the slope


def lengths_overlap(sample: LengthSample) -> bool:
    """Whether a fit of these matches alone can say what happens at equal length.

    That takes a tenth of the answers on each side of it. Ten do where the questions' difficulty is known,
    since a short answer's loss can then be told from a hard question's.
    """
    needed = len(sample.gaps) // 10
    if sample.difficulty.any():
        needed = min(needed, 10)
    return bool(min((sample.gaps >= 0).sum(), (sample.gaps <= 0).sum()) >= needed)


def fit_with_length(sample: LengthSample, lengths: Floats) -> LogisticFit:
    """AlpacaEval's fit, on tanh(lengths / their sd), difficulty and an intercept."""
    length_term = np.tanh(lengths / (lengths.std(ddof=1) or 1))
    return fit_logistic(sample.features(length_term), sample.scores, 1 - sample.scores)


def effect_in(sample: LengthSample) -> LengthEffect | None:
    """The effect in one system's matches, unless they cannot show it."""
    sample = sample.known()
    if len(sample.scores) < MIN_MATCHES or not lengths_overlap(sample):
        return None
    if not (np.ptp(sample.log_ratios) and np.ptp(sample.scores)):
        return None
    fit = fit_with_length(sample, sample.log_ratios)
    error = standard_error(fit.influence[:, 0], sample.clusters)
    return LengthEffect(float(fit.weights[0]), float(sample.log_ratios.std(ddof=1)), error)


def median_effect(others: Sequence[LengthEffect], own: LengthEffect | None) -> LengthEffect:
    """The median of the other systems' effects, which one that games its own cannot carry away.

    Its error is how far one system's effect typically lies from it, so it does not shrink with more systems.
    The system's `own` counts only there: beside one other system, nothing else shows how much they differ.
    """
    slope, scale, error = np.median(others, axis=0).tolist()
    distances = [abs(effect.slope - slope) for effect in (*others, own) if effect is not None]
    return LengthEffect(slope, scale, max(error, _MAD_TO_SD * float(np.median(distances))))
