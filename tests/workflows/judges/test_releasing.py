import pytest

from tests.support.projects import add_labels, add_traces
from tests.support.tuning import MODE, fill, trace_of
from workbench import WorkbenchError
from workbench.core.users import Role, User
from workbench.core.verdicts import Cause, NoVerdict, Outcome
from workbench.store.judges import outcomes

LIVE = [trace_of("live", n) for n in range(400)]


def careful(trace):
    return "fail" if "sloppy" in trace.answer else "pass"


def bench(project):
    """Version 1 of "j" makes no mistake, is validated, and has judged "live"."""
    fill(project)
    project.add_judge("j", MODE, "rule", keywords=["sloppy"])
    project.validate("j")
    add_traces(project, "live", LIVE)
    project.run_judge("j", "live")
    return project


def draft(project):
    return project.add_judge("j", keywords=["FAULTY"])


def add_next(project):
    add_traces(project, "next", [trace_of("next", n) for n in range(40)])


def test_a_draft_changes_nothing_that_the_release_serves(project):
    before = bench(project).estimate("j", "live").pass_rate
    assert project.release_judge("j").why_not_validated == ""
    draft(project)
    add_next(project)
    assert (project.run_judge("j", "next").version, project.run_judge("j").version) == (1, 2)
    assert project.gate("j", batch="live", min_pass_rate=0.1)
    assert project.pinned_judge("j").version.number == project.report("j").judge.version == 1
    project.run_judge("j", "live", version=2)
    project.validate("j")
    assert project.pinned_judge("j").version.number == 1
    assert project.estimate("j", "live").tally.flagged == 200
    assert project.estimate("j", "live").pass_rate.value == before.value
    assert project.estimate("j", "live", version=2).tally.flagged == 175


@pytest.mark.parametrize("released", [None, 2])
def test_a_past_batch_keeps_its_version_but_passes_no_gate_under_another(sqlite_project, released, tmp_path):
    project = bench(sqlite_project)
    before = project.estimate("j", "live").pass_rate
    draft(project)
    if released:
        project.release_judge("j")
    report = project.report("j", "live")
    assert project.estimate("j", "live").pass_rate == report.pass_rate.pass_rate == before
    assert report.judge.version == report.validation.validation.version == 1
    assert sum(part.no_verdict for part in project.slices("j", "live", "topic").slices) == 0
    assert project.list_traces("live", flagged_by="j").total == 200
    assert project.export("verdicts", tmp_path / "verdicts.csv", batch="live").rows == 400
    project.validate("j")
    gate = project.gate("j", batch="live")
    assert not gate
    assert "version 2: The judge has not seen 400" in gate.checks[-1].reason
    project.run_judge("j", "live")
    assert project.estimate("j", "live").version == 2


@pytest.mark.parametrize("cause", [Cause.ERROR, Cause.UNPARSED])
def test_a_failed_run_of_a_draft_leaves_the_trend_alone(sqlite_project, cause):
    project = bench(sqlite_project)
    second = draft(project)
    with project.write() as db:
        outcomes.save(db, second, {trace.id: Outcome(NoVerdict(cause, "")) for trace in LIVE})
    latest = project.trend("j")[-1]
    assert (latest.batch, latest.version, latest.headline) == ("live", 1, "corrected")


def test_the_log_follows_releases_and_rollbacks_but_not_repeats_or_restores(project):
    bench(project).release_judge("j")
    project.release_judge("j")
    draft(project)
    assert "stale" in project.as_user(User("ada", Role.ENGINEER)).release_judge("j").why_not_validated
    assert not project.gate("j")
    with pytest.raises(WorkbenchError, match="version=2"):
        project.pinned_judge("j")
    project.release_judge("j", 1)
    project.restore_judge("j", 2)
    assert project.gate("j")
    log = project.list_releases("j")
    assert [(each.version, each.author) for each in log] == [(1, "owner"), (2, "ada"), (1, "owner")]
    with pytest.raises(WorkbenchError, match="no version 9"):
        project.release_judge("j", 9)
    project.remove_judge("j")
    project.add_judge("j", MODE, careful)
    assert project.list_releases("j") == []


def test_a_released_version_is_validated_again_while_a_draft_is_under_way(sqlite_project):
    project = bench(sqlite_project)
    project.release_judge("j")
    draft(project)
    add_labels(project, MODE, {"test-1": "pass"})
    assert "stale" in project.gate("j").checks[0].reason
    assert project.validate("j", version=1).stale == ""
    assert project.list_judges()[0].number == 2


def test_a_new_definition_leaves_the_released_prompt_as_it_is(sqlite_project):
    project = fill(sqlite_project)
    project.add_judge("j", MODE, "openai:gpt-6-luna")
    project.release_judge("j")
    add_next(project)
    before = project.plan_run("j", "next")
    project.edit_mode(MODE, definition="Promises any refund at all, whatever the policy says. " * 20)
    assert project.plan_run("j", "next").cost == before.cost
    with pytest.raises(WorkbenchError, match="earlier definition"):
        project.validate("j", version=1)


def test_no_draft_takes_the_place_of_a_release_that_was_deleted(project):
    fill(project)
    add_next(project)
    project.add_judge("j", MODE, "openai:gpt-6-luna", examples=0)
    project.add_judge("j", examples=2)
    project.release_judge("j")
    project.delete_batch("labelled")
    assert project.add_judge("j", model="rule", keywords=["sloppy"]).number == 2
    for refused in (project.gate, project.pinned_judge, lambda judge: project.run_judge(judge, "next")):
        with pytest.raises(WorkbenchError, match="released version 2 of 'j' was deleted"):
            refused("j")
    assert project.status().modes[0].next.action == "Release a version"
    project.release_judge("j")
    assert project.run_judge("j", "next").complete


def test_status_leads_to_a_release_and_accepts_a_rollback(sqlite_project):
    project = bench(sqlite_project)

    def step():
        return project.status().modes[0].next.action

    draft(project)
    assert step() == "Release version 1"
    project.release_judge("j", 1)
    assert step() == "Export the report"
    assert project.status().modes[0].judge_in_words == "j, version 1 released, version 2 a draft"
    project.validate("j")
    assert step() == "Release version 2"
    project.release_judge("j")
    project.release_judge("j", 1)
    assert step() == "Export the report"


def test_two_batches_are_compared_by_one_version_where_it_has_judged_both(sqlite_project):
    project = bench(sqlite_project)
    add_next(project)
    project.run_judge("j", "next")
    before = project.compare_batches("j", "next", "live").change
    draft(project)
    project.run_judge("j", "live")
    assert project.compare_batches("j", "next", "live").change == before
