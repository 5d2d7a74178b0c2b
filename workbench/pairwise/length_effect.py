"""How much a judge likes length: the log-odds of a win gain `slope` x tanh(log length ratio / `scale`).

The effect is carried from one system to another, so it is on the ratio: 300 characters more mean much to a
terse system and little to a wordy one.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.core.means import Floats
from workbench.pairwise.logistic import LogisticFit, fit_logistic, standard_error

MIN_MATCHES = 20
_MAD_TO_SD = 1.4826
_ENOUGH_FOR_A_MEDIAN = 3  # the fewest effects whose median a single one cannot carry away
_DISPUTED = 3  # standard errors between two slopes


class LengthSample(NamedTuple):
    """One system's matches, as columns."""

    scores: Floats  # NaN is no verdict
    gaps: Floats  # its answer's length less its opponent's, in characters
    log_ratios: Floats  # the same, in logarithms
    difficulty: Floats  # all 0 where there is none
    clusters: NDArray[np.intp]
    opponents: NDArray[np.intp]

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

    def is_steeper_than(self, other: "LengthEffect") -> bool:
        """By more than chance explains."""
        return self.slope - other.slope > _DISPUTED * math.hypot(self.error, other.error)


class JudgesEffect(NamedTuple):
    likeliest: LengthEffect
    alternatives: Sequence[LengthEffect] = ()  # where few systems show it: others that an interval must cover


def lengths_overlap(sample: LengthSample) -> bool:
    """Whether a fit of these matches alone can say what happens at equal length.

    That takes a tenth of the answers on each side of it. Ten do where the questions' difficulty is known,
    since a short answer's loss can then be told from a hard question's.
    """
    needed = len(sample.gaps) // 10
    if sample.difficulty.any():
        needed = min(needed, 10)
    return bool(min((sample.gaps >= 0).sum(), (sample.gaps <= 0).sum()) >= needed)


def fit_with_length(sample: LengthSample, lengths: Floats, scale: float) -> LogisticFit:
    """AlpacaEval's fit, on tanh(lengths / scale), difficulty and an intercept."""
    return fit_logistic(sample.features(np.tanh(lengths / scale)), sample.scores, 1 - sample.scores)


def judges_effect(
    entrant: LengthSample, entrants: LengthEffect | None, others: Sequence[LengthEffect | None]
) -> JudgesEffect | None:
    """The effect by which to correct the entrant: the median of the other systems', if any shows one.

    `entrants` and `others` are what `effect_in` finds in its matches, and in theirs.
    Cutting losing answers makes a system's slope steeper, and would carry away a median of one or two. So a
    slope is then dropped if it is clearly steeper than the second one or, failing that, than the entrant's.
    """
    effects = [effect for effect in others if effect is not None]
    if not effects:
        return None
    if len(effects) >= _ENOUGH_FOR_A_MEDIAN:
        return JudgesEffect(_median(effects, entrants))
    flattest = min(effects, key=lambda effect: effect.slope)
    likeliest = _median([effect for effect in effects if not effect.is_steeper_than(flattest)], entrants)
    entrants = entrants or _rough_effect_in(entrant.known(), flattest.scale)
    if len(effects) == 1 and flattest.is_steeper_than(entrants):
        # The floor keeps an entrant that pads its losing answers from passing its plain win rate.
        likeliest = entrants._replace(slope=max(entrants.slope, min(flattest.slope, 0)))
    disputed = [
        effect
        for effect in (*effects, entrants)
        if effect.is_steeper_than(likeliest) or likeliest.is_steeper_than(effect)
    ]
    return JudgesEffect(likeliest, [LengthEffect(slope=0, scale=1, error=0), *disputed])


def effect_in(sample: LengthSample) -> LengthEffect | None:
    """The effect in one system's matches, unless they cannot show it."""
    sample = sample.known()
    if len(sample.scores) < MIN_MATCHES or not lengths_overlap(sample):
        return None
    if not (np.ptp(sample.log_ratios) and np.ptp(sample.scores)):
        return None
    return _fitted_effect(sample, float(sample.log_ratios.std(ddof=1)))


def _rough_effect_in(sample: LengthSample, scale: float) -> LengthEffect:
    """What matches that cannot show the effect still say about it.

    The error is at least 2 / (sd of the length term x sqrt(n)), the least that wins and losses allow. The
    fit's own error is too small where the length term hardly varies.
    """
    effect = _fitted_effect(sample, scale)
    spread = float(np.tanh(sample.log_ratios / scale).std()) * math.sqrt(len(sample.scores))
    return effect._replace(error=max(effect.error, 2 / max(spread, 1e-9)))


def _fitted_effect(sample: LengthSample, scale: float) -> LengthEffect:
    fit = fit_with_length(sample, sample.log_ratios, scale)
    return LengthEffect(float(fit.weights[0]), scale, standard_error(fit.influence[:, 0], sample.clusters))


def _median(effects: Sequence[LengthEffect], entrants: LengthEffect | None) -> LengthEffect:
    """Its error is how far one system's effect typically lies from it, so more systems do not shrink it.

    The entrant's effect counts only there: beside one other system, nothing else shows how much they differ.
    """
    slope, scale, error = np.median(effects, axis=0).tolist()
    distances = [abs(effect.slope - slope) for effect in (*effects, entrants) if effect is not None]
    return LengthEffect(slope, scale, max(error, _MAD_TO_SD * float(np.median(distances))))
