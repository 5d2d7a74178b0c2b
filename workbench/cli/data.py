"""Commands: import and export."""

import typer

app = typer.Typer()
