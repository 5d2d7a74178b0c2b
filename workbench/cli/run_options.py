"""The options of every command that calls a model: one for each field of RunOptions."""

import inspect
from dataclasses import fields
from typing import Annotated, Any

import typer

from workbench.models.options import RunOptions

_PRICE = "DOLLARS", "For a million tokens. Default: the list price."
_HELP = {
    "concurrency": ("N", "The most calls in flight at once."),
    "max_cost": ("DOLLARS", "Stop before spending more."),
    "input_price": _PRICE,
    "output_price": _PRICE,
    "retry": (None, "Ask again where a reply held no verdict."),
    "timeout": ("SECONDS", "For one attempt at a call."),
    "scheduler": ("ADDRESS", "Make the calls from Dask workers."),
}


def _parameter(name: str, kind: Any, default: object) -> inspect.Parameter:
    metavar, text = _HELP[name]
    option = typer.Option(f"--{name.replace('_', '-')}", metavar=metavar, help=text, rich_help_panel="Calls")
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )


RUN_OPTIONS = [_parameter(field.name, field.type, field.default) for field in fields(RunOptions)]
