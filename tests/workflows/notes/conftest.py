import pytest

from tests.support.projects import add_traces, made_up


@pytest.fixture
def week(project):
    add_traces(project, "week", made_up(f"t{number}" for number in range(40)))
    return project
