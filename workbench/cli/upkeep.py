"""Commands: backup, copy and delete."""

import typer

app = typer.Typer()
