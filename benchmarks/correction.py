"""The corrected pass rate's coverage and width over 36 settings, and its speed beside judgy's.

Needs judgy.
"""

import itertools
import time
from functools import cache

import numpy as np

from workbench import estimate_success_rate

JUDGES = ((0.7, 0.85), (0.9, 0.92), (0.97, 0.98))
SETTINGS = list(itertools.product((0.5, 0.8, 0.95), JUDGES, ((30, 50), (100, 100)), (100, 2000)))


def as_lists(caught, failures, confirmed, passes, passed, batch):
    """judgy's three arguments, from counts."""
    return (
        np.repeat([0, 1], [failures, passes]),
        np.repeat([0, 1, 1, 0], [caught, failures - caught, confirmed, passes - confirmed]),
        np.repeat([1, 0], [passed, batch - passed]),
    )


def simulated_counts(rng, rate, judge, test, batch):
    (tpr, tnr), (failures, passes) = judge, test
    passed = rng.binomial(batch, rate * tnr + (1 - rate) * (1 - tpr))
    return rng.binomial(failures, tpr), failures, rng.binomial(passes, tnr), passes, passed, batch


def coverage_and_width(setting, repeats, resamples=2000):
    rng = np.random.default_rng(0)
    interval = cache(lambda counts: estimate_success_rate(*as_lists(*counts), resamples)[1:])
    low, high = np.transpose([interval(simulated_counts(rng, *setting)) for _ in range(repeats)])
    return np.mean((low <= setting[0]) & (setting[0] <= high)), np.mean(high - low)


def cpu_seconds(function, runs):
    """Each run has a batch of its own, so that none is answered from a cache."""
    inputs = [as_lists(27, 30, 46, 50, 1699 - run, 2000) for run in range(runs)]
    start = time.process_time()
    for arguments in inputs:
        function(*arguments, bootstrap_iterations=20_000)
    return (time.process_time() - start) / runs


def main():
    import judgy

    example = as_lists(27, 30, 46, 50, 1700, 2000)
    print(f"27/30, 46/50 and 1,700/2,000: {estimate_success_rate(*example)[0]:.6f} (target 0.914634)")
    theirs, ours = cpu_seconds(judgy.estimate_success_rate, 3), cpu_seconds(estimate_success_rate, 100)
    print(
        f"20,000 resamples: {ours * 1000:.1f} ms, judgy {theirs * 1000:.0f} ms: {theirs / ours:.0f}x (target "
        "50x)"
    )
    coverage, width = np.transpose([coverage_and_width(setting, 1500) for setting in SETTINGS])
    print(f"Worst coverage of {len(SETTINGS)} settings: {coverage.min():.1%} (target at least 92%)")
    print(f"Mean coverage {coverage.mean():.1%}, mean width {width.mean():.3f} (target at most 0.215)")


if __name__ == "__main__":
    main()
