"""The `workbench` command: the one place that knows both the CLI and the app."""

import atexit
import gc
from typing import Annotated

import typer

from workbench.cli.console import user_errors
from workbench.cli.main import Commands
from workbench.cli.options import JsonOption, ProjectOption
from workbench.cli.repeats import SingleValueCommand
from workbench.core.garbage import RARELY

atexit.register(gc.freeze)  # or Python would search the whole heap for garbage as it ends
app = typer.Typer(cls=Commands, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version  # here, since it would slow the start of every command

        typer.echo(f"workbench {version('judge-workbench')}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def main(
    context: typer.Context,
    project: ProjectOption = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find out whether an LLM judge is right, and correct the numbers it reports. Alone, it opens the app."""
    gc.set_threshold(RARELY, 2, 2)
    if context.invoked_subcommand is None:
        ui(context)


@app.command(cls=SingleValueCommand)
def ui(
    context: typer.Context,
    project: ProjectOption = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Default: 8501, or the next free.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open a browser tab.")] = True,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but the local one turns invites on.")
    ] = "127.0.0.1",
    public_url: Annotated[
        str | None, typer.Option(help="The address that others open, as behind a proxy. Turns invites on.")
    ] = None,
    demo: Annotated[
        bool, typer.Option("--demo", help="Open the demo even where there is a project.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Open the app, on the demo where there is no project."""
    from workbench.app.server.launcher import launch  # here, so that no other command loads the server

    with user_errors(as_json=as_json):
        location = project or context.find_root().params["project"]
        launch(
            location, host=host, port=port, public_url=public_url, browser=browser, demo=demo, as_json=as_json
        )


if __name__ == "__main__":
    app(prog_name="workbench")
