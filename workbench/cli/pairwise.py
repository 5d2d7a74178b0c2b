"""Commands: compare and rank."""

import typer

app = typer.Typer()
