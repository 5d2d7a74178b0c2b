"""Reading a recorded match's result as A's share of the win. The whole column shows what its values mean."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.formats import alpaca
from workbench.formats.tables.column_names import snake_case
from workbench.formats.tables.json_values import cell_text, small_number
from workbench.formats.tables.sources import quoted
from workbench.pairwise.matches import DRAW

Cells = Mapping[str, Any]  # one row, by the part of a match; the result is under "result"
ResultReader = Callable[[Cells], float | None]
Meanings = Mapping[str | float, float | None]  # A's share for each value that the user has explained

_SIDE_WORDS = ("model", "system", "answer", "response", "output", "generator")
_SIDES = {
    **dict.fromkeys(("a", "left", "first", *(f"{word}_{end}" for word in _SIDE_WORDS for end in "a1")), 1.0),
    **dict.fromkeys(
        ("b", "right", "second", *(f"{word}_{end}" for word in _SIDE_WORDS for end in "b2")), 0.0
    ),
    **dict.fromkeys(("tie", "tied", "draw", "tie_bothbad", "both_bad", "bothbad", "tie_inconsistent"), DRAW),
}
_NO_VERDICT = ("", "none", "null", "nan", "na", "n_a", "error", "no_verdict")
_EXPLAIN = 'what each value means (--winners), as in "1=A, 0=B, 2=tie"'


def parse_meanings(winners: str | None) -> Meanings:
    """Read a text such as "1=A, 0=B, 2=tie, -1=none"."""
    meanings: dict[str | float, float | None] = {}
    for entry in filter(str.strip, (winners or "").split(",")):
        value, _, side = (part.strip() for part in entry.rpartition("="))
        is_side = snake_case(side) in _SIDES or (side and _says_no_verdict(side))
        if not value or not is_side or _value(value) in meanings:
            raise WorkbenchError(
                f"Cannot use {quoted(entry.strip())}. Give each value once, with A, B, tie or none, "
                'as in "1=A, 0=B, 2=tie".'
            )
        meanings[_value(value)] = _SIDES.get(snake_case(side))
    return meanings


def winner_reader(rows: Sequence[Cells], meanings: Meanings) -> ResultReader:
    """Read each winner as a side, a system's name, or a value that the user has explained.

    Where systems are called A or B, the rest of the file shows whether those words mean names or sides.
    """

    def texts(cells: Cells) -> tuple[str, str, str]:
        return cell_text(cells["result"]), cell_text(cells["model_a"]), cell_text(cells["model_b"])

    readings = {row: _as_name_and_side(*row) for row in set(map(texts, rows))}
    uses_names = any(name is not None and side is None for name, side in readings.values())
    uses_sides = any(name is None and side not in (None, DRAW) for name, side in readings.values())

    def read(cells: Cells) -> float | None:
        winner = cells["result"]
        if meanings and _value(winner) in meanings:
            return meanings[_value(winner)]
        name, side = readings[texts(cells)]
        if None not in (name, side) and name != side and uses_names and uses_sides:
            raise WorkbenchError(
                f"the winner {quoted(winner)} could be a system or a side. Write model_a or model_b."
            )
        if name is None and side is None and not _says_no_verdict(winner):
            raise WorkbenchError(
                f"the winner {quoted(winner)} is neither of the row's systems. Write model_a, model_b, tie "
                f"or a system's name, leave it empty for no verdict, or say {_EXPLAIN}."
            )
        if name is None or (uses_sides and side is not None):
            return side
        return name

    return read


def names_winners(rows: Sequence[Cells]) -> bool:
    """Tell whether a column of preferences holds words, where AlpacaEval's holds numbers."""
    worded = [cells for cells in rows if small_number(cells["result"]) is None]
    spoken = [cells for cells in worded if not _says_no_verdict(cells["result"])]
    has_numbers = len(worded) < len(rows)
    return any(
        not has_numbers
        or _as_name_and_side(*(cell_text(cells[part]) for part in ("result", "model_a", "model_b")))
        != (None, None)
        for cells in spoken
    )


def doubt_about_scale(rows: Sequence[Cells], *, has_alpaca_columns: bool) -> str:
    """Say why these preferences may not be on AlpacaEval's scale of 1 to 2. Empty if they surely are.

    Its own files also hold 0 for a draw and other numbers for a failure, which mean other things elsewhere.
    """
    numbered = [(small_number(cells["result"]), cells) for cells in rows]
    numbers = {number for number, _ in numbered if number is not None}
    strays = {number for number in numbers if not 1 <= number <= 2}
    if any(1 < number <= 2 for number in numbers):
        is_sure = has_alpaca_columns or not strays
    else:  # as where a system never wins, and draws only by giving the baseline's answer
        others = [cells for number, cells in numbered if number in strays]
        is_sure = not numbers or (has_alpaca_columns and all(map(_has_identical_answers, others)))
    if is_sure:
        return ""
    shown = ", ".join(f"{number:g}" for number in sorted(numbers)[:6]) + ", …" * (len(numbers) > 6)
    return (
        f"its preferences are {shown}, which do not show which system won. Say {_EXPLAIN}. "
        "If they are A's share of the win, from 0 to 1, rename the column score_a."
    )


def alpaca_score(cells: Cells) -> float | None:
    return alpaca.score_of(small_number(cells["result"]))


def given_score(cells: Cells) -> float | None:
    score = small_number(cells["result"])
    if (score is None and not _says_no_verdict(cells["result"])) or not 0 <= (score or 0) <= 1:
        raise WorkbenchError(f"score_a is {quoted(cells['result'])}. It runs from 0 (B wins) to 1 (A wins).")
    return score


def _as_name_and_side(winner: str, model_a: str, model_b: str) -> tuple[float | None, float | None]:
    by_name = {model_b.casefold(): 0.0, model_a.casefold(): 1.0}
    return by_name.get(winner.casefold()), _SIDES.get(snake_case(winner.casefold()))


def _has_identical_answers(cells: Cells) -> bool:
    return cells.get("answer_a") is not None and cells["answer_a"] == cells.get("answer_b")


def _value(cell: object) -> str | float:
    """Make 1, "1" and "1.0" one value, and likewise true and "TRUE"."""
    number = small_number(cell)
    return cell_text(cell).casefold() if number is None else number


def _says_no_verdict(cell: object) -> bool:
    return snake_case(cell_text(cell).casefold()) in _NO_VERDICT
