"""How often tuning claims a gain: where all candidates are equal, and where one is better.

It runs the product's own halves, race and interval on simulated verdicts.
"""

import random
import sys

from workbench.calibration.dev_halves import DevTrace, halves
from workbench.calibration.gain import paired_gain, rates_sum
from workbench.calibration.halving import race
from workbench.core.traces import Trace
from workbench.core.verdicts import Outcome, Verdict

CANDIDATES, ACCURACY, MOST_FALSE_CLAIMS = 12, 0.75, 0.10
_WRONG = {Verdict.PASS: Outcome(Verdict.FAIL), Verdict.FAIL: Outcome(Verdict.PASS)}
_RIGHT = {label: Outcome(label) for label in Verdict}


def simulated_dev(size, group_size, failure_rate, rng):
    """A group shares its label."""
    labels = [
        Verdict.FAIL if rng.random() < failure_rate else Verdict.PASS for _ in range(size // group_size)
    ]
    return [
        DevTrace(Trace(f"{group}.{n}", "", ""), label, str(group))
        for group, label in enumerate(labels)
        for n in range(group_size)
    ]


def claims_a_gain(choosing, checking, lead, rng):
    """The last candidate's TPR + TNR is higher by `lead`. A candidate is right or wrong on a whole group."""
    is_right = {}

    def outcomes(candidate, traces):
        accuracy = ACCURACY + lead / 2 * (candidate == CANDIDATES - 1)
        draws = (is_right.setdefault((candidate, item.group), rng.random() < accuracy) for item in traces)
        return [(_RIGHT if right else _WRONG)[item.label] for item, right in zip(traces, draws, strict=True)]

    def score(candidate, size):
        return rates_sum(choosing[:size], outcomes(candidate, choosing[:size]))

    best = race(range(CANDIDATES), len(choosing), score)
    return paired_gain(checking, outcomes(0, checking), outcomes(best, checking)).low > 0


def share_claimed(size, group_size=1, failure_rate=0.5, lead=0.0, runs=1000):
    rng = random.Random(0)
    choosing, checking = halves(simulated_dev(size, group_size, failure_rate, rng))
    return sum(claims_a_gain(choosing, checking, lead, rng) for _ in range(runs)) / runs


if __name__ == "__main__":
    worst = 0
    for size, group_size, failure_rate in [
        (40, 1, 0.5),
        (200, 1, 0.5),
        (200, 1, 0.1),
        (200, 5, 0.5),
        (600, 1, 0.5),
        (600, 5, 0.5),
    ]:
        equal, better = (share_claimed(size, group_size, failure_rate, lead) for lead in (0.0, 0.3))
        setting = f"{size} dev traces in groups of {group_size}, {failure_rate:.0%} failures"
        print(f"{setting:<52}all equal: {equal:.1%}   one better by 0.3: {better:.1%}", flush=True)
        worst = max(worst, equal)
    sys.exit(worst > MOST_FALSE_CLAIMS)
