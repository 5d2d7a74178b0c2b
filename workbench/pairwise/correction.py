"""A system's win rate by the experts' standard, from the judge on all pairs and experts on a random few."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from scipy.special import stdtrit

from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.means import effective_size
from workbench.core.unknown import dominates
from workbench.pairwise.matches import DRAW, Match
from workbench.pairwise.unknown import RESUME

MIN_LABELLED = 10


def corrected_win_rate(pairs: Sequence[tuple[Match, float | None]], draws: Sequence[bool] = ()) -> Statistic:
    """From each of a system's pairs, with it as `model_a`, and the experts' score where the pair was drawn.

    Prediction-powered inference with a tuned weight (Angelopoulos et al. 2023): the judge's mean, plus the
    mean gap between experts and judge in the sample. A useless judge gets weight 0, and does no harm. Each
    opponent keeps its share, since a system that joined late has fewer labels. Identical answers are draws.

    `draws` says of each of its drawn pairs, in any part of the split, whether it was labelled or skipped.
    Skipped ones stand for a share of the pairs that nobody knows, which is bounded.
    """
    if any(match.pending for match, _ in pairs):
        return Undefined(f"Some pairs are not judged yet, or their calls failed. {RESUME}")
    contested = [(match, expert) for match, expert in pairs if match.answer_a != match.answer_b]
    drawn = [index for index, (_, expert) in enumerate(contested) if expert is not None]
    if len(drawn) < MIN_LABELLED:
        return Undefined(f"It has {len(drawn)} of the {MIN_LABELLED} randomly drawn, labelled pairs needed.")
    opponents = [match.model_b for match, _ in contested]
    sizes, sampled = Counter(opponents), Counter(opponents[index] for index in drawn)
    unseen = sizes.keys() - sampled.keys()
    if unseen:
        return Undefined(f"None of its pairs with {min(unseen)!r} is labelled yet. Label more pairs.")

    # The score only predicts the experts' here, so a pair without one is predicted by the others' mean.
    # It needs no bounds: such pairs are drawn like any other, and the experts' labels correct the guess.
    usual = fmean([match.score_a for match, _ in contested if match.score_a is not None] or [DRAW])
    judge = np.array([usual if match.score_a is None else match.score_a for match, _ in contested])
    experts = np.array([expert for _, expert in contested if expert is not None])
    weight, spread = 0.0, judge[drawn].var(ddof=1)
    if spread > 1e-12:
        weight = float(np.clip(np.cov(judge[drawn], experts)[0, 1] / spread, 0, 1))
    gaps = experts - weight * judge[drawn]
    shares = np.array([sizes[opponents[index]] / sampled[opponents[index]] for index in drawn]) / len(
        contested
    )
    value = float(np.clip(weight * judge.mean() + shares @ gaps, 0, 1))

    clusters = [match.cluster for match, _ in contested]
    influence = len(drawn) * shares * (gaps - shares @ gaps)
    sample = max(effective_size(influence, [clusters[index] for index in drawn]), 2)
    # One full disagreement more than was seen, so that a small sample with none does not pass for certainty.
    variance = (influence.var(ddof=1) + 1 / sample) / sample
    variance += weight**2 * judge.var(ddof=1) / effective_size(judge, clusters)
    skipped, contested_share = draws.count(False), len(contested) / len(pairs)
    unknown = skipped / max(len(draws), 1)

    def end(fill: int) -> float:
        """The low end, with the skipped share as losses (0), or the high end, with it as wins (1)."""
        of_share = (fill - value) ** 2 * unknown * (1 - unknown) / max(len(draws), 1)
        margin = float(stdtrit(sample - 1, 0.975) * np.sqrt((1 - unknown) ** 2 * variance + of_share))
        return (1 - unknown) * value + unknown * fill + (2 * fill - 1) * margin

    mean, low, high = (
        contested_share * min(max(rate, 0), 1) + (1 - contested_share) * DRAW
        for rate in (value, end(0), end(1))
    )
    if dominates(contested_share * unknown, high - low):
        return Undefined(
            f"Experts skipped {skipped:,} of its {len(draws):,} drawn pairs, which could be wins or losses. "
            "Have another expert label pairs: the skipped ones are offered to them."
        )
    return Estimate(mean, low, high, len(drawn), "prediction-powered")
