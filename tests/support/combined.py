"""A project with judges to combine. Trace `tN` fails if N is odd, and its answer may give that away."""

from tests.support.mock_model import Says
from tests.support.projects import add_labels, add_traces, add_verdicts, assign_parts
from workbench import Trace
from workbench.core.labels import Part

MODE, DEV, TEST, NEW = "wrong", range(40), range(40, 60), range(100, 120)


def truth(number):
    return ("pass", "fail")[number % 2]


def traces(numbers, model=""):
    """Half of the failures say "blatant"."""
    words = ("Fine", "Blatant", "Fine", "Subtle")
    return [Trace(f"t{n}", f"Question {n}?", f"{words[n % 4]} answer.", model=model) for n in numbers]


def knows_best(call):
    return Says("Verdict: Pass" if "Fine answer" in call.prompt else "Verdict: Fail", input_tokens=180)


def record(project, judge, numbers, wrong_every=None):
    verdicts = {f"t{n}": truth(n + bool(wrong_every and n % wrong_every == 0)) for n in numbers}
    add_verdicts(project, MODE, judge, verdicts)


def fill(project, dev=DEV):
    """Add the rule "blatant", and the recorded judges "exact" and "sloppy". The batch "new" is unjudged."""
    labelled = [*dev, *TEST]
    project.add_mode(MODE, "The answer is wrong.")
    add_traces(project, "labelled", traces(labelled))
    add_traces(project, "new", traces(NEW))
    add_labels(project, MODE, {f"t{n}": truth(n) for n in labelled})
    with project.write() as db:
        assign_parts(db, MODE, {f"t{n}": Part.TEST if n in TEST else Part.DEV for n in labelled})
    project.add_judge("blatant", MODE, keywords=["blatant"])
    record(project, "exact", labelled)
    record(project, "sloppy", labelled, wrong_every=5)
    return project
