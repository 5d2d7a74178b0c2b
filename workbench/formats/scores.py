"""Scores, label probabilities, experts' ratings and scored examples in users' files."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.paths import File
from workbench.core.verdicts import Cause, NoVerdict
from workbench.formats.tables.column_names import LABELLERS
from workbench.formats.tables.json_values import cell_text, plain_digits, small_number
from workbench.formats.tables.rows import read_rows
from workbench.formats.tables.sources import Row, quoted
from workbench.formats.traces.columns import find_column, no_such_column, rows_with
from workbench.scoring.geval import MIN_MASS, expected_score
from workbench.scoring.scale import Scale, Score

_IDS = ("id", "trace_id", "text_id", "_id", "task_id+model_id")
_NUMBERED = re.compile(r"(\D*?)(-?\d+)(\D*)")
_DECIMAL_COMMA = re.compile(r"^(?![-+]?[1-9]\d{0,2},\d{3}$)([-+]?\d+),(\d+)$")
_TOTAL = re.compile(r"(grand )?totals?|sum|average|avg|mean|overall")
_OTHER_SUMMARY = re.compile(r"median|count|n|min(imum)?|max(imum)?|st(d ?)?dev|std|sd")
_MOST_AFTER_ROUNDING = 1.05  # of probabilities that add up to 1
_MISSING = Score(NoVerdict(Cause.NOT_RECORDED, "The file has no score for this trace."))


class Recorded(NamedTuple):
    scale: Scale
    weighted: bool  # the scores come from probabilities
    scores: dict[str, Score]  # by id
    rows: dict[str, dict[str, Any]]  # by id


class _Sheet:
    """The rows of a file that hold the values `where` asks for, with errors that say where they are."""

    def __init__(self, file: File, where: Mapping[str, str] | None = None) -> None:
        self.name = Path(file).name
        self.rows = list(read_rows(file))
        self.columns = list(dict.fromkeys(column for _, row in self.rows for column in row))
        if not self.rows:
            raise WorkbenchError(f"{self.name} has no rows.")
        for name, wanted in (where or {}).items():
            if not (kept := list(rows_with(iter(self.rows), self.column(name), cell_text(wanted)))):
                raise WorkbenchError(f"{self.name} has no row with {name}={wanted}.")
            self.rows = kept

    def column(self, name: str) -> str:
        if found := find_column(name, self.columns):
            return found
        raise WorkbenchError(f"{self.name}: {no_such_column(name, self.columns)}")

    def with_ids(self, *names: str) -> Iterator[tuple[str, Row]]:
        """By the first of these columns that the file has. As in an import, `a+b` joins two with a slash."""
        choices = [[name] if name in self.columns else name.split("+") for name in names]
        known = (parts for parts in choices if all(find_column(part, self.columns) for part in parts))
        columns = list(map(self.column, next(known, choices[0])))
        rows = _without_footer(self.rows, columns[0])
        return (("/".join(self.text(row, column) for column in columns), row) for row in rows)

    def text(self, row: Row, column: str) -> str:
        if not (text := cell_text(row[1].get(column))):
            raise self.error(row, f"{column} is empty. Fill it in, or remove the row.")
        return text

    def difference(self, earlier: Row, row: Row, *besides: str) -> str:
        """A condition that keeps the earlier row and not the other, as COLUMN=VALUE."""
        columns = [name for name in self.columns if name not in besides]
        column = next((name for name in columns if earlier[1].get(name) != row[1].get(name)), None)
        return f"{column}={cell_text(earlier[1].get(column))[:40]}" if column else ""

    def error(self, row: Row, problem: str) -> WorkbenchError:
        return WorkbenchError(f"{self.name}, row {row[0]}: {problem}")


def number_text(value: object) -> str:
    """A cell that may hold a score, with a decimal comma as a point. 1,000 could be either, and stays."""
    return (
        cell_text(value) if small_number(value) is None else _DECIMAL_COMMA.sub(r"\1.\2", plain_digits(value))
    )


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
    sheet = _Sheet(file, where)
    rows = _by_id(sheet, [id] if id else _IDS)
    if value and scale:
        on, column = Scale.parse(scale), sheet.column(value)
        scores = {id_: _given(number_text(row[1].get(column)), on) for id_, row in rows.items()}
    else:
        on, columns = _probability_columns(sheet, probabilities, scale)
        scores = {id_: _weighted(sheet, row, columns, on, min_mass) for id_, row in rows.items()}
    return Recorded(on, not value, scores, {id_: row[1] for id_, row in rows.items()})


def read_ratings(
    file: File, rating: str | None, id: str | None = None, where: Mapping[str, str] | None = None
) -> dict[str, list[str]]:
    """Each trace's ratings as they are written. Several experts' ratings are several rows."""
    sheet = _Sheet(file, where)
    column = sheet.column(rating or "rating")
    sheet.rows = [row for row in sheet.rows if cell_text(row[1].get(column))]
    rated = list(sheet.with_ids(*filter(None, (id, *_IDS))))
    _refuse_mixed_criteria(sheet, rated, column)
    found = defaultdict(list)
    for id_, row in rated:
        found[id_].append(number_text(row[1][column]))
    return dict(found)


def _refuse_mixed_criteria(sheet: _Sheet, rated: Sequence[tuple[str, Row]], rating: str) -> None:
    """Where experts mostly rate a trace several times, the rows are about several things."""
    if not (who := next(filter(None, (find_column(name, sheet.columns) for name in LABELLERS)), None)):
        return
    first: dict[tuple[str, str], Row] = {}
    pairs = [(first.setdefault((id_, cell_text(row[1].get(who))), row), row) for id_, row in rated]
    again = [(earlier, row) for earlier, row in pairs if earlier is not row]
    if len(again) >= len(first) > 0 and (differs := sheet.difference(*again[0], rating)):
        raise sheet.error(
            again[0][1],
            f"this {who} rated the same trace in row {again[0][0][0]}. "
            f"Choose the rows to use, as with --ratings-where {differs}.",
        )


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


def _without_footer(rows: Sequence[Row], ids: str) -> Sequence[Row]:
    """A spreadsheet's last rows may have a word such as Total in place of an id. Max alone may be an id."""

    def title(row: Row) -> str:
        texts = map(cell_text, [row[1].get(ids), *row[1].values()])
        return next(filter(None, texts), "").rstrip(": ").casefold()

    titles = map(title, reversed(rows))
    footer = list(takewhile(lambda word: _TOTAL.fullmatch(word) or _OTHER_SUMMARY.fullmatch(word), titles))
    return rows[: -len(footer)] if any(map(_TOTAL.fullmatch, footer)) else rows


def _by_id(sheet: _Sheet, ids: Sequence[str]) -> dict[str, Row]:
    found: dict[str, Row] = {}
    for id_, row in sheet.with_ids(*ids):
        if (earlier := found.setdefault(id_, row)) is not row:
            way = f", as with --where {differs}" if (differs := sheet.difference(earlier, row)) else ""
            raise sheet.error(
                row, f"the id {quoted(id_)} is also in row {earlier[0]}. Keep one row a trace{way}."
            )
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
            row, f"{quoted(', '.join(cells))} are not probabilities: from 0 to 1, and at most 1 in all."
        )
    return expected_score(dict(zip(columns, chances, strict=True)), scale.points, min_mass)


def _probabilities(cells: Sequence[str]) -> Sequence[float] | None:
    chances = [
        chance for cell in cells if (chance := small_number(cell or 0)) is not None and 0 <= chance <= 1
    ]
    return chances if len(chances) == len(cells) and sum(chances) <= _MOST_AFTER_ROUNDING else None
