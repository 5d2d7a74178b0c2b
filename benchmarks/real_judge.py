"""Tunes flan-t5-base on the dev split of nq301, validates it once, and sets it beside GPT-4's verdicts.

Needs the `local` extra and takes a few minutes on a CPU. Name a folder to keep the project, and to resume.
"""

import sys
import tempfile
from pathlib import Path

from workbench import Undefined
from workbench.core.plain import with_interval
from workbench.store.db.database import Store
from workbench.workflows.data.importing import import_file
from workbench.workflows.judges.dev_figures import dev_results
from workbench.workflows.judges.editing import add_judge
from workbench.workflows.judges.thresholds import fit_threshold
from workbench.workflows.judges.validation import validate, validation_of
from workbench.workflows.judges.version_comparison import compare_versions
from workbench.workflows.labelling.failure_modes import add_mode
from workbench.workflows.labelling.splitting import split
from workbench.workflows.runs.running import run_judge

DATA = Path(__file__).parents[2] / "shared/data/nq301/traces.jsonl"
MODE, JUDGE, RECORDED = "wrong answer", "flan-t5-base", "GPT-4"
TEMPLATES = {
    "question and answer": (
        "Question: {{ question }}\nAnswer: {{ answer }}\nIs the answer correct? Yes or No."
    ),
    "with the references": (
        "Question: {{ question }}\nCorrect answer: {{ references|join(' / ') }}\nCandidate: {{ answer }}\n"
        "Is the candidate correct? Yes or No."
    ),
}


def prepare(project):
    add_mode(project, MODE, "The answer to the factual question is not correct.")
    columns = {"reference": "gold_answers", "group": "question_id", "label": "human"}
    import_file(project, DATA, mode=MODE, judge=RECORDED, verdict="gpt4", **columns)
    split(project, MODE, seed=0)


def add_version(project, template):
    settings = {"pass_label": "Yes", "fail_label": "No", "threshold": 0.5, "examples": 0}
    return add_judge(project, JUDGE, MODE, "hf:google/flan-t5-base", template=template, **settings)


def show(title, counts):
    rates = f"TPR {with_interval(counts.tpr)}   TNR {with_interval(counts.tnr)}"
    print(f"{title:<48}{rates}   of {counts.failures} + {counts.passes}, {counts.no_verdict} with no verdict")


def tune(project):
    areas = {}
    for title, template in TEMPLATES.items():
        number = add_version(project, template).number
        run_judge(project, JUDGE, "dev")
        areas[template] = fit_threshold(project, JUDGE, save=False).auc
        show(f"dev, v{number}, {title}, AUC {areas[template]:.3f}", dev_results(project, JUDGE).counts)
    best = add_version(project, max(areas, key=areas.get))
    fit = fit_threshold(project, JUDGE)
    show(
        f"dev, v{fit.result.version.number}, v{best.number} at threshold {fit.best.threshold}",
        fit.result.counts,
    )
    change = compare_versions(project, JUDGE, old=1).overall
    print(f"Against v1 that fixed {change.fixed} and broke {change.broke}: p = {change.p_value:.2g}")


def main(folder):
    project = Store(folder)
    if not project.exists:
        prepare(project)
    tune(project)
    for judge in (JUDGE, RECORDED):
        earlier = validation_of(project, judge)
        result = validate(project, judge) if isinstance(earlier, Undefined) else earlier
        show(f"test, {judge}", result.validation.test)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else Path(scratch, "project"))
