"""Has SmolLM2-1.7B-Instruct write rules for a flan-t5-base judge, on the first 150 questions of nq301.

Needs the `local` and `tune` extras, 8 GB of memory, and about 7 minutes of a CPU. Name a folder to keep the
project, and to resume.
"""

import sys
import tempfile
from pathlib import Path

import pandas

from workbench import Project, Undefined
from workbench.reports.text import sections_text
from workbench.reports.tuning import plan_sentence, tuning_sections

DATA = Path(__file__).parents[2] / "shared/data/nq301/traces.jsonl"
MODE, JUDGE = "wrong answer", "flan"
OPTIONS = {"writer": "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct", "max_calls": 1000}


def prepare(project):
    rows = pandas.read_json(DATA, lines=True)
    rows = rows[rows.question_id.isin(rows.question_id.unique()[:150])]
    project.add_mode(MODE, "The answer is not correct.")
    project.import_file(rows, mode=MODE, reference="gold_answers", group="question_id", label="human")
    project.split(MODE, seed=0)
    project.add_judge(JUDGE, MODE, "hf:google/flan-t5-base")


def main(folder):
    project = Project(folder)
    if not Path(folder).exists():
        prepare(project)
    project.restore_judge(JUDGE, 1)
    print(plan_sentence(project.quote_tuning(JUDGE, **OPTIONS)), flush=True)
    print(sections_text(tuning_sections(project.tune_judge(JUDGE, **OPTIONS))), flush=True)
    earlier = project.validation_of(JUDGE)
    test = (project.validate(JUDGE) if isinstance(earlier, Undefined) else earlier).validation.test
    print(f"TPR + TNR on {test.size} test traces: {test.tpr.value + test.tnr.value:.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else Path(scratch, "project"))
