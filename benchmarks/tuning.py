"""Tunes flan-t5-base from its default on nq301, split by question, and validates the result on test.

Needs the `local` extra, and about 25 minutes of a CPU. Name a folder to keep the projects, and to resume.
The projects share their replies, which saves time and changes no count: `calls` includes stored replies.
"""

import sys
import tempfile
from pathlib import Path

from sqlalchemy import select

from workbench import Project, Undefined
from workbench.store.db.database import Store
from workbench.store.db.sql import replace_rows
from workbench.store.runs.replies import replies

DATA = Path(__file__).parents[2] / "shared/data/nq301/traces.jsonl"
MODE, JUDGE = "wrong answer", "flan"
RUNS = [
    ("The answer is not correct.", 0),
    ("The answer is not correct.", 1),
    ("The answer is not correct.", 2),
    ("The assistant gives a wrong answer to the question.", 0),
]


def prepared(folder, definition, seed):
    project = Project(folder)
    project.add_mode(MODE, definition)
    project.import_file(DATA, mode=MODE, reference="gold_answers", group="question_id", label="human")
    project.split(MODE, seed=seed)
    project.add_judge(JUDGE, MODE, "hf:google/flan-t5-base")
    return project


def copy_replies(source, target):
    with Store(source).read() as db:
        rows = [tuple(row) for row in db.execute(select(replies))]
    with Store(target).write() as db:
        replace_rows(db, replies, rows)


def rates_sum(counts):
    return counts.tpr.value + counts.tnr.value


def main(root):
    for number, (definition, seed) in enumerate(RUNS):
        folder = Path(root, f"project {number}")
        project = Project(folder) if folder.exists() else prepared(folder, definition, seed)
        for other in set(Path(root).iterdir()) - {folder}:
            copy_replies(other, folder)
        project.restore_judge(JUDGE, 1)
        tuned = project.tune_judge(JUDGE)
        print(f"{definition!r}, seed {seed}: {tuned.stopped or f'version {tuned.version}'}")
        if tuned.check:
            gain = tuned.check.gain
            print(f"  {tuned.check.candidate} gains {gain.value:.2f} ({gain.low:.2f} to {gain.high:.2f})")
        share = tuned.calls / tuned.exhaustive_calls
        print(f"  {tuned.calls:,} of {tuned.exhaustive_calls:,} calls: {share:.0%}")
        earlier = project.validation_of(JUDGE)
        validated = project.validate(JUDGE) if isinstance(earlier, Undefined) else earlier
        print(f"  TPR + TNR on test: {rates_sum(validated.validation.test):.3f}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else scratch)
