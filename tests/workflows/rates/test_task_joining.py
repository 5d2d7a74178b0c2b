import pytest

from tests.support.projects import add_traces, add_verdicts
from tests.support.rates import JUDGE, MODE
from workbench import Verdict
from workbench.core.hashing import trace_key
from workbench.core.tasks import Matching
from workbench.core.traces import Trace
from workbench.store.data import batches
from workbench.store.rates import task_pairs
from workbench.workflows.judges.versions import current_version
from workbench.workflows.labelling.failure_modes import add_mode
from workbench.workflows.rates.task_joining import join_batches


def joined(project, before, after, verdicts=None):
    add_traces(project, "before", before)
    add_traces(project, "after", after)
    add_mode(project, MODE, "Promises a refund against policy.")
    add_verdicts(project, MODE, JUDGE, verdicts or {})
    version = current_version(project, JUDGE)
    with project.read() as db:
        sides = batches.named(db, "after"), batches.named(db, "before")
        return join_batches(db, *sides).with_verdicts(task_pairs.verdicts_on(db, version, sides))


def keys_of(join):
    return {(pair.before.key, pair.after.key) for pair in join.pairs()}


def test_a_task_id_joins_tasks_that_ask_the_same_and_one_whose_reference_changed(project):
    before = [Trace("a", "Hi", "1"), Trace("b", "Hi", "2"), Trace("c", "Sum?", "3", ("3",))]
    after = [Trace("b@after", "Hi", "4"), Trace("a@after", "Hi", "5"), Trace("c@after", "Sum?", "4", ("4",))]
    join = joined(project, before, after, {"a": "pass", "a@after": "fail"})
    assert keys_of(join) == {(trace_key(id_), trace_key(f"{id_}@after")) for id_ in "abc"}
    assert len({task.unit for task in join.tasks}) == 2
    verdicts = [(pair.before.verdict, pair.after.verdict) for pair in join.pairs()]
    assert sorted(verdicts, key=str) == [(Verdict.PASS, Verdict.FAIL), (None, None), (None, None)]


def test_other_tasks_join_by_input_even_under_a_new_system_prompt_and_new_passages(project):
    before = [Trace(f"x{at}", f"Question {at}", "Yes", system="Old", context=("A",)) for at in range(5)]
    after = [
        Trace(f"y{at}", f" Question\r\n{at}\n", "No", system="New", context=("B",)) for at in range(2, 6)
    ]
    join = joined(project, before, after)
    assert keys_of(join) == {(trace_key(f"x{at}"), trace_key(f"y{at}")) for at in (2, 3, 4)}
    assert join.matching == Matching(3, 2, 1, 2, 1)
    assert join.matching.is_paired


def test_an_instruction_joins_by_its_document(project):
    before = [Trace(f"x{at}", "Summarise this.", "Short", context=(f"Text {at}",)) for at in range(30)]
    after = [Trace(f"y{at}", "Summarise this.", "Long", context=(f"Text {at}",)) for at in range(28, 58)]
    join = joined(project, before, after)
    assert keys_of(join) == {(trace_key(f"x{at}"), trace_key(f"y{at}")) for at in (28, 29)}
    assert not join.matching.is_paired


def test_trials_are_one_task_whatever_a_simulated_user_said(project):
    def trials(name, count):
        return [
            Trace(f"{name}{at}", f"Said in {name}{at}", "Done", group="task", metadata={"trial": at})
            for at in range(count)
        ]

    join = joined(project, trials("x", 3), trials("y", 5))
    assert join.matching == Matching(1, 0, 0, 0, 2)
    assert len(list(join.pairs())) == 3


def test_identical_trials_are_paired_with_each_other(project):
    before = [Trace(f"x{at}", "Pick one", answer) for at, answer in enumerate("ABCDE")]
    after = [Trace(f"y{at}", "Pick one", answer) for at, answer in enumerate("EDCBZ")]
    changed = [pair for pair in joined(project, before, after).pairs() if not pair.is_identical]
    assert [(pair.before.key, pair.after.key) for pair in changed] == [(trace_key("x0"), trace_key("y4"))]


@pytest.mark.parametrize(
    ("system", "verdict", "is_identical"),
    [("Old", "fail", True), ("New", "pass", True), ("New", "fail", False)],
)
def test_a_new_system_prompt_can_make_the_same_answer_wrong(project, system, verdict, is_identical):
    before, after = Trace("x", "Hello", "Hi", system="Old"), Trace("y", "Hello", "Hi", system=system)
    (pair,) = joined(project, [before], [after], {"x": "pass", "y": verdict}).pairs()
    assert pair.is_identical == is_identical


def runs(name, task_of):
    """Two runs each of three questions, which each release words in its own way."""
    return [
        Trace(f"{name}-{at}-{run}", f"{name} {at}?", f"{run}", metadata={"task_id": task_of(at)})
        for at in range(3)
        for run in range(2)
    ]


def test_a_task_column_joins_rows_that_have_ids_of_their_own(sqlite_project):
    join = joined(sqlite_project, runs("old", int), runs("new", int))
    assert join.matching == Matching(3, 0, 0, 0, 0)


def test_a_task_column_that_names_a_kind_of_task_joins_nothing(sqlite_project):
    join = joined(sqlite_project, runs("old", lambda _: "summary"), runs("new", lambda _: "summary"))
    assert join.matching.matched == 0
