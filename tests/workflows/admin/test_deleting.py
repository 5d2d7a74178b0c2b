import pytest
from sqlalchemy import select

from tests.support.mock_model import MockModel
from tests.support.projects import add_labels, add_traces, made_up
from workbench import WorkbenchError
from workbench.core.traces import Trace
from workbench.core.users import Role, User
from workbench.store.db.schema import whole_schema


def everything(project):
    with project.read() as db:
        return repr([db.execute(select(table)).all() for table in whole_schema().sorted_tables])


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
    assert "SECRET" not in everything(project)
    for file in project.folder.glob("workbench.db*") if project.folder else ():
        assert b"SECRET" not in file.read_bytes()
    assert [(version.judge, version.number) for version in project.list_judges()] == [("j", 1)]
    assert project.report("j", "public").pass_rate.tally.passed == 40
    assert project.split_status("m").placed == 40


def test_only_the_owner_deletes(project):
    add_traces(project, "b", made_up("ab"))
    with pytest.raises(WorkbenchError, match="owner"):
        project.as_user(User("engineer", Role.ENGINEER)).delete_batch("b")
