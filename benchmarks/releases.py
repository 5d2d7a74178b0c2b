"""Whether the gate tells a worse release from an equal one, and what a large paired difference costs.

`python -m benchmarks.releases [RUNS] [SETTING ...]`, where the setting `scale` is the large difference.

In each run a team validates a judge, and imports one baseline and two releases under the same task ids.
Each task has a chance of failing. A release breaks and fixes tasks at random: the equal one as many each
way on average, and the worse one so that the pass rate over all such tasks drops by just the gate's limit.
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from benchmarks.teams.product import Product
from benchmarks.teams.team import JUDGE, Team
from workbench.calibration.release_decision import MAX_DROP

MOST_FALSE_PASSES, MOST_FALSE_DIFFERENCES = 0.05, 0.06
SIZES, MOST_MEGABYTES, MOST_SLOWDOWN = (10_000, 100_000), 500, 12
FAILING, FIXED = 0.2, 0.02  # shares of the tasks
GOOD = Product(blatant_caught=0.97, false_alarms=0.02)


@dataclass(frozen=True)
class Setting:
    tasks: int = 100
    product: Product = GOOD
    reworded: float = 1.0  # of the answers that are as good as before; the rest are identical
    trials: int = 1
    missing: float = 0.0  # of the failing tasks, those that a release leaves out


SETTINGS = {
    "good_judge": Setting(),
    "fair_judge": Setting(product=Product(blatant_caught=0.9, false_alarms=0.08)),
    "weak_judge": Setting(product=Product(blatant_caught=0.7, false_alarms=0.15)),
    "few_tasks": Setting(tasks=40, reworded=0),
    "many_tasks": Setting(tasks=1000, product=Product(blatant_caught=0.9, false_alarms=0.08)),
    "most_answers_identical": Setting(product=Product(blatant_caught=0.9, false_alarms=0.08), reworded=0.2),
    "five_trials": Setting(trials=5),
    "failures_without_verdicts": Setting(tasks=300, product=GOOD.but(unreadable=0.1)),
    "failing_tasks_left_out": Setting(tasks=300, missing=0.2),
}


class Run(NamedTuple):
    worse_passes: bool
    equal_differs: bool
    equal_passes: bool


def baseline_of(team, setting):
    """Each task's trials, which all pass or all fail."""
    tasks = []
    for task in team.produce(setting.product.but(failing=FAILING), setting.tasks):
        tasks.append([answer_to(team, setting, task, task.fails) for _ in range(setting.trials)])
    return tasks


def answer_to(team, setting, task, fails):
    answer = setting.product.but(failing=float(fails)).answer(team.rng)
    return replace(answer, id=task.id, question=task.question)


def release_of(team, setting, baseline, drop):
    rng, tasks = team.rng, []
    for trials in baseline:
        failed = trials[0].fails
        flips = rng.random() < (FIXED / FAILING if failed else (FIXED + drop) / (1 - FAILING))
        fails = failed != flips
        if fails and rng.random() < setting.missing:
            continue
        if flips or rng.random() < setting.reworded:
            tasks.append([answer_to(team, setting, trial, fails) for trial in trials])
        else:
            tasks.append(trials)
    return tasks


def add_release(team, name, tasks):
    rows = [
        trial.row() | ({"trial": number} if len(trials) > 1 else {})
        for trials in tasks
        for number, trial in enumerate(trials)
    ]
    team.project.import_file(team.file_of(rows, name), batch=name)
    team.project.run_judge(JUDGE, name)


def play(name, seed):
    setting = SETTINGS[name]
    with tempfile.TemporaryDirectory() as folder:
        team = Team(Path(folder), f"{name} {seed}")
        team.calibrate(setting.product)
        baseline = baseline_of(team, setting)
        add_release(team, "baseline", baseline)
        add_release(team, "worse", release_of(team, setting, baseline, MAX_DROP))
        add_release(team, "equal", release_of(team, setting, baseline, 0))
        worse = team.project.gate(JUDGE, batch="worse", baseline="baseline")
        equal = team.project.gate(JUDGE, batch="equal", baseline="baseline")
        team.project.engine.dispose()
    assert worse.difference.paired
    return Run(worse.passed, equal.difference.finding in ("better", "worse"), equal.passed)


def gates(name, runs):
    with ProcessPoolExecutor() as pool:
        shares = Run(*map(mean, zip(*pool.map(partial(play, name), range(runs)), strict=True)))
    print(f"| `{name}` | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)
    return shares.worse_passes <= MOST_FALSE_PASSES and shares.equal_differs <= MOST_FALSE_DIFFERENCES


def build(folder, size):
    team, setting = Team(Path(folder), size), Setting(tasks=size)
    team.calibrate(setting.product)
    baseline = baseline_of(team, setting)
    add_release(team, "baseline", baseline)
    add_release(team, "worse", release_of(team, setting, baseline, MAX_DROP))


def cost(folder, *words):
    """The CPU seconds and peak megabytes of a command."""
    command = [sys.executable, "-m", "workbench", *words, "--project", f"{folder}/project"]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert os.waitstatus_to_exitcode(status) == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def scale():
    taken = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            with ProcessPoolExecutor(1) as pool:  # a command starts out with its parent's peak memory
                pool.submit(build, folder, size).result()
            words = ("difference", JUDGE, "--batch", "worse", "--baseline", "baseline")
            seconds, megabytes = min(cost(folder, *words) for _ in range(3))
        print(f"Two batches of {size:,}: {seconds:.1f} s of CPU, {megabytes:.0f} MB", flush=True)
        taken.append(seconds)
    print(f"The larger takes {taken[1] / taken[0]:.1f}x the time.")
    return taken[1] <= MOST_SLOWDOWN * taken[0] and megabytes < MOST_MEGABYTES


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 200
    print("| Setting | Worse passes | Equal is called different | Equal passes |\n|---|---|---|---|")
    names = sys.argv[2:] or [*SETTINGS, "scale"]
    missed = [name for name in names if not (scale() if name == "scale" else gates(name, runs))]
    sys.exit(f"Missed a target: {', '.join(missed)}" if missed else 0)
