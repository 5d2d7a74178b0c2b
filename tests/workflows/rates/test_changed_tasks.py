import pytest
from markdown_it import MarkdownIt

from tests.support.projects import add_traces, add_verdicts, assign_parts
from tests.support.rates import JUDGE, MODE, add_batch
from tests.support.releases import add_releases, validated
from workbench import Verdict, WorkbenchError
from workbench.core.hashing import trace_key
from workbench.core.labels import Part
from workbench.core.traces import Trace
from workbench.core.users import Role, User
from workbench.store.labelling import modes, sightings


@pytest.fixture
def team(project):
    validated(project)
    add_releases(project, broke=12, fixed=2, passing=73, failing=13)
    return project


def compared(project):
    return project.compare_batches(JUDGE, "after", "before")


def seen(project):
    ids = {trace_key(f"t{at}@{name}"): f"t{at}@{name}" for at in range(100) for name in ("before", "after")}
    with project.read() as db:
        return {ids[key] for key, _ in sightings.among(db, modes.named(db, MODE), ids)}


def test_pages_list_each_task_once_and_only_what_is_listed_is_recorded(team):
    difference = compared(team)
    team.gate(JUDGE, batch="after", baseline="before")
    assert not seen(team)
    first = team.changed_tasks(difference, size=5)
    assert seen(team) == {side.trace.id for task in first.tasks for side in (task.before, task.after)}
    rest = team.changed_tasks(difference, start=5)
    assert sorted(task.id for task in [*first.tasks, *rest.tasks]) == sorted(f"t{at}" for at in range(12))
    task = min(team.changed_tasks(difference, "fixed").tasks, key=lambda task: task.id)
    assert (task.question, task.after.trace.answer) == ("Task 12?", "A pass answer to task 12 from after")
    assert (task.before.outcome.verdict, task.after.outcome.verdict) == (Verdict.FAIL, Verdict.PASS)


def test_sealed_tasks_and_those_that_an_audit_waits_for_are_counted_but_not_listed(team):
    with team.write() as db:
        assign_parts(db, MODE, {"t0@before": Part.TEST})
    drawn = {id_.partition("@")[0] for id_ in team.audit(JUDGE, "after", labels=20).ids}
    hidden = (drawn | {"t0"}) & {f"t{at}" for at in range(12)}
    page = team.changed_tasks(compared(team))
    assert 1 < page.withheld == len(hidden) == 12 - page.total
    assert not hidden & {task.id for task in page.tasks}


def test_a_labeller_cannot_list_them_nor_anyone_for_unpaired_batches(team):
    with pytest.raises(WorkbenchError, match="owner and engineers"):
        team.as_user(User("expert", Role.LABELLER)).changed_tasks(compared(team))
    add_batch(team, "other", (14, 1, 83, 2))
    with pytest.raises(WorkbenchError, match="did not run the same tasks"):
        team.changed_tasks(team.compare_batches(JUDGE, "other", "before"))


def test_trials_are_listed_as_one_task_with_the_largest_change_first(sqlite_project):
    validated(sqlite_project)
    for name, passes in (("before", (4, 4, 2)), ("after", (3, 0, 2))):
        trials = [
            (Trace(f"{name}{task}{at}", f"Task {task}?", f"{name} {at}"), "pass" if at < passed else "fail")
            for task, passed in enumerate(passes)
            for at in range(4)
        ]
        add_traces(sqlite_project, name, [trace for trace, _ in trials])
        add_verdicts(sqlite_project, MODE, JUDGE, {trace.id: verdict for trace, verdict in trials})
    tasks = sqlite_project.changed_tasks(compared(sqlite_project)).tasks
    assert [(task.question, task.after.verdict_text) for task in tasks] == [
        ("Task 1?", "Fail (0 of 4 trials passed)"),
        ("Task 0?", "Fail (3 of 4 trials passed)"),
    ]


def test_in_a_summary_users_text_stays_text(sqlite_project, tmp_path):
    validated(sqlite_project)
    add_releases(sqlite_project, passing=85, failing=15)
    text = r"@team see www.example.com | a\|b `` <img src=x> [link](https://example.com) fixes #1 `"
    for name, verdict in (("before", "pass"), ("after", "fail")):
        add_traces(sqlite_project, name, [Trace(f"odd@{name}", "Odd?", f"{name}\n\n# {text}")])
        add_verdicts(sqlite_project, MODE, JUDGE, {f"odd@{name}": verdict})
    sqlite_project.gate(JUDGE, batch="after", baseline="before", out=tmp_path / "summary")
    summary = (tmp_path / "summary").read_text()
    assert summary.startswith("# The gate passed")
    inline = [
        child for token in MarkdownIt().enable("table").parse(summary) for child in token.children or ()
    ]
    quoted = [(token.type, token.content) for token in inline if "team" in token.content]
    assert quoted == [("code_inline", f"{name} # {text}") for name in ("before", "after")]
