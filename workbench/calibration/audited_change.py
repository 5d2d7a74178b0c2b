"""The change in the pass rate from experts' labels on both answers of a stratified sample of pairs.

Each draw weighs the independent tasks at random, as a Bayesian bootstrap does: all of them for the strata's
shares, and the labelled ones for each stratum's change. The tasks, and each stratum that is only sampled,
get one pair more, whose labels are left to chance. That is the mid-p mixture of a batch's own audit.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from workbench.calibration.draws import RESAMPLES, Draws
from workbench.calibration.pair_strata import Makeup, PairStratum
from workbench.core.means import Floats
from workbench.core.verdicts import Verdict

# What the one pair more may gain. Where labels weigh most, a change that the sample missed matters most.
_CHANGED, _BY_TWO_COINS = (-1, 1), (-1, 0, 0, 1)


class LabelledPair(NamedTuple):
    """A drawn pair with the experts' labels, each None while it is missing."""

    stratum: PairStratum
    before: Verdict | None
    after: Verdict | None
    weight: float = 1.0

    @property
    def least(self) -> int:
        """The passes gained, if the missing labels go against the batch."""
        return (self.after is Verdict.PASS) - (self.before is not Verdict.FAIL)

    @property
    def most(self) -> int:
        return (self.after is not Verdict.FAIL) - (self.before is Verdict.PASS)

    @property
    def is_known(self) -> bool:
        return self.before is not None and self.after is not None


# How many independent tasks have each set of drawn pairs. In a forecast those numbers are fractions.
Sample = Mapping[tuple[LabelledPair, ...], float]


def traces_by_stratum(makeups: Mapping[Makeup, int]) -> dict[PairStratum, float]:
    traces: dict[PairStratum, float] = defaultdict(float)
    for makeup, count in makeups.items():
        for stratum, size in makeup:
            traces[stratum] += count * size
    return dict(traces)


def typical_task_size(makeups: Mapping[Makeup, int]) -> float:
    """The traces of the independent task that a random trace belongs to."""
    sizes = np.array([sum(size for _, size in makeup) for makeup in makeups])
    counts = np.array(list(makeups.values()))
    return float(counts @ sizes**2 / (counts @ sizes))


def known_change(makeups: Mapping[Makeup, int], pairs: Iterable[LabelledPair]) -> float:
    """The size-weighted change, over the identical pairs and the strata in which a pair has both labels."""
    traces = traces_by_stratum(makeups)
    gained: dict[PairStratum, float] = defaultdict(float)
    weights: dict[PairStratum, float] = defaultdict(float)
    for pair in pairs:
        if pair.is_known:
            gained[pair.stratum] += pair.weight * pair.least
            weights[pair.stratum] += pair.weight
    known = traces.get(PairStratum.IDENTICAL, 0) + sum(traces[stratum] for stratum in weights)
    return sum(traces[stratum] * gained[stratum] / weights[stratum] for stratum in weights) / (known or 1)


def change_draws(makeups: Mapping[Makeup, int], sample: Sample, resamples: int = RESAMPLES) -> Draws:
    """Missing labels, unmatched tasks and strata with no draw count against the batch at the low end."""
    rng = np.random.default_rng(0)
    traces = traces_by_stratum(makeups)
    sizes = {stratum: np.zeros(resamples) for stratum in traces}
    for makeup, count in sorted(makeups.items()):
        tasks = rng.gamma(count, size=resamples)
        for stratum, size in makeup:
            sizes[stratum] += size * tasks
    changes = _changes_by_stratum(rng, traces, sample, resamples)
    unseen, gained = _one_pair_more(rng, typical_task_size(makeups), _CHANGED, resamples)
    low, high = gained.copy(), gained.copy()
    for stratum, stratum_size in sizes.items():
        if stratum in changes:
            low += stratum_size * changes[stratum].low
            high += stratum_size * changes[stratum].high
        elif stratum is not PairStratum.IDENTICAL:
            low -= stratum_size
            high += stratum_size
    total = unseen + sum(sizes.values())
    return Draws((low / total).clip(-1, 1), (high / total).clip(-1, 1))


def _changes_by_stratum(
    rng: np.random.Generator, traces: Mapping[PairStratum, float], sample: Sample, resamples: int
) -> dict[PairStratum, Draws]:
    """Equal tasks share one Gamma draw, so the cost hardly grows with the labels."""
    totals: dict[PairStratum, Floats] = defaultdict(lambda: np.zeros((3, resamples)))
    drawn: dict[PairStratum, float] = defaultdict(float)
    for pairs, count in sample.items():
        tasks = rng.gamma(count, size=resamples)
        for pair in pairs:
            totals[pair.stratum] += np.outer((1, pair.least, pair.most), pair.weight * tasks)
            drawn[pair.stratum] += pair.weight * count
    changes = {}
    heaviest = max(drawn, key=lambda stratum: traces[stratum] / drawn[stratum], default=None)
    for stratum, (weight, least, most) in totals.items():
        undrawn = max(1 - drawn[stratum] / traces[stratum], 0)
        gains = _CHANGED if stratum is heaviest else _BY_TWO_COINS
        unseen, gained = _one_pair_more(rng, undrawn, gains, resamples)
        ends = [(end + gained) / (weight + unseen) for end in (least, most)]
        if stratum is not heaviest:  # the pair more leans towards 0, which over many strata would hide a drop
            ends = [end + end.mean() * undrawn / drawn[stratum] for end in ends]
        changes[stratum] = Draws(*ends)
    return changes


def _one_pair_more(
    rng: np.random.Generator, size: float, gains: tuple[int, ...], resamples: int
) -> tuple[Floats, Floats]:
    """Draw its weight, and the passes that it gains."""
    weight = rng.exponential(size, resamples)
    return weight, weight * rng.choice(gains, resamples)
