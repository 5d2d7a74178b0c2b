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


def test_a_file_that_cannot_be_used_is_named_in_plain_words(cli, tmp_path):
    cli("mode", "add", "m", "--definition", "Wrong.")
    missing = tmp_path / "judge.toml"
    assert cli("judge", "import", missing, code=2)["error"] == f"{missing}: No such file or directory."
