"""Two releases that ran the same tasks."""

from tests.support.projects import add_traces, add_verdicts
from tests.support.rates import JUDGE, MODE, add_test_split
from workbench.core.tasks import id_in_batch
from workbench.core.traces import Trace
from workbench.workflows.judges.validation import validate

GOOD_JUDGE = (57, 3, 98, 2)


def validated(project, counts=GOOD_JUDGE):
    add_test_split(project, counts)
    validate(project, JUDGE)


def add_release(project, name, verdicts, *, reworded=True, first=0):
    """Takes a verdict for each task. An answer that is not reworded is the same wherever its verdict is."""
    traces = []
    for at, verdict in enumerate(verdicts, first):
        answer = f"A {verdict} answer to task {at}" + f" from {name}" * reworded
        traces.append(Trace(id_in_batch(f"t{at}", name), f"Task {at}?", answer))
    add_traces(project, name, traces)
    add_verdicts(project, MODE, JUDGE, {t.id: v for t, v in zip(traces, verdicts, strict=True)})


def add_releases(project, *, broke=0, fixed=0, passing=0, failing=0, reworded=True):
    same = ["pass"] * passing + ["fail"] * failing
    add_release(project, "before", ["pass"] * broke + ["fail"] * fixed + same, reworded=reworded)
    add_release(project, "after", ["fail"] * broke + ["pass"] * fixed + same, reworded=reworded)
