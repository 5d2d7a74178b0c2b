"""How often a note's first suggested group is right, and whether the groups' shares hold their truth.

The notes and their categories are AgentRx's, written by people. The shares are simulated.
"""

import json
import random
import sys
from collections import Counter
from itertools import product
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from tests.support.projects import add_traces, made_up
from workbench import Project
from workbench.calibration.note_shares import Advice, DrawnTrace, discovery, group_shares

AGENTRX = Path(__file__).parents[2] / "shared/data/agentrx/notes.jsonl"
GROUPED, LEAST_GAIN, LEAST_COVERAGE = 100, 0.15, 0.92


def in_random_order(rows, seed, *, whole_runs):
    """Return 100 notes to group, and the rest. With `whole_runs`, no run has notes on both sides."""
    rng, runs = random.Random(seed), sorted({row["group"] for row in rows})
    if not whole_runs:
        ordered = rng.sample(rows, len(rows))
        return ordered[:GROUPED], ordered[GROUPED:]
    ordered = [row for run in rng.sample(runs, len(runs)) for row in rows if row["group"] == run]
    seen = {row["group"] for row in ordered[:GROUPED]}
    return ordered[:GROUPED], [row for row in ordered if row["group"] not in seen]


def first_suggestions(path, seed, *, whole_runs=False):
    """Return how often the first suggestion is right on the other notes, and how often the commonest is."""
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    grouped, rest = in_random_order(rows, seed, whole_runs=whole_runs)
    with TemporaryDirectory() as folder:
        project = Project(folder)
        add_traces(project, "runs", made_up({row["group"] for row in rows}))
        for row in grouped:
            project.group_notes(row["category"], [project.add_note(row["group"], row["note"]).id])
        suggested = [project.suggest_groups(project.add_note(row["group"], row["note"]).id) for row in rest]
        project.engine.dispose()
    [(commonest, _)] = Counter(row["category"] for row in grouped).most_common(1)
    right = mean(names[0] == row["category"] for names, row in zip(suggested, rest, strict=True))
    return right, mean(row["category"] == commonest for row in rest)


def drawn_traces(rng, share, n, cluster_size, hidden):
    """A cluster's traces are alike 7 times in 10. Of the hits, `hidden` are skipped or ungrouped."""
    traces = []
    for cluster in range(n // cluster_size):
        usual = rng.random() < share
        for _ in range(cluster_size):
            is_in = usual if rng.random() < 0.7 else rng.random() < share
            if is_in and rng.random() < hidden:
                was_read = rng.random() < 0.5
                traces.append(DrawnTrace(cluster, frozenset(), has_ungrouped=was_read, was_read=was_read))
            else:
                groups = frozenset(["group"] if is_in else [])
                traces.append(DrawnTrace(cluster, groups, has_ungrouped=False, was_read=True))
    return traces


def coverage(share, n, cluster_size, hidden, runs):
    rng = random.Random(f"{share} {n} {cluster_size} {hidden}")
    samples = (drawn_traces(rng, share, n, cluster_size, hidden) for _ in range(runs))
    estimates = (group_shares(sample, ["group"])["group"] for sample in samples)
    return mean(estimate.low <= share <= estimate.high for estimate in estimates)


def read_until_told_to_stop(seed, problems):
    """Return the traces read, and the share of traces whose problem is still unseen.

    Two traces in five fail, and the problems are common by Zipf's law.
    """
    rng, read = random.Random(seed), []
    weights = {f"problem {rank}": 1 / rank for rank in range(1, problems + 1)}
    while discovery(read).advice is not Advice.ENOUGH:
        groups = rng.choices(list(weights), list(weights.values())) if rng.random() < 0.4 else []
        read.append(DrawnTrace(len(read), frozenset(groups), has_ungrouped=False, was_read=True))
    seen = dict(discovery(read).first_seen)
    unseen = sum(weight for problem, weight in weights.items() if problem not in seen)
    return len(read), 0.4 * unseen / sum(weights.values())


if __name__ == "__main__":
    gains = []
    for whole_runs, name in ((False, "Notes in random order"), (True, "Whole runs held out")):
        results = [first_suggestions(AGENTRX, seed, whole_runs=whole_runs) for seed in range(30)]
        right, commonest = map(mean, zip(*results, strict=True))
        gains.append(right - commonest)
        least = min(suggested - usual for suggested, usual in results)
        print(f"{name}: {right:.1%} against {commonest:.1%}; the least gain in 30 orders is {least:.1%}")
    settings = product((0.03, 0.1, 0.3), (40, 100, 400), (1, 5), (0, 0.3))
    covered = {setting: coverage(*setting, runs=2000) for setting in settings}
    worst = min(covered, key=covered.get)
    print(f"Coverage: mean {mean(covered.values()):.1%}, worst {covered[worst]:.1%} at {worst}")
    for problems in (5, 15, 50):
        read, unseen = zip(*(read_until_told_to_stop(seed, problems) for seed in range(200)), strict=True)
        print(
            f"{problems} problems: stops at {mean(read):.0f} traces; unseen in {mean(unseen):.1%} of traces"
        )
    sys.exit(min(gains) < LEAST_GAIN or covered[worst] < LEAST_COVERAGE)
