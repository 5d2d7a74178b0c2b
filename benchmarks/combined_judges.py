"""Panels and cascades against single judges: TPR + TNR on the test split, with default options.

The real data are nq301, split by question. The simulation has many weak judges whose errors are correlated.
"""

import csv
import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd

from workbench import Project

DATA = Path(__file__).parents[2] / "shared/data/nq301"
MODE = "wrong answer"
RECORDED = {"GPT-4": "gpt4", "davinci": "davinci003", "BEM": "bem"}
CHEAP = {
    "BEM's probability + overlap": ["BEM probability", "overlap"],
    "BEM's verdict + overlap": ["BEM", "overlap"],
    "BEM's probability": ["BEM probability"],
    "BEM's verdict": ["BEM"],
    "overlap": ["overlap"],
}


def total(counts):
    return counts.failures_caught / counts.failures + counts.passes_confirmed / counts.passes


def on_test(project, judge):
    return total(project.validate(judge).validation.test)


def best_on_dev(project, judges):
    return max(judges, key=lambda judge: total(project.dev_results(judge).counts))


def nq301():
    """The traces, with BEM's probability that the answer matches its likeliest reference."""
    with (DATA / "upstream/NQ301_BEM.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    probability = {
        (row["Question"], row["Model answer"]): max(
            yes for _, yes in json.loads(row["BEM probs per gold answer"])
        )
        for row in rows
    }
    traces = [json.loads(line) for line in (DATA / "traces.jsonl").read_text().splitlines()]
    return [trace | {"bem_p": probability.get((trace["question"], trace["answer"]))} for trace in traces]


def real(folder, traces, seed):
    file = folder / "nq301.jsonl"
    file.write_text("\n".join(map(json.dumps, traces)))
    project = Project(folder / "project")
    project.add_mode(MODE, "The answer to the factual question is not correct.")
    columns = {"batch": "nq301", "mode": MODE, "reference": "gold_answers", "group": "question_id"}
    for judge, column in RECORDED.items():
        project.import_file(file, label="human", judge=judge, verdict=column, **columns)
    project.import_scores("BEM probability", "nq301", file, id="id", value="bem_p", scale="0-1")
    project.add_scorer("overlap", "overlap")
    for scorer in ("BEM probability", "overlap"):
        project.threshold_scorer(scorer, MODE, 0.5)
    project.split(MODE, seed=seed)

    project.add_judge("panel", MODE, panel=list(RECORDED))
    panel, single = on_test(project, "panel"), on_test(project, best_on_dev(project, RECORDED))
    yield "Panel of three, against the best one on dev", panel, single, None
    dear = on_test(project, "GPT-4")
    for title, members in CHEAP.items():
        cheap = members[0] if len(members) == 1 else project.add_judge(title, MODE, panel=members).judge
        cascade = project.add_judge(f"{title}, then GPT-4", MODE, cascade=[cheap, "GPT-4"]).judge
        result = project.validate(cascade).validation
        yield (
            f"Cascade from {title}, against GPT-4",
            total(result.test),
            dear,
            result.asked_dear / result.size,
        )


def simulated(folder, seed, size=2000):
    """Twenty judges share most of their errors, like one model with many prompts. Ten err on their own."""
    rng = np.random.default_rng(seed)
    fails, shared = rng.random(size) < 0.3, rng.normal(size=size)
    noises = [0.9 * shared + 0.44 * rng.normal(size=size) for _ in range(20)]
    noises += [rng.normal(size=size) for _ in range(10)]
    votes = {
        f"judge {number}": rng.uniform(0.1, 0.4) * np.where(fails, 1, -1) + noise > rng.normal(0, 0.3)
        for number, noise in enumerate(noises)
    }
    weak = list(votes)
    votes["majority"] = np.mean(list(votes.values()), axis=0) > 0.5
    table = pd.DataFrame(
        {name: np.where(said, "fail", "pass") for name, said in (votes | {"human": fails}).items()}
    )
    table = table.assign(id=table.index, question=table.index.map("Question {}?".format), answer="An answer.")
    table.to_csv(folder / "simulated.csv", index=False)
    project = Project(folder / "simulated")
    project.add_mode(MODE, "The answer is wrong.")
    for judge in votes:
        project.import_file(folder / "simulated.csv", mode=MODE, label="human", judge=judge, verdict=judge)
    project.split(MODE, seed=seed)
    panel = on_test(project, project.add_judge("panel", MODE, panel=weak).judge)
    yield (
        "Simulated panel, against the best one on dev",
        panel,
        on_test(project, best_on_dev(project, weak)),
        None,
    )
    yield "Simulated panel, against a majority", panel, on_test(project, "majority"), None


def main(seeds):
    traces, results = nq301(), defaultdict(list)
    for seed in range(seeds):
        with tempfile.TemporaryDirectory() as folder:
            for title, *figures in [*real(Path(folder), traces, seed), *simulated(Path(folder), seed)]:
                results[title].append(figures)
        print(f"Seed {seed} is done.", file=sys.stderr, flush=True)
    for title, rows in results.items():
        ours, theirs, shares = zip(*rows, strict=True)
        gaps = np.subtract(ours, theirs)
        line = (
            f"{title}: {fmean(ours):.3f} and {fmean(theirs):.3f}, gaps {gaps.min():+.3f} to {gaps.max():+.3f}"
        )
        if shares[0] is None:
            print(f"{line}; no worse in {sum(gaps >= 0)} of {seeds}")
        else:
            met = sum((gaps >= -0.02) & (np.array(shares) <= 1 / 3))
            asked = f"asked {fmean(shares):.0%} ({min(shares):.0%} to {max(shares):.0%})"
            print(f"{line}; {asked}; within 0.02 on a third in {met} of {seeds}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
