import os
import subprocess
import sys
import tomllib
from dataclasses import fields
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.support.projects import add_traces
from workbench import cli as cli_package
from workbench.__main__ import app
from workbench.cli.main import COMMANDS, commands_in
from workbench.cli.options import MODEL_OPTIONS, RUN_OPTIONS
from workbench.core.traces import Trace
from workbench.judges.spec import ModelSettings
from workbench.models.options import RunOptions

MISTAKES = [
    "split x",
    "retire x",
    "delete x --yes",
    "label x y pass",
    "judge restore r 1",
    "status",
    "backup",
]


@pytest.mark.parametrize(
    ("words", "cause"), [("spilt m", "No such command"), ("validate", "Missing argument")]
)
def test_a_mistyped_command_gives_one_json_object(cli, words, cause):
    assert cause in cli(*words.split(), code=2)["error"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("import a.csv --batch a --batch=b", "--batch takes one value"),
        ("import a.csv --day-first --month-first", "--day-first or --month-first takes one"),
        ("import a.csv --where a=1 --where a=2", "two values for 'a'"),
        ("mode add m --definition A --definition B", "--definition takes one value"),
        ("--project other status", "--project takes one value"),
        ("import a.csv --batch a --batch a", "no such file"),
    ],
)
def test_a_second_value_never_replaces_the_first(cli, words, cause):
    assert cause in cli(*words.split(), code=2)["error"]


@pytest.mark.parametrize("words", MISTAKES)
def test_a_command_that_fails_leaves_no_project_behind(cli, project, words):
    assert "no project" in cli(*words.split(), code=2)["error"]
    assert not project.folder.exists()


def test_a_file_that_cannot_be_used_is_named_in_plain_words(cli, tmp_path):
    cli("mode", "add", "m", "--definition", "Wrong.")
    missing = tmp_path / "judge.toml"
    assert cli("judge", "import", missing, code=2)["error"] == f"{missing}: No such file or directory."


def test_the_list_of_commands_agrees_with_their_modules():
    folder = Path(cli_package.__file__).parent
    real = {}
    for file in folder.rglob("*.py"):
        module = ".".join(file.relative_to(folder).with_suffix("").parts)
        if "\napp = typer.Typer()" in file.read_text(encoding="utf-8") and module != "judges.dev_figures":
            real |= {
                name: (module, command.get_short_help_str(200))
                for name, command in commands_in(module).items()
            }
    assert real == COMMANDS
    shown = CliRunner().invoke(app, ["--help"]).output
    assert [name for name, (_, summary) in COMMANDS.items() if summary not in shown] == []


def test_the_shared_options_are_those_of_the_workflows():
    assert [option.name for option in RUN_OPTIONS] == [field.name for field in fields(RunOptions)]
    assert [option.name for option in MODEL_OPTIONS] == list(ModelSettings.__annotations__)


def test_help_loads_no_feature_and_no_heavy_library():
    script = """
import sys
from workbench.__main__ import app
from workbench.cli.main import COMMANDS

app(["--help"], standalone_mode=False)
assert "workbench.cli.command" not in sys.modules
for name in COMMANDS:
    app([name, "--help"], standalone_mode=False)
    assert not {"numpy", "sqlalchemy", "jinja2"} & set(sys.modules), name
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(("encoding", "name"), [("cp1252", "café – ??"), ("ascii", "caf? - ??")])
def test_a_console_that_lacks_characters_gets_text(project, encoding, name):
    def run(*words):
        command = [sys.executable, "-m", "workbench", *words, "--project", project.location]
        environment = os.environ | {"PYTHONIOENCODING": encoding}
        return subprocess.run(command, env=environment, capture_output=True, encoding=encoding)

    add_traces(project, "café – 日本", [Trace("1", "Why?", "Because.")])
    listed = run("batches")
    assert (listed.returncode, listed.stderr) == (0, "")
    assert "-----" in listed.stdout
    assert name in listed.stdout
    refused = run("delete", "café – 中国語")
    assert refused.returncode == 2
    assert name in refused.stderr


def test_the_version_is_the_packages():
    declared = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]["version"]
    result = CliRunner().invoke(app, ["--version"])
    assert (result.exit_code, result.stdout) == (0, f"workbench {declared}\n")
