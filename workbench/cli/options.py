"""Options that several commands take, and how their values are read."""

from pathlib import Path
from typing import Annotated, Any

import typer

from workbench.core.errors import WorkbenchError


def option(metavar: str | None, text: str, *names: str, panel: str | None = None) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=panel)


BaseUrl = Annotated[str | None, option("URL", "The server, if not the provider's own.")]
KeyEnv = Annotated[str | None, option("NAME", "The environment variable with the key.")]
MaxTokens = Annotated[int | None, option("N", "The longest reply, with its reasoning.")]
ReasoningEffort = Annotated[str | None, option("LEVEL", "Such as low or high, for a model that reasons.")]
SelfJudging = Annotated[bool | None, option(None, "Let a model judge its own answers. Reports say so.")]
Template = Annotated[Path | None, option("FILE", "Your own prompt, as a Jinja template.")]
Show = Annotated[list[str] | None, option("PART", "Also show system, history, context or tools. Repeatable.")]
Where = Annotated[list[str] | None, option("COL=VALUE", "Read only these rows. Repeatable.")]
VersionNumber = Annotated[int | None, option("N", "Default: the current version.")]
DryRun = Annotated[bool, option(None, "Only estimate the work and its cost.", "--dry-run")]
Comparison = Annotated[
    str | None, option("NAME", "Default: the project's only one.", "--comparison", "--name")
]


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def conditions(where: list[str] | None) -> dict[str, str] | None:
    if any("=" not in condition for condition in where or ()):
        raise WorkbenchError("--where takes COLUMN=VALUE, such as criterion=faithfulness.")
    return dict(condition.split("=", 1) for condition in where) if where else None


def template_in(file: Path | None) -> str | None:
    from workbench.prompts.renderer import MAX_TEMPLATE_LENGTH

    if file is None:
        return None
    try:
        with file.open(encoding="utf-8-sig") as opened:
            return opened.read(MAX_TEMPLATE_LENGTH + 1)
    except UnicodeDecodeError:
        raise WorkbenchError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
