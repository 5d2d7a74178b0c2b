"""Scores, label probabilities, experts' ratings and scored examples in users' files."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.paths import File
from workbench.core.verdicts import Cause, NoVerdict
from workbench.formats.columns import find_column, no_such_column
from workbench.formats.json_values import cell_text, small_number
from workbench.formats.rows import read_rows
from workbench.formats.sources import Row, shown
from workbench.scoring.geval import MIN_MASS, expected_score
from workbench.scoring.scale import Scale, Score

_IDS = ("id", "trace_id", "text_id", "_id")
_NUMBERED = re.compile(r"(\D*?)(-?\d+)(\D*)")
_DECIMAL_COMMA = re.compile(r"^(?![-+]?[1-9]\d{0,2},\d{3}$)([-+]?\d+),(\d+)$")
_FOOTER = re.compile(r"(grand )?totals?|sum|average|avg|mean|median|overall|count|min|max", re.IGNORECASE)
_MOST_AFTER_ROUNDING = 1.05  # of probabilities that add up to 1
_MISSING = Score(NoVerdict(Cause.NOT_RECORDED, "The file has no score for this trace."))


class Recorded(NamedTuple):
    scale: Scale
    weighted: bool  # the scores come from probabilities
    scores: dict[str, Score]  # by id
    rows: dict[str, dict[str, Any]]  # by id


class _Sheet:
    """A file's rows, with errors that say where they are."""

    def __init__(self, file: File) -> None:
        self.name = Path(file).name
        self.rows = list(read_rows(file))
        while self.rows and _sums_up(self.rows[-1][1]):
            self.rows.pop()
        self.columns = list(dict.fromkeys(column for _, row in self.rows for column in row))
        if not self.rows:
            raise WorkbenchError(f"{self.name} has no rows.")

    def column(self, *names: str) -> str:
        for name in names:
            if found := find_column(name, self.columns):
                return found
        raise WorkbenchError(f"{self.name}: {no_such_column(names[0], self.columns)}")

    def text(self, row: Row, column: str) -> str:
        if not (text := cell_text(row[1].get(column))):
            raise self.error(row, f"{column} is empty. Fill it in, or remove the row.")
        return text

    def error(self, row: Row, problem: str) -> WorkbenchError:
        return WorkbenchError(f"{self.name}, row {row[0]}: {problem}")


def number_text(value: object) -> str:
    """A cell that may hold a score, with a decimal comma as a point. 1,000 could be either, and stays."""
    return _DECIMAL_COMMA.sub(r"\1.\2", cell_text(value))


def read_recorded(
    file: File,
    *,
    id: str | None = None,
    value: str | None = None,
    probabilities: str | None = None,
    scale: str | None = None,
    where: Mapping[str, str] | None = None,
    min_mass: float = MIN_MASS,
) -> Recorded:
    """One score a trace: from the column `value`, or from columns named like `probabilities`, as `p_{}`."""
    if not 0 <= min_mass <= 1:
        raise WorkbenchError("The least probability mass must be from 0 to 1.")
    if value and (probabilities or not scale):
        raise WorkbenchError("A column of scores takes a scale, such as 1-5, and no probability columns.")
    sheet = _Sheet(file)
    rows = _by_id(sheet, sheet.column(*([id] if id else _IDS)), where or {})
    if value and scale:
        on, column = Scale.parse(scale), sheet.column(value)
        scores = {id_: _given(number_text(row[1].get(column)), on) for id_, row in rows.items()}
    else:
        on, columns = _probability_columns(sheet, probabilities, scale)
        scores = {id_: _weighted(sheet, row, columns, on, min_mass) for id_, row in rows.items()}
    return Recorded(on, not value, scores, {id_: row[1] for id_, row in rows.items()})


def read_ratings(file: File, rating: str | None, id: str | None = None) -> dict[str, list[str]]:
    """Each trace's ratings as they are written. Several experts' ratings are several rows."""
    sheet = _Sheet(file)
    ids, column = sheet.column(*filter(None, (id, *_IDS))), sheet.column(rating or "rating")
    found = defaultdict(list)
    for row in sheet.rows:
        if text := number_text(row[1].get(column)):
            found[sheet.text(row, ids)].append(text)
    return dict(found)


def read_examples(file: File) -> list[dict[str, str]]:
    """Rows with a question, an answer and a score, and perhaps a reason and a reference."""
    sheet = _Sheet(file)
    needed = {name: sheet.column(name) for name in ("question", "answer", "score")}
    more = {name: column for name in ("reason", "reference") if (column := find_column(name, sheet.columns))}
    return [
        {name: sheet.text(row, column) for name, column in needed.items()}
        | {name: cell_text(row[1].get(column)) for name, column in more.items()}
        for row in sheet.rows
    ]


def _sums_up(row: Mapping[str, Any]) -> bool:
    """As the rows under a spreadsheet's table do: a word such as Total or Average, and only numbers."""
    first, *others = [text for cell in row.values() if (text := cell_text(cell))] or [""]
    return bool(_FOOTER.fullmatch(first.rstrip(": "))) and None not in map(small_number, others)


def _by_id(sheet: _Sheet, ids: str, where: Mapping[str, str]) -> dict[str, Row]:
    wanted = {sheet.column(column): cell_text(text) for column, text in where.items()}
    found: dict[str, Row] = {}
    for row in sheet.rows:
        if all(cell_text(row[1].get(column)) == text for column, text in wanted.items()):
            earlier = found.setdefault(id_ := sheet.text(row, ids), row)
            if earlier is not row:
                column = next(
                    (name for name in sheet.columns if earlier[1].get(name) != row[1].get(name)), ids
                )
                raise sheet.error(
                    row,
                    f"the id {shown(id_)} is also in row {earlier[0]}. Keep one row a trace, "
                    f"as with --where {column}={cell_text(earlier[1].get(column))[:40]}.",
                )
    if not found:
        conditions = " and ".join(f"{column}={text}" for column, text in wanted.items())
        raise WorkbenchError(f"{sheet.name} has no row with {conditions}.")
    return found


def _probability_columns(
    sheet: _Sheet, pattern: str | None, scale: str | None
) -> tuple[Scale, dict[str, str]]:
    """The scale, and each label's column. Without a scale, the labels are the numbers in those names."""
    numbered = [found.groups() for found in map(_NUMBERED.fullmatch, sheet.columns) if found]
    likely = {
        f"{start}{{}}{end}" for start, _, end in numbered if re.search("(?i)(?<!log)prob|^p_?$", start + end)
    }
    pattern = pattern or (likely.pop() if len(likely) == 1 else "")
    numbers = [number for start, number, end in numbered if f"{start}{{}}{end}" == pattern]
    if "{}" not in pattern or not (scale or numbers):
        raise WorkbenchError(
            f"{sheet.name}: name the column of scores (--value), or the probability columns with {{}} for "
            f"the label (--probabilities 'p_{{}}'), and the scale. "
            f"Its columns are: {', '.join(sheet.columns[:60])}."
        )
    on = Scale.parse(scale) if scale else Scale.of((each, float(each)) for each in sorted(numbers, key=int))
    return on, {label: sheet.column(pattern.replace("{}", label)) for label in on.points}


def _given(text: str, scale: Scale) -> Score:
    return Score(scale.value_of(text), text if text in dict(scale.labels) else "") if text else _MISSING


def _weighted(sheet: _Sheet, row: Row, columns: Mapping[str, str], scale: Scale, min_mass: float) -> Score:
    cells = [cell_text(row[1].get(column)) for column in columns.values()]
    if all(cell.lower() in ("", "nan", "na", "n/a") for cell in cells):
        return _MISSING
    if (chances := _probabilities(cells)) is None:
        raise sheet.error(
            row, f"{shown(', '.join(cells))} are not probabilities: from 0 to 1, and at most 1 in all."
        )
    return expected_score(dict(zip(columns, chances, strict=True)), scale.points, min_mass)


def _probabilities(cells: Sequence[str]) -> Sequence[float] | None:
    chances = [
        chance for cell in cells if (chance := small_number(cell or 0)) is not None and 0 <= chance <= 1
    ]
    return chances if len(chances) == len(cells) and sum(chances) <= _MOST_AFTER_ROUNDING else None
