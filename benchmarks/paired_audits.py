"""An audit of the difference beside two separate audits and PPI++, over nq301's 66 pairs of systems.

`python -m benchmarks.paired_audits [SEEDS]`. Needs ppi-python. Each system's answers to the questions that
all of them answered are a batch, with GPT-4's verdicts. People's labels are stored beforehand, which changes
no draw. The truth is the difference by all of those labels.
"""

import shutil
import sys
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.real_audits import read_nq301
from tests.support.projects import add_labels, add_traces, add_verdicts
from workbench import Project
from workbench.core.traces import Trace

MODE, JUDGE = "wrong", "gpt4"
PAIRED_LABELS, SEPARATE_LABELS = (40, 80, 120, 160), (160, 320)  # in all
MOST_SHARE_OF_LABELS, LEAST_COVERAGE = 0.5, 0.92


def on_shared_questions(systems):
    shared = set.intersection(*({row["question_id"] for row in rows} for rows in systems.values()))
    by_question = {name: {row["question_id"]: row for row in rows} for name, rows in systems.items()}
    return {name: [rows[question] for question in sorted(shared)] for name, rows in by_question.items()}


def labelled_project(folder, systems):
    project = Project(folder)
    for name, rows in systems.items():
        add_traces(project, name, [Trace(row["id"], row["question"], row["answer"]) for row in rows])
    project.add_mode(MODE, "The answer is wrong.")
    answers = {row["id"]: row for rows in systems.values() for row in rows}
    add_verdicts(project, MODE, JUDGE, {id_: row["judge"] for id_, row in answers.items() if row["judge"]})
    add_labels(project, MODE, {id_: row["human"] for id_, row in answers.items()})
    project.engine.dispose()
    return folder


def gains(systems, baseline, batch, by):
    """By question: 1 if only the batch's answer passes, -1 if only the baseline's. No verdict is a half."""
    passes = {"pass": 1, "fail": 0, None: 0.5}
    after, before = ([passes[row[by]] for row in systems[name]] for name in (batch, baseline))
    return np.subtract(after, before, dtype=float)


def score(systems, pair, low, high):
    return high - low, low <= gains(systems, *pair, "human").mean() <= high


def paired(project, systems, labels, seed):
    for baseline, batch in combinations(systems, 2):
        result = project.audit(JUDGE, batch, baseline=baseline, labels=labels, seed=seed).result
        assert result.audited and result.change.n <= labels
        yield score(systems, (baseline, batch), result.change.low, result.change.high)


def separate(project, systems, labels, seed):
    """Each system has a seed of its own, so that the two samples are independent."""
    audits = {
        name: project.audit(JUDGE, name, labels=labels // 2, seed=100 * seed + at).result.audit
        for at, name in enumerate(systems)
    }
    for baseline, batch in combinations(systems, 2):
        yield score(
            systems, (baseline, batch), *audits[batch].draws(0).minus(audits[baseline].draws(1)).ends()
        )


def measured(template, method, systems, labels, seeds):
    """The mean width, and the coverage."""
    scores = []
    for seed in range(seeds):
        with tempfile.TemporaryDirectory() as folder:
            project = Project(shutil.copytree(template, Path(folder, "project")))
            scores += method(project, systems, labels, seed)
            project.engine.dispose()
    return np.mean(scores, axis=0)


def ppi(systems, labels, repeats):
    """PPI++ on each question's difference, with both answers of random questions labelled."""
    from ppi_py import ppi_mean_ci

    rng, scores = np.random.default_rng(0), []
    for pair in combinations(systems, 2):
        human, judge = (gains(systems, *pair, by) for by in ("human", "judge"))
        for _ in range(repeats):
            drawn, rest = np.split(rng.permutation(len(human)), [labels // 2])
            low, high = ppi_mean_ci(human[drawn], judge[drawn], judge[rest], alpha=0.05)
            scores.append(score(systems, pair, low.item(), high.item()))
    return np.mean(scores, axis=0)


def main(seeds):
    systems = on_shared_questions(read_nq301()[1])
    print(f"{len(systems)} systems, {len(next(iter(systems.values())))} questions. Mean width and coverage:")
    with tempfile.TemporaryDirectory() as folder:
        template = labelled_project(Path(folder, "template"), systems)
        ours = {labels: measured(template, paired, systems, labels, seeds) for labels in PAIRED_LABELS}
        apart = {labels: measured(template, separate, systems, labels, seeds) for labels in SEPARATE_LABELS}
    for labels, (width, held) in ours.items():
        ppi_width, ppi_held = ppi(systems, labels, 20)
        print(f"{labels} labels: paired {width:.3f}, {held:.1%}; PPI++ {ppi_width:.3f}, {ppi_held:.1%}")
    widths, met = [width for width, _ in ours.values()], True
    for labels, (width, held) in apart.items():
        needed = np.exp(np.interp(-np.log(width), -np.log(widths), np.log(PAIRED_LABELS), right=np.inf))
        print(
            f"{labels} labels: two audits {width:.3f}, {held:.1%}. The paired audit is as narrow with "
            f"{needed:.0f}, or {needed / labels:.2f} of them (target at most {MOST_SHARE_OF_LABELS})"
        )
        met &= needed / labels <= MOST_SHARE_OF_LABELS
    return met and all(held >= LEAST_COVERAGE for _, held in ours.values())


if __name__ == "__main__":
    sys.exit(0 if main(int(sys.argv[1]) if sys.argv[1:] else 4) else "Missed a target.")
