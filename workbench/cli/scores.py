"""Commands: score and probe."""

import typer

app = typer.Typer()
