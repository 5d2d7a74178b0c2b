"""The audit's coverage over a grid with rare failures, weak judges and small batches, and many strata."""

import itertools

import numpy as np

from benchmarks.audit_width import simulated_audits
from workbench import audited_pass_rate, plan_audit

JUDGES = ((0.55, 0.6), (0.8, 0.9), (0.97, 0.98))
BATCHES_AND_LABELS = ((100, 40), (300, 160), (20_000, 160))
GRID = list(itertools.product((0.5, 0.8, 0.95, 0.99), JUDGES, BATCHES_AND_LABELS))
RESAMPLES = 2000  # a tenth of the product's, which only makes the ends a little noisier
MANY_STRATA = {  # sizes, failure rates and labels
    "20 strata of 5 labels": ([1000] * 20, [0.5] * 20, 100),
    "30 strata of 2 labels": ([1000] * 30, [0.3] * 30, 60),
    "10 strata with rare failures": ([2000] * 10, [0.02] * 10, 160),
    "6 graded strata": ([12_000, 4000, 2000, 1000, 600, 400], [0.002, 0.02, 0.1, 0.4, 0.7, 0.95], 160),
    "2 tiny strata": ([19_000, 990, 7, 3], [0.01, 0.6, 0.5, 0.5], 160),
}


def coverage_of_strata(sizes, rates, labels, repeats):
    drawn, truth = plan_audit(sizes, rates, labels), 1 - np.average(rates, weights=sizes)
    failures = np.random.default_rng(0).binomial(drawn, rates, (repeats, len(sizes)))
    found = [audited_pass_rate(sizes, drawn, each, resamples=RESAMPLES) for each in failures]
    return np.mean([rate.low <= truth <= rate.high for rate in found])


def main():
    for name, setting in MANY_STRATA.items():
        print(f"Coverage with {name}: {coverage_of_strata(*setting, 600):.1%} (target at least 92%)")
    found = {
        (rate, judge, sizes): simulated_audits(rate, judge, *sizes, 800, RESAMPLES)
        for rate, judge, sizes in GRID
    }
    for column, truth in ((1, "the process's rate"), (2, "the batch's own rate")):
        worst = min(found, key=lambda setting, column=column: found[setting][column])
        print(
            f"Worst coverage of {truth} in {len(GRID)} settings: {found[worst][column]:.1%} (target at least "
            f"92%), at pass rate, TPR/TNR, batch and labels {worst}"
        )


if __name__ == "__main__":
    main()
