import json
import re
import time

import pytest
from sqlalchemy import select

from tests.support.mock_model import MockModel
from tests.support.pairs import fair_reply, label_as, outputs
from tests.support.projects import add_labels, add_traces, made_up
from workbench import WorkbenchError
from workbench.core.traces import Trace
from workbench.core.users import Role, User
from workbench.models.calls import Reply
from workbench.store.db.schema import whole_schema
from workbench.store.runs import jobs, replies


def everything(project):
    with project.read() as db:
        return repr([db.execute(select(table)).all() for table in whole_schema().sorted_tables])


def assert_no_secret(project):
    assert "SECRET" not in everything(project)
    for file in project.folder.glob("workbench.db*") if project.folder else ():
        assert b"SECRET" not in file.read_bytes()


def secrets_in(call):
    return " ".join(re.findall(r"SECRET\w*", call.prompt))


def quote_secrets(call):
    return json.dumps({"critique": f"Compare: {secrets_in(call)}", "verdict": "Pass"})


def quote_secrets_of_pairs(call):
    return json.dumps(json.loads(fair_reply(call)) | {"critique": f"Compare: {secrets_in(call)}"})


def echo(call):
    return f"I saw {'SECRET' if 'SECRET' in call.prompt[-400:] else 'nothing'}.\nVerdict: Pass"


def test_deleting_a_batch_leaves_no_word_of_it_and_all_of_the_rest(project, cli):
    project.add_mode("m", "Wrong.")
    private = [Trace(f"SECRET{n}", f"SECRET question {n}", "SECRET answer") for n in range(40)]
    public = made_up(f"open{n}" for n in range(40))
    add_traces(project, "private", [*private, public[0]])
    add_traces(project, "public", public)
    with MockModel(echo) as model:
        project.add_judge("j", "m", "openai:mock", base_url=model.url)
        project.run_judge("j", "private")
        project.run_judge("j", "public")
        add_labels(project, "m", {t.id: ["pass", "fail"][n % 2] for n, t in enumerate(private + public)})
        project.split("m")
        project.validate("j")
        examples = [item.trace.id for item in project.train_traces("m") if "SECRET" in item.trace.id]
        project.add_judge("j", examples=examples[:1])
        project.add_judge("quoting", "m", "openai:mock", examples=examples[:1])

    shown = cli("delete", "private")
    assert (shown["deleted"], shown["traces"], shown["kept"]) == (False, 40, 1)
    assert (shown["dependants"]["labels"], shown["dependants"]["replies"]) == (40, 40)
    assert shown["judge_versions"] == ["j, version 2", "quoting, version 1"]
    assert "SECRET" in everything(project)

    assert cli("delete", "private", "--yes") == shown | {"deleted": True}
    assert_no_secret(project)
    assert [(version.judge, version.number) for version in project.list_judges()] == [("j", 1)]
    assert project.report("j", "public").pass_rate.tally.passed == 40
    assert project.split_status("m").placed == 40


@pytest.fixture
def two_batches(project):
    project.add_mode("m", "Wrong.")
    add_traces(project, "private", [Trace(f"p{n}", f"SECRET{n}?", f"SECRET answer {n}") for n in range(40)])
    add_traces(project, "public", made_up(f"open{n}" for n in range(40)))
    return project


def label_and_split(project):
    ids = [f"{prefix}{n}" for prefix in ("p", "open") for n in range(40)]
    add_labels(project, "m", dict(zip(ids, ["pass", "fail"] * 40, strict=True)))
    project.split("m")


def private_examples(project):
    return [item.trace.id for item in project.train_traces("m") if "SECRET" in item.trace.question][:2]


@pytest.mark.parametrize("removed", [False, True], ids=["judge kept", "judge removed before"])
def test_what_a_judge_said_about_other_traces_goes_with_its_examples(two_batches, project, removed):
    label_and_split(project)
    with MockModel(quote_secrets) as model:
        project.add_judge("j", "m", "openai:mock", base_url=model.url, examples=private_examples(project))
        project.run_judge("j", "public")
        project.probe("j", limit=10)
        project.pinned_judge("j", version=1)("Never imported?", "Never.")
    if removed:
        project.remove_judge("j")

    plan = project.plan_deletion("private")
    assert plan.other_replies + plan.dependants["replies"] == len(model.calls)
    assert ("Other cached replies that may quote them", str(plan.other_replies)) in plan.rows
    assert project.delete_batch("private") == plan
    assert_no_secret(project)


def test_replies_from_before_the_traces_could_be_examples_stay(two_batches, project):
    with MockModel(quote_secrets) as model:
        project.add_judge("early", "m", "openai:mock", base_url=model.url, examples=0)
        project.run_judge("early", "public")
        assert project.plan_deletion("private").other_replies == 0
        time.sleep(1)  # labels are timed in whole seconds
        label_and_split(project)
        assert project.delete_batch("private").other_replies == 0
        project.add_judge("same", "m", "openai:mock", base_url=model.url, examples=0)
        assert project.run_judge("same", "public").cached == len(model.calls) == 40


@pytest.mark.parametrize("dropped", [False, True], ids=["examples kept", "examples dropped before"])
def test_what_a_pair_judge_said_about_other_pairs_goes_with_its_examples(project, dropped):
    private = [trace._replace(answer=f"{trace.answer} SECRET") for trace in outputs("private", 2, 24)]
    with MockModel(quote_secrets_of_pairs) as model:
        systems = {"old": outputs("old", 1, 24), "private": private}
        project.set_up_comparison(systems, "openai:mock", name="c", base_url=model.url)
        label_as(project, "Ann", 24)
        project.split_pairs()
        before = project.set_up_comparison({"new": outputs("new", 3, 24)}, name="c", examples=2)
        project.run_comparison("c")
        project.probe("c", limit=10)
        assert all(secrets_in(call) for call in model.calls)
        if dropped:
            before = project.set_up_comparison(name="c", examples=0)
            project.run_comparison("c")

        plan = project.plan_deletion("c: private")
        assert (plan.comparisons, plan.other_preferences > 0) == ([] if dropped else ["c"], True)
        assert project.delete_batch("c: private") == plan
        assert_no_secret(project)

        (after,) = project.list_comparisons()
        assert (after.examples, after.fingerprint == before.fingerprint) == ([], dropped)
        model.calls.clear()
        assert project.run_comparison("c").complete
        assert bool(model.calls) != dropped
    assert_no_secret(project)


def test_replies_go_that_are_stored_under_a_traces_content_or_under_an_unknown_id(project):
    private = Trace("p", "SECRET?", "SECRET.", context=("A passage.",))
    add_traces(project, "private", [private])
    add_traces(project, "public", made_up(["open"]))
    names = {
        "SECRET, as a Trace": ("another id", *replies.aliases_of(private)),
        "SECRET, as text": ("", *replies.aliases_of(Trace("", private.question, private.answer))),
        "SECRET, with no alias": ("",),
        "never imported": ("", *replies.aliases_of(Trace("", "Other?", "Other."))),
        "stored": ("open",),
    }
    with project.write() as db:
        replies.save(db, {text: (Reply(text, "mock"), about) for text, about in names.items()})
    assert project.delete_batch("private").other_replies == 3
    assert_no_secret(project)
    with project.read() as db:
        assert set(replies.find(db, names)) == {"never imported", "stored"}


@pytest.mark.parametrize("imported_first", [False, True])
def test_what_a_pinned_judge_said_goes_with_the_trace(project, imported_first):
    private = Trace("p", "SECRET?", "SECRET.", references=("A reference.",))
    project.add_mode("m", "Wrong.")
    with MockModel(quote_secrets) as model:
        project.add_judge("j", "m", "openai:mock", base_url=model.url)
        if imported_first:
            add_traces(project, "private", [private])
        judge = project.pinned_judge("j", version=1)
        assert "SECRET" in judge(private._replace(id="another id")).critique
        assert "SECRET" in judge(private.question, private.answer).critique
    add_traces(project, "private", [private])
    project.delete_batch("private")
    assert_no_secret(project)


def test_the_results_and_errors_of_jobs_go(two_batches, project):
    with project.write() as db:
        jobs.change(db, jobs.add(db, "a", "owner", {}), state=jobs.State.FINISHED, result=["SECRET"])
        jobs.change(db, jobs.add(db, "b", "owner", {}), state=jobs.State.FAILED, note="It said SECRET.")
    project.delete_batch("private")
    assert_no_secret(project)


def test_only_the_owner_deletes(project):
    add_traces(project, "b", made_up("ab"))
    with pytest.raises(WorkbenchError, match="owner"):
        project.as_user(User("engineer", Role.ENGINEER)).delete_batch("b")
