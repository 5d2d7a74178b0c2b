"""Options that several commands take, and how their values are read."""

from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any

import typer

from workbench.core.errors import WorkbenchError
from workbench.models.options import RunOptions


def option(metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


def _keyword(name: str, annotation: Any, default: object = None) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _run_option(name: str, metavar: str | None, text: str) -> Parameter:
    flag = option(metavar, text, f"--{name.replace('_', '-')}")
    return _keyword(name, Annotated[RunOptions.__annotations__[name], flag], getattr(RunOptions(), name))


ProjectOption = Annotated[
    str | None,
    option(
        "DIR",
        "The project's folder or Postgres URL. Default: WORKBENCH_PROJECT, else ./workbench-project.",
        "--project",
    ),
]
JsonOption = Annotated[bool, option(None, "Print one JSON object.", "--json")]
BaseUrl = Annotated[str | None, option("URL", "The server, if not the provider's own.")]
KeyEnv = Annotated[str | None, option("NAME", "The environment variable with the key.")]
_Effort = Annotated[str | None, option("LEVEL", "Such as low or high, for a model that reasons.")]
_SelfJudging = Annotated[bool | None, option(None, "Let a model judge its own answers. Reports say so.")]
_Temperature = Annotated[str | None, option("T", "From 0 (the default) to 2, or 'none' for the model's own.")]
Show = Annotated[
    list[str] | None,
    option("PART", "Show only these of system, history, context, tools and closing. Repeatable."),
]
Where = Annotated[list[str] | None, option("COL=VALUE", "Read only these rows. Repeatable.")]
VersionNumber = Annotated[int | None, option("N", "Default: the current version.")]
Batches = Annotated[list[str] | None, option("NAME", "The batch of traces. Repeat it to pool several.")]
Since = Annotated[str | None, option("DAY", "The first day, such as 2026-12-01, in UTC.")]
Until = Annotated[str | None, option("DAY", "The last day.")]
DryRun = Annotated[bool, option(None, "Only estimate the work and its cost.", "--dry-run")]
Winners = Annotated[str | None, option("CODES", 'What a file\'s own results mean, as in "1=A, 0=B, 2=tie".')]
Comparison = Annotated[
    str | None, option("NAME", "Default: the project's only one.", "--comparison", "--name")
]

PROJECT_OPTIONS = [_keyword("project", ProjectOption), _keyword("as_json", JsonOption, False)]
MODEL_OPTIONS = [
    _keyword("template", Annotated[Path | None, option("FILE", "Your own prompt, as a Jinja template.")]),
    _keyword("base_url", BaseUrl),
    _keyword("key_env", KeyEnv),
    _keyword("temperature", _Temperature),
    _keyword("max_tokens", Annotated[int | None, option("N", "The longest reply, with its reasoning.")]),
    _keyword("reasoning_effort", _Effort),
    _keyword("allow_self_judging", _SelfJudging),
]
RUN_OPTIONS = [
    _run_option("concurrency", "N", "The most calls in flight at once."),
    _run_option("max_cost", "DOLLARS", "Stop before spending more."),
    _run_option("input_price", "DOLLARS", "For a million tokens. Default: the list price."),
    _run_option("output_price", "DOLLARS", "For a million tokens. Default: the list price."),
    _run_option("retry", None, "Ask again where a reply held no verdict."),
    _run_option("timeout", "SECONDS", "For one attempt at a call."),
    _run_option("scheduler", "ADDRESS", "Make the calls from Dask workers."),
]


def given(**options: object) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def conditions(where: list[str] | None) -> dict[str, str] | None:
    if any("=" not in condition for condition in where or ()):
        raise WorkbenchError("--where takes COLUMN=VALUE, such as criterion=faithfulness.")
    values: dict[str, str] = {}
    for condition in where or ():
        column, value = condition.split("=", 1)
        if values.setdefault(column, value) != value:
            raise WorkbenchError(f"--where gives two values for {column!r}, and no row can hold both.")
    return values or None
