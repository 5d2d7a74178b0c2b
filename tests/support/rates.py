"""Projects with a validated judge and production batches whose true labels are known."""

from tests.support.projects import add_labels, add_traces, add_verdicts, assign_parts, made_up
from workbench.core.labels import Part
from workbench.workflows.judges.validation import validate
from workbench.workflows.labelling.failure_modes import add_mode

MODE, JUDGE = "refunds", "judge"
_CELLS = (("fail", "fail"), ("fail", "pass"), ("pass", "pass"), ("pass", "fail"))


def add_batch(project, name, counts, change=lambda trace, label: trace):
    """Takes (caught, missed, confirmed, false alarms). Returns the true labels, which it does not store."""
    cells = [cell for cell, n in zip(_CELLS, counts, strict=True) for _ in range(n)]
    truth = {f"{name}-{at}": label for at, (label, _) in enumerate(cells)}
    add_traces(project, name, [change(trace, truth[trace.id]) for trace in made_up(truth)])
    add_verdicts(project, MODE, JUDGE, {id_: verdict for id_, (_, verdict) in zip(truth, cells, strict=True)})
    return truth


def add_test_split(project, counts=(27, 3, 46, 4), **options):
    add_mode(project, MODE, "Promises a refund against policy.")
    truth = add_batch(project, "labelled", counts, **options)
    add_labels(project, MODE, truth)
    with project.write() as db:
        assign_parts(db, MODE, dict.fromkeys(truth, Part.TEST))
    return truth


def standard_example(project):
    """27/30, 46/50 and 1,700/2,000. Returns the true labels of the batch "live"."""
    add_test_split(project, change=lambda trace, _: trace._replace(model="assistant-1"))
    validate(project, JUDGE)
    return add_batch(project, "live", (154, 17, 1683, 146))


def label_draws(project, drawn, truth):
    add_labels(project, MODE, {id_: truth[id_] for id_ in drawn.unlabelled_ids})
