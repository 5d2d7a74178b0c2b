from tests.support.projects import add_traces, add_verdicts, made_up
from workbench.core.verdicts import Cause, NoVerdict, Tally
from workbench.store.data import batches
from workbench.store.judges import judge_versions, outcomes


def tally(project, batch):
    with project.read() as db:
        return outcomes.tally(db, judge_versions.named(db, "j"), batches.named(db, batch))


def test_counts_follow_new_outcomes_retries_and_traces_that_join_later(project):
    project.add_mode("m", "Wrong.")
    add_traces(project, "first", made_up("abcd"))
    add_verdicts(project, "m", "j", {"a": "pass", "b": "fail", "c": NoVerdict(Cause.ERROR)})
    assert tally(project, "first") == Tally(1, 1, {Cause.ERROR: 1}, 1, ())

    add_traces(project, "second", made_up("bce"))
    add_traces(project, "second", made_up("bce"))
    add_verdicts(project, "m", "j", {"c": "pass"})
    assert tally(project, "first") == Tally(2, 1, {}, 1, ())
    assert tally(project, "second") == Tally(1, 1, {}, 1, ())
