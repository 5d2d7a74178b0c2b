import inspect
from dataclasses import fields
from typing import Any

import pytest

import workbench
from workbench import Project, WorkbenchError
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
