"""Matches that were judged elsewhere: `model_a, model_b, winner` tables and AlpacaEval's annotations."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.formats import alpaca
from workbench.formats.tables.column_names import CRITIQUES, LABELLERS, REASONS, snake_case
from workbench.formats.tables.json_values import as_text, cell_text, listed, small_number
from workbench.formats.tables.sources import quoted
from workbench.formats.tables.table import Table
from workbench.pairwise.matches import DRAW, Match

# For each part of a match, the names of its column. Earlier names win.
_COLUMNS = {
    "model_a": ("model_a", "system_a", "generator_1", "model_1", "model1", "left", "a"),
    "model_b": ("model_b", "system_b", "generator_2", "model_2", "model2", "right", "b"),
    "winner": ("winner", "verdict", "result", "outcome", "choice"),
    "score_a": ("score_a",),
    "preference": ("preference",),
    "question_id": ("question_id", "prompt_id", "qid", "instruction_id", "example_id", "task_id", "item_id"),
    "question": ("question", "instruction", "prompt", "input", "query"),
    "id": ("question_no", "question_number", "question_index", "item", "id"),
    "turn": ("turn",),
    "group": ("group", "group_id", "conversation_id"),
    "answer_a": ("answer_a", "response_a", "output_a", "output_1"),
    "answer_b": ("answer_b", "response_b", "output_b", "output_2"),
    "critiques": ("critiques", *CRITIQUES, *REASONS),
    "dataset": ("dataset",),
    "judge": (*LABELLERS, "judge"),
}
_SIDES = {
    **dict.fromkeys(("model_a", "a", "system_a", "model_1", "left", "first"), 1.0),
    **dict.fromkeys(("model_b", "b", "system_b", "model_2", "right", "second"), 0.0),
    **dict.fromkeys(("tie", "tied", "draw", "tie_bothbad", "both_bad", "bothbad", "tie_inconsistent"), DRAW),
}
_NO_VERDICT = ("", "none", "null", "nan", "na", "n_a", "error", "no_verdict")
LABEL_ID = "label_id"
Cells = Mapping[str, Any]  # by part


class RecordedLabel(NamedTuple):
    match: Match
    label_id: int | None = None  # of the stored label that the row was exported from


def read_matches(path: Path) -> list[Match]:
    """Read one match for each row, in order. A row that cannot be understood refuses the file."""
    return _matches_in(Table.load(path), path)


def read_pair_labels(path: Path) -> list[RecordedLabel]:
    """Read experts' preferences, which are matches that our own export also numbers."""
    table = Table.load(path)
    numbers = (small_number(row.text(LABEL_ID)) for row in table)
    label_ids = (int(number) if number else None for number in numbers)
    return list(map(RecordedLabel, _matches_in(table, path), label_ids))


def _matches_in(table: Table, path: Path) -> list[Match]:
    table.require_rows()
    named = {part: table.first_named(names) for part, names in _COLUMNS.items()}
    columns = {part: column for part, column in named.items() if column}
    has_result = bool(columns.keys() & {"winner", "score_a"})
    is_alpaca = "preference" in columns and not has_result
    if not is_alpaca and not (has_result and {"model_a", "model_b"} <= columns.keys()):
        raise WorkbenchError(
            f"{path.name} needs the columns model_a, model_b and winner, or AlpacaEval's preference. "
            f"Its columns are: {table.column_list}."
        )
    records = [(number, {part: row.get(name) for part, name in columns.items()}) for number, row in table]
    default_names = {"model_a": "baseline", "model_b": path.stem}
    if path.stem == "annotations":
        default_names["model_b"] = path.resolve().parent.name
    score: Callable[[Cells], float | None] = _given_score
    if is_alpaca:
        score = _alpaca_score
    elif "winner" in columns:
        score = _winner_reader([cells for _, cells in records])
    matches = []
    for number, cells in records:
        try:
            matches.append(_match(default_names | cells, score(cells), a_first=not is_alpaca))
        except WorkbenchError as error:
            raise table.source.error(error, number) from None
    return matches


def read_difficulty(path: Path) -> dict[str, float]:
    """Read each instruction's difficulty, by the instruction's text."""
    table = Table.load(path)
    question_column = table.first_named(("instruction", "question")) or "instruction"
    value_column = table.first_named(("instruction_difficulty", "difficulty")) or "difficulty"
    difficulties: dict[str, float] = {}
    for row in table:
        question, value = row.text(question_column), small_number(row.text(value_column))
        if not question or value is None or abs(value) > 1000 or difficulties.get(question, value) != value:
            raise table.source.error(
                "each row needs an `instruction` of its own, and its `instruction_difficulty` as a number. "
                "Rows join by instruction, not by position.",
                row.number,
            )
        difficulties[question] = value
    return difficulties


def _match(cells: Cells, score: float | None, *, a_first: bool) -> Match:
    model_a, model_b = cell_text(cells["model_a"]), cell_text(cells["model_b"])
    if not (model_a and model_b):
        raise WorkbenchError("a system's name is missing. Fill it in, or remove the row.")
    question = as_text(cells.get("question"))
    key = cell_text(cells.get("question_id")) or question.strip() or cell_text(cells.get("id"))
    if key.endswith(".0") and key[:-2].isdigit():  # as pandas saves a column of numbers with a gap
        key = key[:-2]
    group, turn = cell_text(cells.get("group")), cell_text(cells.get("turn"))
    if key and turn:
        key, group = f"{key}, turn {turn}", group or key
    answers = {side: as_text(cells[side]) for side in ("answer_a", "answer_b") if cells.get(side) is not None}
    return Match(
        question_id=key,
        model_a=model_a,
        model_b=model_b,
        score_a=score,
        question=question,
        answer_a=answers.get("answer_a"),
        answer_b=answers.get("answer_b"),
        critiques=tuple(map(as_text, listed(cells.get("critiques") or []))),
        group=group,
        dataset=cell_text(cells.get("dataset")),
        judge=cell_text(cells.get("judge")),
        a_first=a_first,
    )


def _winner_reader(rows: list[Cells]) -> Callable[[Cells], float | None]:
    """Make the function that reads a row's winner as A's share of the win.

    Where systems are called A or B, the rest of the file shows whether those words mean names or sides.
    """

    def readings(cells: Cells) -> tuple[float | None, float | None]:
        """Read the winner as a system's name, and as a side."""
        winner = cell_text(cells["winner"]).casefold()
        by_name = {cell_text(cells["model_b"]).casefold(): 0.0, cell_text(cells["model_a"]).casefold(): 1.0}
        return by_name.get(winner), _SIDES.get(snake_case(winner))

    seen = {readings(cells) for cells in rows}
    uses_names = any(name is not None and side is None for name, side in seen)
    uses_sides = any(name is None and side not in (None, DRAW) for name, side in seen)

    def read(cells: Cells) -> float | None:
        name, side = readings(cells)
        if None not in (name, side) and name != side and uses_names and uses_sides:
            raise WorkbenchError(
                f"the winner {quoted(cells['winner'])} could be a system or a side. Write model_a or model_b."
            )
        if name is None and side is None and not _says_no_verdict(cells["winner"]):
            raise WorkbenchError(
                f"the winner {quoted(cells['winner'])} is neither of the row's systems. "
                "Write model_a, model_b, tie or a system's name, or leave it empty for no verdict."
            )
        if name is None or (uses_sides and side is not None):
            return side
        return name

    return read


def _alpaca_score(cells: Cells) -> float | None:
    return alpaca.score_of(small_number(cells["preference"]))


def _given_score(cells: Cells) -> float | None:
    score = small_number(cells["score_a"])
    if (score is None and not _says_no_verdict(cells["score_a"])) or not 0 <= (score or 0) <= 1:
        raise WorkbenchError(f"score_a is {quoted(cells['score_a'])}. It runs from 0 (B wins) to 1 (A wins).")
    return score


def _says_no_verdict(cell: object) -> bool:
    return snake_case(cell_text(cell).casefold()) in _NO_VERDICT
