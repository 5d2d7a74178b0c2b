"""The turn for an input or output of a shape that we do not know."""

from typing import Any

from workbench.formats.tables.json_values import as_text
from workbench.formats.tables.sources import quoted
from workbench.formats.tables.table import fields_in
from workbench.formats.traces.messages.chats import Turn


def unread_turn(role: str, value: Any, path: str) -> Turn:
    """Make a turn that refuses its row with the fields seen, unless the user has named a column for it."""
    part = "question" if role == "user" else "answer"
    problem = f"no field was recognised as the {part}. Name it with --{part}, from: {fields_in(value, path)}."
    if isinstance(value, str):
        problem = f"its {part} is a printed Python object, {quoted(value)}. Name another field with --{part}."
    if path:
        problem += f" To take it as it is, name {path!r}."
    return Turn(role, as_text(value), unread=problem)
