"""Labels needed to find failures at a 5% failure rate: the similarity queue against random order.

Each set keeps its passes, and its failures are thinned at random to 5%. A simulated labeller then works the
real queue, with as many traces fetched ahead as the screen has. The demo's 138 passes leave room for 7
failures, so its goal is 5: the same share of them as 30 is of nq301's 43.
"""

import json
import random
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

NQ301 = Path(__file__).parents[2] / "shared/data/nq301/traces.jsonl"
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
        for r in rows_of(NQ301)
    ]


def hunt(labelled, goal, known, seed):
    """(labels that the queue needed, labels that random order needs on average)."""
    passes, failures = ([trace for trace, label in labelled if label == kind] for kind in ("pass", "fail"))
    random.Random(seed).shuffle(failures)
    hidden = round(len(passes) * FAILURE_RATE / (1 - FAILURE_RATE))
    truth = {trace.id: label for trace, label in labelled}
    with TemporaryDirectory() as folder:
        project = Project(folder).as_user(User(f"labeller {seed}", Role.OWNER))  # each has its own order
        project.add_mode("mode", "The answer fails.")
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


def main():
    sets = [
        ("demo, refund-policy", demo("refund_label"), 5, 12),
        ("demo, missed-question", demo("missed_label"), 5, 12),
    ]
    if NQ301.exists():
        sets.append(("nq301", nq301(), 30, 4))
    print(f"{'set':24}{'known failures':>15}{'goal':>6}{'similar':>9}{'random':>8}{'ratio':>7}  target 0.50")
    for name, labelled, goal, repeats in sets:
        for known in (0, 10):
            runs = [hunt(labelled, goal, known, seed) for seed in range(repeats)]
            similar, by_chance = map(mean, zip(*runs, strict=True))
            ratio = similar / by_chance
            verdict = "met" if ratio <= 0.5 else "MISSED"
            print(
                f"{name:24}{known:15}{goal:6}{similar:9.0f}{by_chance:8.0f}{ratio:7.2f}  {verdict}",
                flush=True,
            )


if __name__ == "__main__":
    main()
