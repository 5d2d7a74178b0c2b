"""The list of commands. A command's module is loaded only when the command is named."""

import json
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from workbench.cli.console import replace_unprintable_characters
from workbench.cli.deferred import deferred_imports
from workbench.cli.repeats import refuse_repeats

# Each command's module under `cli`, and the first sentence of its help, in the order of the work.
COMMANDS = {
    "import": ("data", "Import traces, with their labels and recorded verdicts."),
    "export": ("data", "Export data."),
    "batches": ("data", "List the batches of traces."),
    "traces": ("traces", "Search and filter traces."),
    "note": ("notes.noting", "Note what is wrong with traces, and group the notes."),
    "mode": ("labelling.modes", "Define failure modes."),
    "label": ("labelling.labels", "Label one trace."),
    "withdraw": ("labelling.labels", "Undo all of one labeller's labels."),
    "agreement": ("labelling.labels", "Show how well labellers agree, and the judges with them."),
    "split": ("labelling.labels", "Deal newly labelled traces into train, dev and test."),
    "retire": ("labelling.labels", "Move a worn test split into dev, for good."),
    "judge": ("judges.editing", "Make judges and tune them on dev."),
    "run": ("runs", "Judge the traces that are not judged yet."),
    "validate": ("judges.validation", "Open the sealed test split to measure a judge."),
    "status": ("status", "Show where each failure mode stands, and the next step."),
    "estimate": ("rates", "Estimate a batch's pass rate."),
    "audit": ("audits", "Draw a sample of a batch for the experts to label blind."),
    "plan": ("rates", "Find the cheapest way to a narrower interval."),
    "trend": ("rates", "Show the pass rates of the batches that a judge has run on."),
    "slices": ("rates", "Show a batch's pass rate by date, system or metadata field."),
    "difference": ("releases", "Compare the pass rates of two batches."),
    "overview": ("scorecard", "Show the scorecard of all failure modes."),
    "gate": ("releases", "Check a judge and a batch against limits, for CI."),
    "report": ("rates", "Write the report on a judge."),
    "compare": ("pairs.comparing", "Judge systems' answers in pairs."),
    "rank": ("pairs.comparing", "Rank systems by their matches."),
    "pairs": ("pairs.checking", "Read a comparison's matches, and check its judge."),
    "scorer": ("scores.scorers", "Make scorers, and pass/fail judges of them."),
    "score": ("scores.scoring", "Score a batch, or read recorded scores."),
    "probe": ("probes", "Probe a judge on dev for bias."),
    "invite": ("admin", "Make a sign-in link, revoke it, or list the invites."),
    "backup": ("admin", "Take a consistent copy while people work."),
    "restore": ("admin", "Fill a new or empty project from a backup."),
    "copy": ("admin", "Copy the project into Postgres, or out of it."),
    "delete": ("admin", "Erase a batch for privacy."),
}


def commands_in(module: str) -> dict[str, Any]:
    with deferred_imports():
        feature = import_module(f"workbench.cli.{module}")
    root = typer.Typer(add_completion=False, rich_markup_mode=None)
    root.add_typer(feature.app)
    return dict(typer.main.get_group(root).commands)


class Commands(TyperGroup):
    """Each command starts as a stand-in with its one line of help, which is all that `--help` needs."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        replace_unprintable_characters()
        for name, (_, summary) in COMMANDS.items():
            self.add_command(TyperCommand(name, help=summary))
        return super().main(*args, **kwargs)

    def parse_args(self, context: Any, args: list[str]) -> list[str]:
        refuse_repeats(context, args)
        return super().parse_args(context, args)

    def resolve_command(self, context: Any, args: list[str]) -> Any:
        if args[0] in COMMANDS:
            module, _ = COMMANDS[args[0]]
            self.commands.update(commands_in(module))
        return super().resolve_command(context, args)

    def invoke(self, context: Any) -> Any:
        """A mistyped command line is bad input like any other, so --json gets its one object."""
        as_json = "--json" in context.args
        try:
            return super().invoke(context)
        except typer.TyperException as error:
            if as_json:
                typer.echo(json.dumps({"error": error.format_message()}))
            raise
