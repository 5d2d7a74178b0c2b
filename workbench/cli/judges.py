"""Commands: judge."""

import typer

app = typer.Typer()
