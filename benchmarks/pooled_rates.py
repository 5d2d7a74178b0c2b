"""How often a week's pooled headline holds its truth, through the workflows, and how quick trends are."""

import sys
import tempfile
import time
from pathlib import Path
from random import Random
from typing import NamedTuple

from tests.support.projects import add_traces, add_verdicts
from tests.support.rates import JUDGE, MODE, add_test_split, label_draws
from workbench import Estimate, Project, Trace

RUNS, LEAST_COVERAGE = 20, 0.85
WEEK = {"since": "2001-01-01", "until": "2001-01-07"}
SOUND, DRIFTED = (0.9, 0.92), (0.5, 0.92)  # TPR and TNR


class Result(NamedTuple):
    rate: Estimate | None
    truth: float

    @property
    def holds_truth(self):
        return self.rate is not None and self.rate.low <= self.truth <= self.rate.high


class Team:
    def __init__(self, project, seed):
        self.project, self.random, self.labels, self.in_week = project, Random(seed), {}, []
        caught, confirmed = (sum(self.random.random() < rate for _ in range(60)) for rate in SOUND)
        add_test_split(project, (caught, 60 - caught, confirmed, 60 - confirmed))
        project.validate(JUDGE)

    def add(self, batch, day, size, failing, judge=SOUND, failures_undated=0.0):
        traces, verdicts = [], {}
        for n in range(size):
            id_, fails = f"{batch} {day} {n}", self.random.random() < failing
            is_right = self.random.random() < judge[0 if fails else 1]
            self.labels[id_], verdicts[id_] = (
                "fail" if way else "pass" for way in (fails, fails == is_right)
            )
            is_undated = fails and self.random.random() < failures_undated
            traces.append(
                Trace(id_, id_, "Yes.", time="" if is_undated else f"2001-01-{day:02}T12:00:00+00:00")
            )
            if day <= 7:
                self.in_week.append(id_)
        add_traces(self.project, batch, traces)
        add_verdicts(self.project, MODE, JUDGE, verdicts)
        return traces

    def add_days(self, **options):
        return [
            trace for day in range(1, 8) for trace in self.add(f"day {day}", day, 80, 0.05 * day, **options)
        ]

    def audit(self, batch, labels):
        label_draws(self.project, self.project.audit(JUDGE, batch, labels=labels), self.labels)

    def result(self):
        rate = self.project.estimate(JUDGE, **WEEK).pass_rate
        truth = sum(self.labels[id_] == "pass" for id_ in self.in_week) / len(self.in_week)
        return Result(rate if isinstance(rate, Estimate) else None, truth)


def failures_imported_twice(team):
    add_traces(team.project, "again", [trace for trace in team.add_days() if team.labels[trace.id] == "fail"])


def failures_without_times(team):
    team.add_days(failures_undated=0.3)


def one_week_of_a_batch(team):
    for day, failing in ((3, 0.3), (10, 0.05)):
        team.add("month", day, 400, failing)


def drift_in_one_week_of_an_audited_batch(team):
    team.add("month", 3, 400, 0.3, DRIFTED)
    team.add("month", 10, 400, 0.05)
    team.audit("month", 160)


def drift_with_every_day_audited(team):
    team.add_days(judge=DRIFTED)
    for day in range(1, 8):
        team.audit(f"day {day}", 20)


def two_days_audited(team):
    team.add_days()
    for day in (2, 6):
        team.audit(f"day {day}", 30)


WORLDS = {
    world.__name__: world
    for world in (
        failures_imported_twice,
        failures_without_times,
        one_week_of_a_batch,
        drift_in_one_week_of_an_audited_batch,
        drift_with_every_day_audited,
        two_days_audited,
    )
}


def play(world, seed):
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        try:
            team = Team(project, f"{world} {seed}")
            WORLDS[world](team)
            return team.result()
        finally:
            project.engine.dispose()


def coverage(runs):
    """Print each world's coverage among the runs that got a headline, and return the worst."""
    shares = []
    for world in WORLDS:
        rated = [result for seed in range(runs) if (result := play(world, seed)).rate]
        shares.append(sum(result.holds_truth for result in rated) / len(rated))
        width = sum(result.rate.width for result in rated) / len(rated)
        print(f"{world}: {len(rated)} of {runs} rated, {shares[-1]:.0%} hold, width {width:.3f}", flush=True)
    return min(shares)


def speed(size):
    """One batch that runs over four weeks, so that every week cuts it."""
    with tempfile.TemporaryDirectory() as folder:
        team = Team(Project(Path(folder)), "speed")
        for day in range(1, 29):
            team.add("month", day, size // 28, 0.1)
        for name, ask in (
            ("trend", lambda: team.project.trend(JUDGE)),
            ("one week", lambda: team.project.estimate(JUDGE, **WEEK)),
            ("trend by week", lambda: team.project.trend(JUDGE, by="week")),
        ):
            start = time.process_time()
            ask()
            print(f"{name}, {size:,} traces: {time.process_time() - start:.2f} s of CPU", flush=True)


if __name__ == "__main__":
    worst = coverage(RUNS)
    speed(100_000)
    speed(1_000_000)
    sys.exit(worst < LEAST_COVERAGE)
