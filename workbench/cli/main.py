"""All the commands that work on a project, in the order of the work."""

import typer

from workbench.cli import admin, data, probes, rates, runs, status
from workbench.cli.judges import editing, validation
from workbench.cli.labelling import labels, modes
from workbench.cli.pairs import comparing
from workbench.cli.scores import scoring

commands = typer.Typer()
for group in (
    data,
    modes,
    labels,
    editing,
    runs,
    validation,
    status,
    rates,
    comparing,
    scoring,
    probes,
    admin,
):
    commands.add_typer(group.app)
