"""The audit's coverage over a grid with rare failures, weak judges and small batches."""

import itertools

from benchmarks.audit_width import simulated_audits

JUDGES = ((0.55, 0.6), (0.8, 0.9), (0.97, 0.98))
BATCHES_AND_LABELS = ((100, 40), (300, 160), (20_000, 160))
GRID = list(itertools.product((0.5, 0.8, 0.95, 0.99), JUDGES, BATCHES_AND_LABELS))


def main():
    found = {(rate, judge, sizes): simulated_audits(rate, judge, *sizes, 800) for rate, judge, sizes in GRID}
    for column, truth in ((1, "the process's rate"), (2, "the batch's own rate")):
        worst = min(found, key=lambda setting, column=column: found[setting][column])
        print(
            f"Worst coverage of {truth} in {len(GRID)} settings: {found[worst][column]:.1%} (target at least "
            f"92%), at pass rate, TPR/TNR, batch and labels {worst}"
        )


if __name__ == "__main__":
    main()
