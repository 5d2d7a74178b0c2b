"""Matches that were judged elsewhere: `model_a, model_b, winner` tables and AlpacaEval's annotations."""

from pathlib import Path
from typing import NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.formats import alpaca, match_results
from workbench.formats.match_results import Cells, ResultReader
from workbench.formats.tables.column_names import CRITIQUES, LABELLERS, REASONS, snake_case
from workbench.formats.tables.json_values import as_text, cell_text, listed, small_number
from workbench.formats.tables.table import Table
from workbench.pairwise.matches import Match

_WINNERS = ("winner", "verdict", "result", "outcome", "choice")
# For each part of a match, the names of its column. Earlier names win.
_COLUMNS = {
    "model_a": ("model_a", "system_a", "generator_1", "model_1", "model1", "left", "a"),
    "model_b": ("model_b", "system_b", "generator_2", "model_2", "model2", "right", "b"),
    "result": (*_WINNERS, "score_a", "preference"),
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
_ALPACA_COLUMNS = ("generator_1", "generator_2", "output_1", "output_2")
LABEL_ID = "label_id"


class RecordedLabel(NamedTuple):
    match: Match
    label_id: int | None = None  # of the stored label that the row was exported from


def read_matches(path: Path, winners: str | None = None) -> list[Match]:
    """Read one match for each row, in order. A row that cannot be understood refuses the file.

    `winners` says what the values of the result's column mean, as in "1=A, 0=B".
    """
    return _matches_in(Table.load(path), path, winners)


def read_pair_labels(path: Path, winners: str | None = None) -> list[RecordedLabel]:
    """Read experts' preferences, which are matches that our own export also numbers."""
    table = Table.load(path)
    numbers = (small_number(row.text(LABEL_ID)) for row in table)
    label_ids = (int(number) if number else None for number in numbers)
    return list(map(RecordedLabel, _matches_in(table, path, winners), label_ids))


def _matches_in(table: Table, path: Path, winners: str | None) -> list[Match]:
    table.require_rows()
    named = {part: table.first_named(names) for part, names in _COLUMNS.items()}
    columns = {part: column for part, column in named.items() if column}
    result = snake_case(columns.get("result", ""))
    if result != "preference" and not (result and {"model_a", "model_b"} <= columns.keys()):
        raise WorkbenchError(
            f"{path.name} needs the columns model_a, model_b and winner, or AlpacaEval's preference. "
            f"Its columns are: {table.column_list}."
        )
    default_names = {"model_a": "baseline", "model_b": path.stem}
    if path.stem == "annotations":
        default_names["model_b"] = path.resolve().parent.name
    rows: list[Cells] = [
        default_names | {part: row.get(name) for part, name in columns.items()} for _, row in table.head
    ]
    has_alpaca_columns = table.first_named(_ALPACA_COLUMNS) or columns.keys().isdisjoint(default_names)
    is_alpaca = result == "preference" and bool(has_alpaca_columns)
    score = _result_reader(table, result, rows, winners, is_alpaca=is_alpaca)
    a_first = not is_alpaca and score is not match_results.alpaca_score
    matches = []
    for (number, _), cells in zip(table.head, rows, strict=True):
        try:
            matches.append(_match(cells, score(cells), a_first=a_first))
        except WorkbenchError as error:
            raise table.source.error(error, number) from None
    return matches


def _result_reader(
    table: Table, column: str, rows: list[Cells], winners: str | None, *, is_alpaca: bool
) -> ResultReader:
    meanings = match_results.parse_meanings(winners)
    if column == "score_a":
        return match_results.given_score
    if column in _WINNERS or meanings or match_results.names_winners(rows):
        return match_results.winner_reader(rows, meanings)
    doubt = match_results.doubt_about_scale(rows, has_alpaca_columns=is_alpaca)
    if doubt:
        raise table.source.error(doubt)
    return match_results.alpaca_score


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
    judge = cell_text(cells.get("judge"))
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
        judge="" if judge == alpaca.NO_ANNOTATOR else judge,
        a_first=a_first,
    )
