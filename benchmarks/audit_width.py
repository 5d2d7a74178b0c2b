"""The audit's interval beside judgy's and PPI++'s from the same 160 labels.

Needs judgy and ppi-python. The audit is planned as the product plans one for a judge with no validation.
"""

from functools import cache

import numpy as np

from benchmarks.correction import as_lists, simulated_counts
from workbench import audited_pass_rate, plan_audit
from workbench.calibration.draws import RESAMPLES, Share
from workbench.calibration.strata import expected_mistakes

STANDARD = ((0.915, (0.9, 0.92)), (0.95, (0.8, 0.9)), (0.8, (0.7, 0.85)))
LABELS, BATCH = 160, 20_000


def simulated_audits(rate, judge, batch, labels, repeats, resamples=RESAMPLES):
    """The mean width, and how often the interval holds the process's rate and the batch's own."""
    rng = np.random.default_rng(0)
    tpr, tnr = judge
    cells = [(1 - rate) * tpr, rate * (1 - tnr), (1 - rate) * (1 - tpr), rate * tnr]

    @cache
    def planned(flagged):
        mistakes = expected_mistakes(None, Share(batch - flagged, batch))
        return plan_audit([flagged, batch - flagged], [1 - mistakes.of_flags, mistakes.of_passes], labels)

    rows = []
    for caught, alarms, missed, confirmed in rng.multinomial(batch, cells, repeats):
        sizes = [caught + alarms, missed + confirmed]
        drawn = planned(sizes[0])
        failures = rng.hypergeometric([caught, missed], [alarms, confirmed], drawn)
        found = audited_pass_rate(sizes, drawn, failures, resamples=resamples)
        own = (alarms + confirmed) / batch
        rows.append((found.width, found.low <= rate <= found.high, found.low <= own <= found.high))
    return np.mean(rows, axis=0)


def judgy_width(rate, judge, repeats):
    """From 60 test failures and 100 test passes. Fewer resamples than usual narrow it a little."""
    import judgy

    rng = np.random.default_rng(0)
    np.random.seed(0)
    lists = (as_lists(*simulated_counts(rng, rate, judge, (60, 100), BATCH)) for _ in range(repeats))
    return np.mean([np.diff(judgy.estimate_success_rate(*each, 1000)[1:]) for each in lists])


def ppi_width(rate, judge, repeats):
    from ppi_py import ppi_mean_ci

    rng = np.random.default_rng(0)
    widths = []
    for _ in range(repeats):
        good = rng.random(LABELS + BATCH) < rate
        passed = 1.0 * (rng.random(len(good)) < np.where(good, judge[1], 1 - judge[0]))
        low, high = ppi_mean_ci(1.0 * good[:LABELS], passed[:LABELS], passed[LABELS:], alpha=0.05)
        widths.append(high - low)
    return np.mean(widths)


def main():
    ratios = []
    for rate, judge in STANDARD:
        ours = simulated_audits(rate, judge, BATCH, LABELS, 1500)[0]
        theirs, ppi = judgy_width(rate, judge, 400), ppi_width(rate, judge, 1500)
        ratios.append(theirs / ours)
        print(
            f"Pass rate {rate}, TPR/TNR {judge}: audit {ours:.4f}, PPI++ {ppi:.4f} (target: wider), judgy "
            f"{theirs:.4f}"
        )
    print(f"Narrower than judgy by {np.mean(ratios):.2f}x on average (target at least 2x)")


if __name__ == "__main__":
    main()
