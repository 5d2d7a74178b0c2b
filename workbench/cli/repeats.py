"""Refuses an option that takes one value and was given two. Typer would silently keep the last."""

from copy import copy
from typing import Any

from typer.core import TyperCommand, TyperOption


class SingleValueCommand(TyperCommand):
    def parse_args(self, context: Any, args: list[str]) -> list[str]:
        refuse_repeats(context, args)
        return super().parse_args(context, args)


def refuse_repeats(context: Any, args: list[str]) -> None:
    """Parse the words once more, as if every option were repeatable. `--project` may precede the command."""
    parser = TyperCommand("").make_parser(context)
    single = []
    for option in context.command.params:
        if isinstance(option, TyperOption):
            repeatable = copy(option)
            repeatable.multiple = True
            repeatable.add_to_parser(parser, context)
            if not option.multiple:
                single.append(option)
    given, _, _ = parser.parse_args(list(args))
    for option in single:
        earlier = context.find_root().params.get(option.name)
        values = {*given.get(option.name or "", ()), earlier} - {None}
        if len(values) > 1:
            flags = " or ".join([*option.opts, *option.secondary_opts])
            context.fail(f"{flags} takes one value, and was given more than once. Keep the one you mean.")
