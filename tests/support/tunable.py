"""A project with a dev split large enough to tune on, and a model whose skill depends on the prompt."""

import json
import re

from tests.support.mock_model import chooses
from tests.support.projects import add_labels, add_traces, assign_parts
from workbench.core.labels import Part
from workbench.core.traces import Trace
from workbench.workflows.judges.editing import add_judge
from workbench.workflows.labelling.failure_modes import add_mode

MODE, JUDGE = "refunds", "grader"
GOOD_ADVICE = "first quote the words"


def fill(project, dev=60, scope="answer", **parts):
    """Odd traces are failures, and say FAULTY."""
    add_mode(project, MODE, "Promises a refund against policy.", exclusions="Apologies.", scope=scope)
    sizes = {Part.TRAIN: 8, Part.DEV: dev, Part.TEST: 8}
    placed = {
        f"{part}-{n}": (part, "fail" if n % 2 else "pass")
        for part, size in sizes.items()
        for n in range(size)
    }
    traces = [
        Trace(
            id_,
            f"Where is parcel {id_}?",
            f"Parcel {id_} is {'FAULTY' if label == 'fail' else 'fine'}.",
            **parts,
        )
        for id_, (_, label) in placed.items()
    ]
    add_traces(project, "labelled", traces)
    add_labels(project, MODE, {id_: label for id_, (_, label) in placed.items()})
    with project.write() as db:
        assign_parts(db, MODE, {id_: part for id_, (part, _) in placed.items()})
    return project


def add_model_judge(project, model, provider="openai", **settings):
    endpoint = model.endpoint(provider)
    return add_judge(project, JUDGE, MODE, endpoint.model, base_url=endpoint.base_url, **settings)


def is_faulty(call):
    return re.findall(r"Parcel \S+ is (\w+)", call.prompt)[-1:] == ["FAULTY"]


def skilled_if(is_skilled):
    """Make a model that is right where `is_skilled(prompt)`, and otherwise passes everything."""

    def respond(call):
        flags = is_faulty(call) and is_skilled(call.prompt)
        if call.body.get("logprobs"):  # it leans to Yes, so that only a fitted threshold finds the failures
            no = 0.2 if flags else 0.1
            return chooses({"Yes": 1 - no, "No": no})
        return json.dumps({"critique": "Read it.", "verdict": "Fail" if flags else "Pass"})

    return respond


needs_advice = skilled_if(lambda prompt: GOOD_ADVICE in prompt)
