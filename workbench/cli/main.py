"""All the commands that work on a project, in the order of the work."""

import typer

from workbench.cli import (
    calibration,
    data,
    judges,
    labelling,
    modes,
    pairwise,
    rates,
    runs,
    scores,
    team,
    upkeep,
)

commands = typer.Typer()
for group in (data, modes, labelling, team, judges, runs, calibration, rates, pairwise, scores, upkeep):
    commands.add_typer(group.app)
