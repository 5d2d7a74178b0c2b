"""Commands: estimate, audit, plan and gate."""

import typer

app = typer.Typer()
