"""Commands: labelling, agreement and invites."""

import typer

app = typer.Typer()
