"""How many labels an audit takes to decide a limit of 85%, and how often it decides wrongly.

`python -m benchmarks.audit_rounds [PROJECTS] [SAMPLES]`. A sample is an audit of counts alone, which is quick
enough to measure the error well. A project has a validated judge and a new batch, and uses the library.
The impatient team runs the gate in the middle of each round and after it, and ships at the first pass. It
also tops up by hand at every turn, moves the limit about, and has experts who skip one failure in ten.
"""

import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tests.support.projects import add_labels
from tests.support.rates import JUDGE, MODE, add_batch, add_test_split, label_draws
from workbench import Project
from workbench.calibration.audit_state import Audit, AuditDecision, StratumCounts
from workbench.calibration.draws import Share
from workbench.calibration.looks import error_in_rounds, rounds_after
from workbench.calibration.strata import Stratum, allocate, expected_mistakes

LIMIT, TPR, TNR, BATCH = 0.85, 0.85, 0.92, 2000
MOST_LABELS, MOST_FALSE_PASSES = 200, 0.05


class Run(NamedTuple):
    labels: int
    passed: bool
    covered: bool


def cells(rate):
    """The shares of failures caught and missed, and of good answers passed and flagged."""
    return np.array([(1 - rate) * TPR, (1 - rate) * (1 - TPR), rate * TNR, rate * (1 - TNR)])


def sampled(rate, samples, batch=20_000):
    """Audit a large batch of fixed strata again and again."""
    caught, missed, confirmed, alarms = cells(rate)
    flagged = round(batch * (caught + alarms))
    sizes = {Stratum.FLAGGED: flagged, Stratum.PASSED: batch - flagged}
    failure_rates = [caught / (caught + alarms), missed / (missed + confirmed)]
    mistakes, errors, looks = expected_mistakes(None, Share(batch - flagged, batch)), [], []
    for labels in rounds_after(0, batch):
        errors.append(error_in_rounds(errors, labels, batch))
        looks.append(list(allocate(sizes, mistakes, labels).values()))

    @cache
    def audit_at(look, failures):
        counts = zip(sizes, sizes.values(), looks[look], looks[look], failures, strict=True)
        strata = tuple(StratumCounts(*stratum) for stratum in counts)
        return Audit("", 0, mistakes, strata, limit=LIMIT, errors=tuple(errors[: look + 1]))

    rng, new_draws, runs = np.random.default_rng(0), np.diff(looks, axis=0, prepend=0), []
    for failures in rng.binomial(new_draws, failure_rates, (samples, *new_draws.shape)).cumsum(axis=1):
        so_far = (audit_at(look, tuple(counts.tolist())) for look, counts in enumerate(failures))
        last = next(audit for audit in so_far if audit.decision)
        held = last.pass_rate.low <= rate <= last.pass_rate.high
        runs.append(Run(last.drawn, last.decision is AuditDecision.ABOVE, held))
    return mean_of(runs)


def mean_of(runs):
    return Run(*np.mean(runs, axis=0))


def validated_project(folder):
    project = Project(folder)
    add_test_split(project, (51, 9, 92, 8))
    project.validate(JUDGE)
    project.engine.dispose()
    return folder


def play(template, team, rate, seed):
    rng = np.random.default_rng([seed, round(100 * rate)])
    with tempfile.TemporaryDirectory() as folder:
        project = Project(shutil.copytree(template, Path(folder, "project")))
        truth = add_batch(project, "live", rng.multinomial(BATCH, cells(rate)))
        drawn, passed = team(project, truth, seed)
        project.engine.dispose()
    quoted = drawn.result.pass_rate
    return Run(len(drawn.ids), passed, quoted.low <= rate <= quoted.high)


def gate_passes(project):
    return project.gate(JUDGE, batch="live", min_pass_rate=LIMIT).passed


def patient(project, truth, seed):
    drawn = project.audit(JUDGE, "live", decide=LIMIT, seed=seed)
    while drawn.unlabelled_ids:
        label_draws(project, drawn, truth)
        drawn = project.audit(JUDGE, "live", decide=LIMIT)
    passed = gate_passes(project)
    assert passed == (drawn.decision is AuditDecision.ABOVE)
    return drawn, passed


def impatient(project, truth, seed):
    skipped = [id_ for id_, label in truth.items() if label == "fail"][::10]
    given = truth | dict.fromkeys(skipped, "skip")
    drawn = project.audit(JUDGE, "live", decide=LIMIT, seed=seed)
    for turn in range(8):
        for ids in (drawn.unlabelled_ids[1:], drawn.unlabelled_ids[:1]):
            add_labels(project, MODE, {id_: given[id_] for id_ in ids})
            if gate_passes(project):
                return project.audit(JUDGE, "live"), True
        if turn % 2:
            drawn = project.audit(JUDGE, "live", decide=LIMIT + 0.01 * (turn - 3))
        else:
            drawn = project.audit(JUDGE, "live", labels=round(1.3 * len(drawn.ids)))
    return drawn, False


def played(template, team, rate, projects):
    return mean_of([play(template, team, rate, seed) for seed in range(projects)])


def meets_targets(name, rate, run):
    print(f"| {name} | {rate:.0%} | {run.labels:.0f} | {run.passed:.1%} | {run.covered:.1%} |", flush=True)
    return run.passed <= MOST_FALSE_PASSES if rate == LIMIT else run.labels <= MOST_LABELS


def main(projects=40, samples=2000):
    print("| Runs | True rate | Mean labels | Passes | Interval holds the truth |\n|---|---|---|---|---|")
    rates = (0.78, 0.92, LIMIT)
    met = [meets_targets(f"{samples:,} samples", rate, sampled(rate, samples)) for rate in rates]
    with tempfile.TemporaryDirectory() as folder:
        template = validated_project(Path(folder, "template"))
        for team, rate in (*((patient, rate) for rate in rates), (impatient, LIMIT)):
            name = f"{projects} projects, {team.__name__}"
            met.append(meets_targets(name, rate, played(template, team, rate, projects)))
    return all(met)


if __name__ == "__main__":
    sys.exit(0 if main(*map(int, sys.argv[1:])) else "Missed a target.")
