"""What a simulated team can do, and how its result is held against the truth."""

import json
import random
from dataclasses import dataclass, replace
from itertools import count

from benchmarks.teams.product import judge, new_id, pass_rate
from workbench import Estimate, Project, Undefined

MODE, JUDGE, POOL = "wrong", "judge", "pool"
JUST_ABOVE = 1e-6


@dataclass(frozen=True)
class Result:
    figure: Estimate | Undefined
    truth: float
    gate_passed: bool  # a gate that the truth fails
    refuted: bool = False

    @property
    def has_figure(self):
        return isinstance(self.figure, Estimate)

    @property
    def misses(self):
        return self.has_figure and not self.figure.low <= self.truth <= self.figure.high


def true_label(answer):
    return answer.label


class Team:
    def __init__(self, folder, seed):
        self.rng, self.folder = random.Random(seed), folder
        self.answers, self.batches, self._files = {}, {}, count()
        self.project = Project(folder / "project")
        self.project.add_mode(MODE, "The answer is wrong.")
        self.project.add_judge(JUDGE, MODE, judge)

    def produce(self, product, n):
        return [product.answer(self.rng) for _ in range(n)]

    def with_repeats(self, answers, n):
        """A log of n rows in which the first answers are the most popular, by Zipf's law."""
        weights = [1 / rank for rank in range(1, len(answers) + 1)]
        return [replace(each, id=new_id(self.rng)) for each in self.rng.choices(answers, weights, k=n)]

    def add_batch(self, name, answers, *, with_ids=True, run=True):
        self.answers |= {answer.id: answer for answer in answers}
        self.batches.setdefault(name, []).extend(answers)
        rows = [answer.row() for answer in answers]
        if not with_ids:
            rows = [{key: value for key, value in row.items() if key != "id"} for row in rows]
        self.project.import_file(self.file_of(rows, name))
        if run:
            self.project.run_judge(JUDGE, name)

    def import_labelled(self, answers, labeller="expert", label=true_label, mode=MODE, **options):
        self.answers |= {answer.id: answer for answer in answers}
        rows = [answer.row() | {"label": label(answer)} for answer in answers]
        file = self.file_of(rows, "labelled")
        self.project.import_file(file, mode=mode, label="label", labeller=labeller, **options)

    def label(self, ids, label=true_label, labeller=None, mode=MODE, **options):
        if rows := [{"id": id_, "label": label(self.answers[id_])} for id_ in ids]:
            labeller = labeller or self.project.user.name
            file = self.file_of(rows, "labels")
            self.project.import_file(file, mode=mode, label="label", labeller=labeller, **options)

    def label_a_sheet(self, size, label):
        """Export a sheet, fill it in and import it."""
        path = self.folder / f"sheet {next(self._files)}.jsonl"
        self.project.export("sheet", path, mode=MODE, size=size)
        rows = [json.loads(line) for line in path.read_text().splitlines()]
        filled = [row | {"label": label(self.answers[row["id"]])} for row in rows]
        self.project.import_file(self.file_of(filled, "sheet"), mode=MODE, labeller="expert")

    def import_verdicts(self, judge, verdict_of):
        rows = [{"id": id_, "verdict": verdict} for id_, verdict in verdict_of.items()]
        self.project.import_file(self.file_of(rows, "verdicts"), mode=MODE, judge=judge, verdict="verdict")

    def work(self, queue, n, label=true_label, mode=MODE, **options):
        """Label the head of one of the product's queues, and return its ids."""
        ids = [offer.trace.id for offer in self.project.next_to_label(mode, queue, count=n, **options)]
        self.label(ids, label, mode=mode, relabel=queue == "relabel")
        return ids

    def validate(self):
        self.project.split(MODE)
        return self.project.validate(JUDGE)

    def calibrate(self, product, failures=150, passes=200):
        self.import_labelled(
            self.produce(product.but(failing=1), failures) + self.produce(product.but(failing=0), passes)
        )
        return self.validate()

    def audit(self, batch, labels, label=true_label):
        self.label(self.project.audit(JUDGE, batch, labels=labels).unlabelled_ids, label)

    def result(self, batch):
        """The gate's limit is just above the truth, where a false pass is likeliest."""
        truth = pass_rate(self.batches[batch])
        gate = self.project.gate(JUDGE, batch=batch, min_pass_rate=min(truth + JUST_ABOVE, 1))
        return Result(self.project.estimate(JUDGE, batch).pass_rate, truth, gate.passed)

    def result_on(self, answers, **options):
        self.add_batch("production", answers, **options)
        return self.result("production")

    def change(self, batch, baseline):
        truth = pass_rate(self.batches[batch]) - pass_rate(self.batches[baseline])
        return self.project.compare_batches(JUDGE, batch, baseline), truth

    def file_of(self, rows, name):
        """Each in a folder of its own, since a batch takes its file's name."""
        path = self.folder / str(next(self._files)) / f"{name}.jsonl"
        path.parent.mkdir()
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path
