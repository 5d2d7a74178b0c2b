"""A system's win rate if its answers were as long as its opponent's (Dubois et al. 2024).

The liking for length is the judge's, so it is measured on the other systems. A system that set its own could
cut its losing answers, and have those losses put down to their length.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.intervals import Z95, covering
from workbench.core.means import Floats
from workbench.pairwise.difficulty import fitted_difficulty
from workbench.pairwise.length_effect import (
    MIN_MATCHES,
    JudgesEffect,
    LengthEffect,
    LengthSample,
    effect_in,
    fit_with_length,
    judges_effect,
    lengths_overlap,
)
from workbench.pairwise.logistic import fit_logistic, mean_prediction
from workbench.pairwise.match_table import MatchTable
from workbench.pairwise.matches import DRAW
from workbench.pairwise.unknown import widened
from workbench.pairwise.win_rates import why_unknown

_MOST_SOURCES = 30  # systems that the effect is taken from: each costs a fit for every other system
_OWN_EFFECT = (
    "No other system shows the judge's liking for length, and a system can game its own by cutting answers. "
    "So the interval reaches back to the plain win rate. Add another system to narrow it."
)
_FEW_SYSTEMS = (
    "Fewer than three other systems show the judge's liking for length, and one that cuts its answers could "
    "distort it. So the interval reaches back to the plain win rate. Add systems to narrow it."
)


def length_controlled_rates(
    systems: Mapping[str, MatchTable], difficulty: Mapping[str, float] | None = None
) -> dict[str, Statistic]:
    """From each system's matches, with it as A.

    Each question's difficulty comes from `difficulty`, by its text, or else from the other systems.
    """
    fitted = fitted_difficulty(systems)
    rates: dict[str, Statistic] = {}
    samples = {}
    for name, matches in systems.items():
        sample = _sample(matches, fitted[name], difficulty)
        if isinstance(sample, Undefined):
            rates[name] = sample
        else:
            samples[name] = sample

    effects = {name: effect_in(sample) for name, sample in samples.items()}

    def effect_without(rival: str, name: str) -> LengthEffect | None:
        """The effect in a rival's matches, less those against this system."""
        others = samples[rival].opponents != systems[name].a[0]
        return effects[rival] if others.all() else effect_in(samples[rival].where(others))

    judges = {name: set(np.unique(systems[name].judge)) for name in samples}
    largest_first = sorted(samples, key=lambda name: (-len(systems[name]), name))
    for name, sample in samples.items():
        rivals = [other for other in largest_first if other != name and judges[other] & judges[name]]
        sources = [effect_without(rival, name) for rival in rivals[:_MOST_SOURCES]]
        effect = judges_effect(sample, effects[name], sources)
        rate = _bounded_rate(sample, effect, why_unknown(systems[name]))
        if isinstance(rate, Estimate):
            rate = replace(rate, method=_variant(sample, from_file=difficulty is not None))
        rates[name] = rate
    return rates


def _sample(
    matches: MatchTable, hardness: Floats, difficulty: Mapping[str, float] | None
) -> LengthSample | Undefined:
    """The `hardness` that was fitted gives way to a file's `difficulty`."""
    if np.isnan(matches.length_a + matches.length_b)[~matches.unknown].any():
        return Undefined("It needs the answers, which these matches do not have.")
    if (~matches.unknown).sum() < MIN_MATCHES:
        return Undefined(f"Length control needs {MIN_MATCHES} matches with a verdict.")
    if difficulty is not None:
        missing = [question for question in matches.question_text if question.strip() not in difficulty]
        if missing:
            return Undefined(
                f"The difficulty file lacks {len(missing):,} of the questions: {missing[0][:80]!r}."
            )
        hardness = np.array([difficulty[question.strip()] for question in matches.question_text])
    gaps, log_ratios = _length_differences(matches)
    return LengthSample(
        scores=matches.scores,
        gaps=gaps,
        log_ratios=log_ratios,
        difficulty=hardness,
        clusters=np.unique_inverse(matches.units()).inverse_indices,
        opponents=matches.b,
    )


def _length_differences(matches: MatchTable) -> tuple[Floats, Floats]:
    """In characters and as logarithms. A missing answer gets the usual ones: length is no excuse for it."""
    lengths_a, lengths_b = np.nan_to_num(matches.length_a), np.nan_to_num(matches.length_b)
    gaps, log_ratios = lengths_a - lengths_b, np.log1p(lengths_a) - np.log1p(lengths_b)
    missing = matches.forfeited
    if not missing.all():
        gaps[missing], log_ratios[missing] = np.median(gaps[~missing]), np.median(log_ratios[~missing])
    return gaps, log_ratios


def _variant(sample: LengthSample, *, from_file: bool) -> str:
    if from_file:
        return "difficulty from a file"
    if sample.difficulty.any():
        return "difficulty fitted from other systems"
    return "length only, without difficulty"


def _bounded_rate(sample: LengthSample, effect: JudgesEffect | None, if_unknown: str) -> Statistic:
    """A match with no verdict is a loss at the interval's low end, and a win at its high end."""
    known = sample.known()
    if effect is None and not lengths_overlap(known):
        return Undefined(
            "Its answers' lengths overlap too little with its opponents' to support a figure. "
            "Add another system or a difficulty file, or read the plain win rate."
        )

    def rate(complete: LengthSample) -> Estimate:
        if effect is None:
            return _with_own_effect(complete)
        return _with_judges_effect(complete, effect)

    unknown_share = 1 - len(known.scores) / len(sample.scores)
    if not unknown_share:
        return rate(known)
    return widened(rate(known), rate(sample.filled(0)), rate(sample.filled(1)), unknown_share, if_unknown)


def _with_judges_effect(sample: LengthSample, effect: JudgesEffect) -> Estimate:
    rate = _with_effect(sample, effect.likeliest)
    if not effect.alternatives:
        return rate
    rate = covering(rate, *(_with_effect(sample, alternative) for alternative in effect.alternatives))
    return replace(rate, note=_FEW_SYSTEMS)


def _with_effect(sample: LengthSample, effect: LengthEffect) -> Estimate:
    """Each win counts exp(-slope x length term) times, and each loss once; then a fit on difficulty alone.

    In the logistic model that turns the odds of a win into those at equal length. Unlike a fit with the
    length term in it, it never reads the length of a losing answer.
    """
    length_term, features = np.tanh(sample.log_ratios / effect.scale), sample.features()
    lost = sample.scores < DRAW

    def at_equal_length(slope: float) -> tuple[float, float]:
        credit = np.exp(-slope * length_term)
        # A weighted preference leaves a losing answer a part of the win, which gets the winners' mean credit.
        credit[lost] = 1 if lost.all() else credit[~lost].mean()
        fit = fit_logistic(features, credit * sample.scores, 1 - sample.scores)
        return mean_prediction(fit, features, sample.clusters)

    value, error = at_equal_length(effect.slope)
    (steeper, _), (flatter, _) = (at_equal_length(effect.slope + sign * effect.error) for sign in (1, -1))
    return _estimate(value, math.hypot(error, (steeper - flatter) / 2), sample)


def _with_own_effect(sample: LengthSample) -> Estimate:
    """The mean prediction at equal length of the system's own fit, with an interval out to its plain rate."""
    fit = fit_with_length(sample, sample.gaps, float(sample.gaps.std(ddof=1)) or 1)
    value, error = mean_prediction(fit, sample.features(), sample.clusters)
    fitted, plain = _estimate(value, error, sample), float(sample.scores.mean())
    return replace(fitted, low=min(fitted.low, plain), high=max(fitted.high, plain), note=_OWN_EFFECT)


def _estimate(value: float, error: float, sample: LengthSample) -> Estimate:
    one_question = 1 / len(np.unique(sample.clusters))  # added for when all scores agree
    margin = Z95 * math.hypot(error, one_question)
    return Estimate(value, max(value - margin, 0), min(value + margin, 1), len(sample.scores), "")
