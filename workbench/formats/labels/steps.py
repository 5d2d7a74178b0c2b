"""The wrong steps that a file of labels marks."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from workbench.formats.labels.values import is_empty, judgements_in
from workbench.formats.tables.json_values import as_text, small_number
from workbench.formats.tables.sources import BadRowError, quoted


class Mark(NamedTuple):
    step: int
    position: int  # in the cell's list, where other columns may list each failure's category or reason


def marks_in(cell: Any) -> list[Mark]:
    """Read a step's number, or a list of them, lowest first."""
    values = [score.value for score in judgements_in(cell)]
    if len(values) == 1 and isinstance(values[0], str):
        values = values[0].replace(";", ",").replace("|", ",").split(",")
        if [value.strip() for value in values[1:]] == ["0"]:  # 3,0 has a decimal comma
            del values[1]
    return sorted(Mark(_step(value), at) for at, value in enumerate(values) if not is_empty(value))


def reason_for(mark: Mark | None, cell: Any) -> str:
    """Where each failure has its own reason, return that of the marked one."""
    if not isinstance(cell, list):
        return as_text(cell)
    if mark and mark.position < len(cell):
        return as_text(cell[mark.position])
    return "\n".join(filter(None, map(as_text, cell)))


def first_mark_of(mode: str, marks: Sequence[Mark], modes_listed: Sequence[str | None]) -> Mark | None:
    """Find a mode's first wrong step. With several modes listed, each needs a step at its own position."""
    if set(modes_listed) == {mode}:
        return min(marks, default=None)
    if sorted(mark.position for mark in marks) != list(range(len(modes_listed))):
        return None
    return min((mark for mark in marks if modes_listed[mark.position] == mode), default=None)


def _step(value: Any) -> int:
    number = small_number(value)
    if number is None or not number.is_integer() or number < 1:
        raise BadRowError(f"its step is {quoted(as_text(value))}. Steps are whole numbers, counted from 1.")
    return int(number)
