import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

import workbench
from workbench.__main__ import app
from workbench.cli.main import COMMANDS, commands_in
from workbench.store.db.migrating import known_formats

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "data/README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def command_lines(page):
    lines = "\n".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [line for line in lines if line.startswith("workbench ")]


def arguments(line):
    return shlex.split(line, comments=True)[1:]


def every_command(group=None, path=()):
    if group is None:
        group = get_command(app).commands | {
            name: commands_in(module)[name] for name, (module, _) in COMMANDS.items()
        }
    for name, command in group.items():
        if hasattr(command, "commands"):
            yield from every_command(command.commands, (*path, name))
        else:
            yield (*path, name), command


@pytest.mark.parametrize("name", ["README.md", "docs/tutorial.md", "tests/tutorial-0.2.0.md"])
def test_the_commands_and_the_code_run_as_written_and_print_what_is_quoted(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("WORKBENCH_PROJECT", raising=False)
    (tmp_path / "data").symlink_to(ROOT / "data")
    printed = ""
    for line in command_lines(ROOT / name):
        result = CliRunner().invoke(app, arguments(line), catch_exceptions=False)
        assert result.exit_code == int(line.endswith("# exits with 1")), (line, result.output)
        printed += result.output
    assert [quote for quote in blocks(ROOT / name, "text") if quote.strip() not in printed] == []
    for code in blocks(ROOT / name, "python"):
        exec(code, {})
    assert "Failures caught (TPR)" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["methods.md", "pass-rate.md", "releases.md"])
def test_the_demo_prints_what_the_manual_quotes(name, demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WORKBENCH_PROJECT", demo.location)
    page = ROOT / "docs" / name
    [quote] = blocks(page, "text")
    outputs = (CliRunner().invoke(app, arguments(line)).output for line in command_lines(page))
    assert any(quote.strip() in output for output in outputs)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_name_real_commands_and_options_and_links_lead_somewhere(page):
    known = dict(every_command())
    for words in map(arguments, command_lines(page)):
        command = known.get(tuple(words[:2])) or known[words[0],]
        options = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= options, words
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_reference_lists_every_command_and_public_name():
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    methods = [name for name in vars(workbench.Project) if not name.startswith("_")]
    names = [*(" ".join(path) for path, _ in every_command()), *workbench.__all__, *methods]
    assert [name for name in names if f"`{name}`" not in reference] == []


def test_the_changelog_names_the_newest_format():
    assert f"format {known_formats()[-1]}" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
