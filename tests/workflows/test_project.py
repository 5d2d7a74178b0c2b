import inspect
import pickle
from dataclasses import fields
from typing import Any

import pytest

import workbench
from tests.support.pairs import better, outputs
from workbench import Project, WorkbenchError
from workbench.core.users import Role, User
from workbench.models.options import RunKeywords, RunOptions

PUBLIC = {
    name: value
    for name, value in [
        *vars(Project).items(),
        *((name, getattr(workbench, name)) for name in workbench.__all__),
    ]
    if inspect.isfunction(value)
}


@pytest.mark.parametrize("name", PUBLIC)
def test_every_option_is_listed_with_its_type_and_a_misspelt_one_is_a_clear_error(name):
    for parameter in inspect.signature(PUBLIC[name]).parameters.values():
        assert parameter.kind is not parameter.VAR_KEYWORD
        assert parameter.annotation not in (Any, parameter.empty)
    with pytest.raises(WorkbenchError, match="no option named 'colour'"):
        PUBLIC[name](colour="red")


def test_a_misspelt_option_gets_a_suggestion(sqlite_project):
    with pytest.raises(WorkbenchError, match="Did you mean 'max_cost'"):
        sqlite_project.run_judge("judge", maxcost=1)


def test_a_runs_keywords_are_the_fields_of_its_options():
    assert RunKeywords.__annotations__ == {field.name: field.type for field in fields(RunOptions)}


@pytest.mark.parametrize(
    "use",
    [
        lambda project: project.compare(["old.jsonl", "new.jsonl"], "overlap"),
        lambda project: project.leaderboard(difficulty="difficulty.csv"),
        lambda project: project.import_scores("recorded", "bots: old", "scores.csv", value="score"),
        lambda project: project.score_summary("overlap", "bots: old", ratings="ratings.csv"),
    ],
)
def test_only_the_owner_names_a_file_on_the_server(sqlite_project, use):
    sqlite_project.compare({"old": outputs("old", 1), "new": outputs("new", 2)}, better, name="bots")
    sqlite_project.add_scorer("overlap", "overlap")
    with pytest.raises(WorkbenchError, match="name a file on the server"):
        use(sqlite_project.as_user(User("engineer", Role.ENGINEER)))


@pytest.mark.parametrize("name", PUBLIC)
def test_every_public_function_can_be_sent_to_another_process(name):
    assert pickle.loads(pickle.dumps(PUBLIC[name])) is PUBLIC[name]
