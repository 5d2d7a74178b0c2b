"""All the commands that work on a project, in the order of the work."""

import typer

from workbench.cli import (
    calibration,
    data,
    judges,
    labelling,
    labels,
    modes,
    pairwise,
    rates,
    runs,
    scores,
    upkeep,
)

commands = typer.Typer()
for group in (data, modes, labelling, labels, judges, runs, calibration, rates, pairwise, scores, upkeep):
    commands.add_typer(group.app)
