import pytest

MISTAKES = [
    "split x",
    "retire x",
    "delete x --yes",
    "label x y pass",
    "judge restore r 1",
    "status",
    "backup",
]


@pytest.mark.parametrize(("words", "cause"), [("spilt m", "No such command"), ("run", "Missing argument")])
def test_a_mistyped_command_gives_one_json_object(cli, words, cause):
    assert cause in cli(*words.split(), code=2)["error"]


@pytest.mark.parametrize("words", MISTAKES)
def test_a_command_that_fails_leaves_no_project_behind(cli, project, words):
    assert "no project" in cli(*words.split(), code=2)["error"]
    assert not project.folder.exists()
