"""Commands: run."""

import typer

app = typer.Typer()
