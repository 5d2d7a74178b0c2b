"""G-Eval (Liu et al. 2023): a score from the probability of each label."""

from collections.abc import Mapping
from math import fsum

from workbench.core.verdicts import Cause, NoVerdict
from workbench.scoring.scale import Score

MIN_MASS = 0.5


def expected_score(
    probabilities: Mapping[str, float], points: Mapping[str, float], min_mass: float = MIN_MASS
) -> Score:
    """sum(k p_k) / sum(p_k) over the valid labels, or no score where they hold less than `min_mass`.

    Spellings of a label that differ in surrounding space are summed.
    """
    mass = dict.fromkeys(points, 0.0)
    for spelling, probability in probabilities.items():
        if spelling.strip() in mass:
            mass[spelling.strip()] += probability
    total = fsum(mass.values())
    if not (total > 0 and total >= min_mass):
        detail = f"The valid labels held {total:.1%} of the probability, and {min_mass:.0%} is required."
        return Score(NoVerdict(Cause.UNPARSED, detail))
    mean = fsum(points[label] * p for label, p in mass.items()) / total
    # Rounding must not put a certain answer just off its own points, and so across a threshold.
    return Score(round(mean, 12), label=max(mass, key=mass.__getitem__))
