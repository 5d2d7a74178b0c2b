"""Labels needed to find failures at a 5% failure rate: the similarity queue against random order.

Each set keeps its passes, and its failures are thinned at random to 5%. A simulated labeller then works the
real queue, with as many traces fetched ahead as the screen has. The demo's 138 passes leave room for 7
failures, so its goal is 5. Each goal is about the same share of the failures as 30 is of nq301's 43.

`python -m benchmarks.rare_failures [WORD ...]` runs the sets whose names have one of the words.
"""

import csv
import json
import random
import sys
from collections import deque
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from tests.support.projects import add_labels, add_traces
from workbench import Project, Trace
from workbench.core.labels import Queue
from workbench.core.paths import BUNDLED
from workbench.core.users import Role, User
from workbench.formats.traces.reading import read_traces
from workbench.workflows.labelling.label_session import LabelSession, Source
from workbench.workflows.labelling.leases import ClientState

SHARED = Path(__file__).parents[2] / "shared/data"
FAILURE_RATE = 0.05
AHEAD, REFILL_AT = 8, 5


def rows_of(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def demo(column):
    path = BUNDLED / "data/labelled.jsonl"
    return [(trace, row[column]) for trace, row in zip(read_traces(path), rows_of(path), strict=True)]


def nq301():
    return [
        (Trace(r["id"], r["question"], r["answer"], tuple(r["gold_answers"])), r["human"])
        for r in rows_of(SHARED / "nq301/traces.jsonl")
    ]


def mtrag(criterion):
    with (SHARED / "mtrag/labels.csv").open(encoding="utf-8") as file:
        label_of = {f"{row['task_id']}/{row['model_id']}": row[criterion] for row in csv.DictReader(file)}
    traces = read_traces(SHARED / "mtrag/reference_subset_with_human_evaluations.json")
    return [(trace, label_of[trace.id]) for trace in traces]


def agentrx():
    path = SHARED / "agentrx/tau_dataset_full.json"
    rewards = [run["reward"] for run in json.loads(path.read_text(encoding="utf-8"))]
    return list(zip(read_traces(path), ["pass" if reward else "fail" for reward in rewards], strict=True))


def hunt(labelled, scope, goal, known, seed):
    """(labels that the queue needed, labels that random order needs on average)."""
    passes, failures = ([trace for trace, label in labelled if label == kind] for kind in ("pass", "fail"))
    random.Random(seed).shuffle(failures)
    hidden = round(len(passes) * FAILURE_RATE / (1 - FAILURE_RATE))
    truth = {trace.id: label for trace, label in labelled}
    with TemporaryDirectory() as folder:
        project = Project(folder).as_user(User(f"labeller {seed}", Role.OWNER))  # each has its own order
        project.add_mode("mode", "The answer fails.", scope=scope)
        add_traces(project, "all", passes + failures[: hidden + known])
        add_labels(project, "mode", {trace.id: "fail" for trace in failures[hidden : hidden + known]})
        session = LabelSession(project, "mode", Source.SIMILAR, None, "", None)
        buffered, spent, found = deque(), 0, 0
        while found < goal:
            if len(buffered) <= REFILL_AT:
                buffered += [
                    offer.trace.id
                    for offer in session.next_items(ClientState("tab", AHEAD - len(buffered), buffered))
                ]
            id_ = buffered.popleft()
            add_labels(project, "mode", {id_: truth[id_]}, project.user.name, Queue.SIMILAR)
            spent, found = spent + 1, found + (truth[id_] == "fail")
    return spent, goal * (len(passes) + hidden + 1) / (hidden + 1)


def main(words=()):
    sets = [
        ("demo, refund-policy", demo("refund_label"), "answer", 5, 12),
        ("demo, missed-question", demo("missed_label"), "answer", 5, 12),
    ]
    if SHARED.exists():
        sets += [
            ("nq301", nq301(), "answer", 30, 4),
            ("mtrag, faithfulness", mtrag("faithfulness"), "answer", 12, 12),
            ("mtrag, completeness", mtrag("completeness"), "answer", 14, 12),
            ("agentrx", agentrx(), "conversation", 3, 12),
        ]
    print(f"{'set':24}{'known failures':>15}{'goal':>6}{'similar':>9}{'random':>8}{'ratio':>7}  target 0.50")
    for name, labelled, scope, goal, repeats in sets:
        if words and not any(word in name for word in words):
            continue
        for known in (0, 10):
            runs = [hunt(labelled, scope, goal, known, seed) for seed in range(repeats)]
            similar, by_chance = map(mean, zip(*runs, strict=True))
            ratio = similar / by_chance
            verdict = "met" if ratio <= 0.5 else "MISSED"
            print(
                f"{name:24}{known:15}{goal:6}{similar:9.0f}{by_chance:8.0f}{ratio:7.2f}  {verdict}",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:])
