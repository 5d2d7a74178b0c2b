"""How far labellers agree beyond chance.

Each coefficient is a function of a few counts. Its interval is a smoothed bootstrap: the counts' shares are
drawn from a Dirichlet distribution with two traces' worth of prior, so that a small sample with no
disagreement does not get an interval of no width. Where traces come in groups, the counts are first divided
by a design effect.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from workbench.core import intervals
from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.means import Floats

Votes = Mapping[tuple[int, int], int]  # (Pass votes, Fail votes) on a trace -> how many traces got them

_DRAWS = 4000
_NO_OVERLAP = Undefined("No trace has labels from two labellers yet.")
_ONE_CLASS = Undefined("Every label is the same, so agreement cannot be told from chance. Label more traces.")
# Leaving those traces out would leave the disagreements out.
_TIE_BREAKERS = Undefined(
    "Some traces have extra votes, such as tie-breaks. Read Krippendorff's alpha instead."
)


class PairCounts(NamedTuple):
    """The confusion between labellers a and b, on the traces that both labelled."""

    both_pass: int
    only_a_fails: int
    only_b_fails: int
    both_fail: int


def grouping_effect(groups: Sequence[Sequence[tuple[int, int]]]) -> float:
    """The design effect on alpha, from the (Pass, Fail) votes on each trace of each group.

    It is that of the mean of the traces' influences on alpha, which are its first-order expansion.
    """
    passes, fails = np.array([cell for group in groups for cell in group], float).reshape(-1, 2).T
    if not (passes.any() and fails.any()):
        return 1.0
    size = passes + fails
    disagreement = passes * fails / (size - 1)
    through_chance = size / size.mean() - passes / passes.mean() - fails / fails.mean()
    influence = disagreement + disagreement.mean() * through_chance
    parts = np.split(influence, np.cumsum([len(group) for group in groups])[:-1])
    return intervals.design_effect(
        ((float(part.sum()), len(part)) for part in parts), float(influence @ influence)
    )


def cohen_kappa(counts: PairCounts, design_effect: float = 1.0) -> Statistic:
    """(observed - chance) / (1 - chance), with chance from each labeller's own failure rate (Cohen 1960)."""
    n = sum(counts)
    if n == 0:
        return _NO_OVERLAP
    if n in (counts.both_pass, counts.both_fail):
        return _ONE_CLASS

    def kappa(shares: Floats) -> Floats:
        _, only_a, only_b, both = shares.T
        a, b = only_a + both, only_b + both
        return np.asarray(1 - (only_a + only_b) / (a * (1 - b) + b * (1 - a)))

    return _estimate(kappa, np.array(counts, float), np.full(4, 0.5), "Cohen's kappa", design_effect)


def krippendorff_alpha(votes: Votes, design_effect: float = 1.0) -> Statistic:
    """1 - observed / expected disagreement, over all traces with two or more votes (Krippendorff 2011)."""
    shared = {cell: n for cell, n in votes.items() if sum(cell) > 1 and n}
    labels = sum(sum(cell) * n for cell, n in shared.items())
    return _pooled(shared, "Krippendorff's alpha", design_effect, small_sample_factor=1 - 1 / max(labels, 1))


def fleiss_kappa(votes: Votes, labellers: int, design_effect: float = 1.0) -> Statistic:
    """Fleiss' (1971) kappa, over the traces with exactly this many votes."""
    if any(sum(cell) > labellers and n for cell, n in votes.items()):
        return _TIE_BREAKERS
    complete = {cell: n for cell, n in votes.items() if sum(cell) == labellers > 1 and n}
    return _pooled(complete, "Fleiss' kappa", design_effect)


def _pooled(votes: Votes, name: str, design_effect: float, small_sample_factor: float = 1.0) -> Statistic:
    """Alpha and Fleiss' kappa both take chance from all labellers' votes together."""
    if not votes:
        return _NO_OVERLAP
    if not all(map(any, zip(*votes, strict=True))):
        return _ONE_CLASS
    prior = _prior(votes)
    passes, fails = np.array(list(prior), float).T

    def coefficient(shares: Floats) -> Floats:
        pass_votes, fail_votes = shares @ passes, shares @ fails
        observed = shares @ (passes * fails / (passes + fails - 1))
        expected = pass_votes * fail_votes / (pass_votes + fail_votes)
        return np.asarray(1 - small_sample_factor * observed / expected)

    counts = np.array([votes.get(cell, 0) for cell in prior], float)
    return _estimate(coefficient, counts, np.array(list(prior.values())), name, design_effect)


def _prior(votes: Votes) -> dict[tuple[int, int], float]:
    """Half a trace for each unanimous outcome and one for the split ones, shared among the panel sizes."""
    panels: Counter[int] = Counter()
    for cell, n in votes.items():
        panels[sum(cell)] += n
    return {
        (size - fails, fails): n / panels.total() * (0.5 if fails in (0, size) else 1 / (size - 1))
        for size, n in sorted(panels.items())
        for fails in range(size + 1)
    }


def _estimate(
    coefficient: Callable[[Floats], Floats], counts: Floats, prior: Floats, name: str, design_effect: float
) -> Estimate:
    value = float(coefficient(counts / counts.sum()))
    draws = coefficient(np.random.default_rng(0).dirichlet(counts / design_effect + prior, _DRAWS))
    low, high = map(float, np.quantile(draws, [0.025, 0.975]))
    return Estimate(
        value, min(low, value), max(high, value), int(counts.sum()), f"{name}, smoothed bootstrap"
    )
