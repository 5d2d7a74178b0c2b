"""Commands: split, validate and report."""

import typer

app = typer.Typer()
