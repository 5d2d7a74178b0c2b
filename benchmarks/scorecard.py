"""How often the share free of all failure modes holds the truth, by bounds and by an audit of 160 traces.

`python -m benchmarks.scorecard [RUNS]`

Each run is a new project with three validated judges. The modes fail 6%, 20% and 12% of 1,000 traces.
"""

import sys
import tempfile
from statistics import mean

from tests.support.scorecards import simulate
from workbench import Project

LEAST_COVERAGE = 0.92
# How the modes overlap, the share of failures that the experts skip, and the first seed.
SETTINGS = (("together", 0.0, 0), ("apart", 0.0, 10_000), ("apart", 0.1, 30_000))


def one_run(overlap, skipped, seed):
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        result = simulate(project, overlap, seed, skipped_failures=skipped)
        project.engine.dispose()
    return result


def main(runs=100):
    coverages = []
    for overlap, skipped, seed in SETTINGS:
        results = [one_run(overlap, skipped, seed + run) for run in range(runs)]
        line = f"{overlap}, {skipped:.0%} of failures skipped: truth {mean(run.truth for run in results):.3f}"
        for way in ("bounds", "audited"):
            shares = [(getattr(run, way).pass_rate, run.truth) for run in results]
            coverages.append(mean(share.low <= truth <= share.high for share, truth in shares))
            line += f"; {way} {coverages[-1]:.1%}, width {mean(share.width for share, _ in shares):.3f}"
        print(line, flush=True)
    return min(coverages) >= LEAST_COVERAGE


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
