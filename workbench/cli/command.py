"""What every command shares: `--project`, `--json`, groups of options, progress and the exit codes."""

from __future__ import annotations

import inspect
import json
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import typer
from rich import console, progress

from workbench.cli.console import echo, user_errors
from workbench.cli.options import MODEL_OPTIONS, PROJECT_OPTIONS, RUN_OPTIONS, given
from workbench.cli.repeats import SingleValueCommand
from workbench.core.errors import WorkbenchError
from workbench.core.keywords import only
from workbench.core.plain import jsonable
from workbench.models.options import RunKeywords, RunOptions
from workbench.prompts import renderer
from workbench.reports import document, runs, text
from workbench.store.db import database
from workbench.workflows.runs import run

Store: TypeAlias = "database.Store"  # in quotes, so that declaring a command does not load SQLAlchemy
ModelOptions = dict[str, Any]  # those of MODEL_OPTIONS that were given
_CONTEXT = inspect.Parameter("context", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=typer.Context)
_GROUPS = {"model_options": MODEL_OPTIONS, "run_options": RUN_OPTIONS, "store": PROJECT_OPTIONS}
_SUPPLIED = {*_GROUPS, "as_json"}
_WARN_EVERY_SECONDS = 10


@dataclass(frozen=True)
class Output:
    data: Any  # printed with --json; must become one object
    text: str  # printed otherwise, as it is
    ok: bool = True  # False where a gate failed or a run is incomplete


def command(app: typer.Typer, name: str) -> Callable[[Callable[..., Output]], None]:
    """Register a function of the Store and the command's own parameters.

    A parameter named `model_options` stands for --base-url, --template and the rest of MODEL_OPTIONS, and
    `**run_options` for --concurrency, --max-cost and the rest of RUN_OPTIONS. One named `as_json` is told
    whether --json was given.
    """

    def register(function: Callable[..., Output]) -> None:
        del function.__annotations__["store"]  # reading it would load SQLAlchemy
        declared = inspect.signature(function, eval_str=True).parameters
        parameters = [_CONTEXT]
        parameters += [parameter for parameter in declared.values() if parameter.name not in _SUPPLIED]
        for group, options in _GROUPS.items():
            if group in declared:
                parameters += options

        def invoke(context: typer.Context, *, project: str | None, as_json: bool, **arguments: Any) -> None:
            with user_errors(as_json=as_json):
                if "run_options" in declared:
                    RunOptions(**only(RunKeywords, arguments))  # refuses bad limits before any work
                if "model_options" in declared:
                    arguments["model_options"] = _take_model_options(arguments)
                if "as_json" in declared:
                    arguments["as_json"] = as_json
                store = database.Store(project or context.find_root().params.get("project"))
                output = function(store, **arguments)
            echo(json.dumps(jsonable(output.data), allow_nan=False) if as_json else output.text)
            raise typer.Exit(0 if output.ok else 1)

        vars(invoke)["__signature__"] = inspect.Signature(parameters)
        invoke.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        app.command(name, cls=SingleValueCommand, help=function.__doc__)(invoke)

    return register


def in_sections(data: Any, sections: Iterable[document.Section], problem: str | None = None) -> Output:
    """With a `problem`, the work is incomplete."""
    return Output(data, "\n\n".join(filter(None, [text.sections_text(sections), problem])), ok=not problem)


def quoted(plan: run.RunPlan) -> Output:
    """Return what a dry run prints."""
    return Output(plan, f"{runs.calls_sentence(plan.calls, plan.cost)} {plan.note}".strip())


def as_text(blocks: Iterable[document.Block]) -> str:
    return text.as_text(blocks)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return as_text([document.Table(header, [list(map(str, row)) for row in rows])])


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[..., None]]:
    """Yield `report(done, total, note="")`. The total may be None.

    Trouble is printed as lines of its own, so that it also reaches a log, where there is no bar.
    """
    stderr = console.Console(stderr=True)
    note_column = progress.TextColumn("{task.fields[note]}", markup=False)
    columns = (*progress.Progress.get_default_columns(), note_column)
    with progress.Progress(*columns, console=stderr, transient=True, disable=not stderr.is_terminal) as bar:
        task = bar.add_task(title, total=None, note="")
        last_warning, next_warning_at = "", 0.0

        def report(done: int, total: int | None, note: str = "") -> None:
            nonlocal last_warning, next_warning_at
            note, _, trouble = note.partition("\n")
            bar.update(task, completed=done, total=total, note=note)
            if trouble and trouble != last_warning and time.monotonic() >= next_warning_at:
                echo(f"{done:,} of {total:,} done. {trouble}", err=True)
                last_warning, next_warning_at = trouble, time.monotonic() + _WARN_EVERY_SECONDS

        yield report


def _take_model_options(arguments: dict[str, Any]) -> ModelOptions:
    options = given(**{option.name: arguments.pop(option.name) for option in MODEL_OPTIONS})
    if "template" in options:
        options["template"] = _read_template(options["template"])
    if options.get("temperature", "0").lower() in ("none", ""):
        options["temperature"] = None
    return options


def _read_template(file: Path) -> str:
    try:
        with file.open(encoding="utf-8-sig") as opened:
            return opened.read(renderer.MAX_TEMPLATE_LENGTH + 1)
    except UnicodeDecodeError:
        raise WorkbenchError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
