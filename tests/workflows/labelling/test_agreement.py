import csv
import json
import random
from collections import Counter, defaultdict
from itertools import combinations

import pytest

from tests.support.projects import add_labels, add_traces, add_verdicts, made_up
from workbench.calibration.agreement import PairCounts
from workbench.calibration.panel import Conflicts
from workbench.core.estimate import Undefined
from workbench.core.labels import Choice, Label, Queue, standing
from workbench.store.labelling import labels
from workbench.workflows.judges.validation import openings_of_test, validate
from workbench.workflows.labelling.agreement import agreement
from workbench.workflows.labelling.failure_modes import add_mode, edit_mode
from workbench.workflows.labelling.splitting import split


def with_votes(project, mode, by_labeller):
    add_mode(project, mode, "It goes wrong.")
    add_traces(project, mode, made_up(sorted({id_ for votes in by_labeller.values() for id_ in votes})))
    for labeller, votes in by_labeller.items():
        add_labels(project, mode, votes, labeller)


def test_conflicts_and_confusion(project):
    ana = {"a": "fail", "b": "fail", "c": "fail", "d": "pass", "e": "pass"}
    with_votes(project, "m", {"Ana": ana, "Bo": dict.fromkeys("abcd", "pass"), "Cy": {"a": "pass"}})
    add_labels(project, "m", {"b": "pass"}, "Ana", Queue.ADJUDICATION)
    result = agreement(project, "m")
    assert (result.labelled, result.shared, result.conflicts) == (5, 4, Conflicts(1, 1, 1, 0, 2))
    assert [(pair.a, pair.b, pair.n) for pair in result.pairs] == [
        ("Ana", "Bo", 4),
        ("Ana", "Cy", 1),
        ("Bo", "Cy", 1),
    ]
    assert result.pairs[0].confusion == PairCounts(both_pass=1, only_a_fails=3, only_b_fails=0, both_fail=0)

    edit_mode(project, "m", definition="Something else.")
    add_labels(project, "m", ana, "Ana")
    result = agreement(project, "m")
    assert result.pairs == []
    assert isinstance(result.alpha, Undefined)


def test_the_votes_counted_are_those_that_stand(project):
    chance = random.Random(0)
    mode = add_mode(project, "m", "It goes wrong.")
    ids = [str(i) for i in range(60)]
    add_traces(project, "all", made_up(ids))
    queues = [Queue.RANDOM, Queue.SECOND_LOOK, Queue.ADJUDICATION]
    log = [
        Label(chance.choice(ids), chance.choice("aBc"), chance.choice(list(Choice)), 1, chance.choice(queues))
        for _ in range(900)
    ]
    with project.write() as db:
        labels.append(db, mode, log)
    expected = defaultdict(Counter)
    for id_ in ids:
        entries = standing(entry for entry in log if entry.trace_id == id_)
        votes = sorted((e.labeller, e.choice is Choice.FAIL) for e in entries if e.queue is not queues[2])
        for (a, a_fails), (b, b_fails) in combinations(votes, 2):
            expected[a, b][a_fails + 2 * b_fails] += 1
    found = {
        (pair.a, pair.b): Counter(dict(enumerate(pair.confusion))) for pair in agreement(project, "m").pairs
    }
    assert len(found) == 3
    assert found == expected


def test_copies_of_a_conversation_do_not_narrow_the_intervals(project):
    for mode, copies in (("once", 1), ("often", 8)):
        add_mode(project, mode, "It goes wrong.")
        numbers = {f"{mode} {n} {copy}": n for n in range(30) for copy in range(copies)}
        add_traces(project, mode, [t._replace(group=str(numbers[t.id])) for t in made_up(numbers)])
        for name, cut in (("Ana", 10), ("Bo", 14)):
            add_labels(
                project, mode, {id_: "fail" if n < cut else "pass" for id_, n in numbers.items()}, name
            )
    once, often = (agreement(project, mode).pairs[0].kappa for mode in ("once", "often"))
    assert (often.n, often.low) == (240, pytest.approx(once.low, abs=0.02))


def test_a_judge_is_scored_on_test_only_by_its_validation(project):
    truth = {str(i): "fail" if i % 2 else "pass" for i in range(80)}
    with_votes(project, "m", {"Ana": truth})
    add_verdicts(project, "m", "oracle", truth)
    split(project, "m")
    (judge,) = agreement(project, "m").judges
    assert (judge.dev.value, judge.dev.n) == (1, 34)
    assert isinstance(judge.test, Undefined)
    assert openings_of_test(project, "m") == []

    validate(project, "oracle")
    assert agreement(project, "m").judges[0].test.n == 34
    edit_mode(project, "m", definition="Something else.")
    assert isinstance(agreement(project, "m").judges[0].test, Undefined)


def test_nq301(sqlite_project, shared):
    folder = shared / "data/nq301"
    rows = [json.loads(line) for line in (folder / "traces.jsonl").read_text().splitlines()]
    names = ("annotator1", "annotator2")
    with_votes(
        sqlite_project, "m", {name: {row["id"]: row[name] for row in rows if row[name]} for name in names}
    )
    expected = json.loads((folder / "expected.json").read_text())["annotator1_vs_2_upstream_rows"]
    result = agreement(sqlite_project, "m")
    (pair,) = result.pairs
    assert pair.n == expected["n"] - 1  # the reference counts a duplicated row twice
    assert result.conflicts.tied == expected["disagree"]

    (twice,) = [row for row, n in upstream_rows(folder).items() if n == 2]
    copy = next(row for row in rows if (row["question"], row["answer"]) == twice)
    add_traces(sqlite_project, "m", made_up(["copy"]))
    for name in names:
        add_labels(sqlite_project, "m", {"copy": copy[name]}, name)
    result = agreement(sqlite_project, "m")
    assert round(result.pairs[0].kappa.value, 4) == expected["cohen_kappa"]
    assert round(result.fleiss_kappa.value, 4) == expected["fleiss_kappa"]


def upstream_rows(folder):
    with (folder / "upstream/NQ301_human.tsv").open(newline="") as file:
        return Counter((row["Question"], row["Model answer"]) for row in csv.DictReader(file, delimiter="\t"))


@pytest.mark.parametrize("criterion", ["faithfulness", "completeness", "appropriateness", "naturalness"])
def test_mtrag(sqlite_project, shared, criterion):
    votes = defaultdict(dict)
    with (shared / "data/mtrag/ratings.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            if row["criterion"] == criterion:
                votes[row["annotator"]][row["task_id"] + row["model_id"]] = row["label"]
    with_votes(sqlite_project, criterion, votes)
    expected = json.loads((shared / "data/mtrag/expected.json").read_text())["criteria"][criterion]
    result = agreement(sqlite_project, criterion)
    assert round(result.fleiss_kappa.value, 4) == expected["fleiss_kappa"]
    assert (result.fleiss_labellers, result.fleiss_kappa.n) == (3, expected["n_with_3"])
    assert result.conflicts.tied == expected["majority"]["split"]
