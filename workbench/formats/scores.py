"""Scores, label probabilities, experts' ratings and scored examples in users' files."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.paths import File
from workbench.core.verdicts import Cause, NoVerdict
from workbench.formats.tables.column_names import LABELLERS
from workbench.formats.tables.json_values import cell_text, plain_digits, small_number
from workbench.formats.tables.sources import quoted
from workbench.formats.tables.table import Table, TableRow
from workbench.scoring.geval import MIN_MASS, expected_score
from workbench.scoring.scale import Scale, Score

_IDS = ("id", "trace_id", "text_id", "_id", "task_id+model_id")
_NUMBERED = re.compile(r"(\D*?)(-?\d+)(\D*)")
_DECIMAL_COMMA = re.compile(r"^(?![-+]?[1-9]\d{0,2},\d{3}$)([-+]?\d+),(\d+)$")
_TOTAL = re.compile(r"(grand )?totals?|sum|average|avg|mean|overall")
_OTHER_SUMMARY = re.compile(r"median|count|n|min(imum)?|max(imum)?|st(d ?)?dev|std|sd")
_MOST_AFTER_ROUNDING = 1.05  # of probabilities that add up to 1
_MISSING = Score(NoVerdict(Cause.NOT_RECORDED, "The file has no score for this trace."))
_WithId = tuple[str, TableRow]


class Recorded(NamedTuple):
    scale: Scale
    weighted: bool  # the scores come from probabilities
    scores: dict[str, Score]  # by id
    rows: dict[str, dict[str, Any]]  # by id


def _load(file: File, where: Mapping[str, str] | None = None) -> Table:
    """Load the rows that hold the values which `where` asks for."""
    table = Table.load(file)
    table.require_rows()
    for name, value in (where or {}).items():
        table.rows = list(table.rows_with(table.column(name), cell_text(value)))
        if not table.rows:
            raise WorkbenchError(f"{table.source.name} has no row with {name}={value}.")
    return table


def _with_ids(table: Table, names: Sequence[str]) -> Iterator[_WithId]:
    """Yield each row with its id, from the first of these columns that the file has. `a+b` joins two."""
    choices = [[name] if name in table.columns else name.split("+") for name in names]
    present = (parts for parts in choices if all(map(table.find, parts)))
    columns = list(map(table.column, next(present, choices[0])))
    for row in _without_footer(list(table), columns[0]):
        yield "/".join(table.required_text(row, column) for column in columns), row


def _condition_between(table: Table, kept: TableRow, other: TableRow, besides: str | None = None) -> str:
    """Suggest a COLUMN=VALUE that keeps one row and not the other."""
    for column in table.columns:
        if column != besides and kept.cells.get(column) != other.cells.get(column):
            return f"{column}={kept.text(column)[:40]}"
    return ""


def number_text(value: object) -> str:
    """Return a score's text with a decimal comma as a point. 1,000 could be either, so it stays."""
    if small_number(value) is None:
        return cell_text(value)
    return _DECIMAL_COMMA.sub(r"\1.\2", plain_digits(value))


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
    """Read one score a trace, from the column `value` or from probability columns named like `p_{}`."""
    if not 0 <= min_mass <= 1:
        raise WorkbenchError("The least probability mass must be from 0 to 1.")
    if value and (probabilities or not scale):
        raise WorkbenchError("A column of scores takes a scale, such as 1-5, and no probability columns.")
    table = _load(file, where)
    rows = _by_id(table, [id] if id else _IDS)
    if value and scale:
        parsed_scale, column = Scale.parse(scale), table.column(value)
        scores = {id_: _given(number_text(row.text(column)), parsed_scale) for id_, row in rows.items()}
    else:
        parsed_scale, columns = _probability_columns(table, probabilities, scale)
        scores = {id_: _weighted(table, row, columns, parsed_scale, min_mass) for id_, row in rows.items()}
    return Recorded(parsed_scale, not value, scores, {id_: row.cells for id_, row in rows.items()})


def read_ratings(
    file: File, rating: str | None, id: str | None = None, where: Mapping[str, str] | None = None
) -> dict[str, list[str]]:
    """Read each trace's ratings as they are written. Several experts' ratings are several rows."""
    table = _load(file, where)
    column = table.column(rating or "rating")
    table.rows = [row for row in table if row.text(column)]
    rated = list(_with_ids(table, [*filter(None, (id, *_IDS))]))
    _refuse_mixed_criteria(table, rated, column)
    ratings = defaultdict(list)
    for id_, row in _once_each(table, rated, column):
        ratings[id_].append(number_text(row.text(column)))
    return dict(ratings)


def _once_each(table: Table, rated: Sequence[_WithId], rating: str) -> Sequence[_WithId]:
    """An expert who gives a trace one rating twice, as in two exports joined, is not two who agree."""
    labeller = _labeller_column(table)
    if not labeller:
        return rated
    by_vote = {
        (id_, row.text(labeller) or row.number, number_text(row.text(rating))): (id_, row)
        for id_, row in rated
    }
    return list(by_vote.values())


def _labeller_column(table: Table) -> str | None:
    return next(filter(None, map(table.find, LABELLERS)), None)


def _refuse_mixed_criteria(table: Table, rated: Sequence[_WithId], rating: str) -> None:
    """Refuse a table in which experts mostly rate a trace several times: its rows rate different things."""
    labeller = _labeller_column(table)
    if not labeller:
        return
    first: dict[tuple[str, str], TableRow] = {}
    pairs = [(first.setdefault((id_, row.text(labeller)), row), row) for id_, row in rated]
    repeats = [(earlier, row) for earlier, row in pairs if earlier is not row]
    if not repeats or len(repeats) < len(first):
        return
    earlier, row = repeats[0]
    condition = _condition_between(table, earlier, row, besides=rating)
    if condition:
        raise table.source.error(
            f"this {labeller} rated the same trace in row {earlier.number}. "
            f"Choose the rows to use, as with --ratings-where {condition}.",
            row.number,
        )


def read_examples(file: File) -> list[dict[str, str]]:
    """Read rows with a question, an answer and a score, and perhaps a reason and a reference."""
    table = _load(file)
    required = {name: table.column(name) for name in ("question", "answer", "score")}
    optional = {name: table.find(name) for name in ("reason", "reference")}
    return [
        {name: table.required_text(row, column) for name, column in required.items()}
        | {name: row.text(column) for name, column in optional.items() if column}
        for row in table
    ]


def _without_footer(rows: Sequence[TableRow], ids: str) -> Sequence[TableRow]:
    """Drop the last rows that have a word such as Total in place of an id. Max alone may be an id."""

    def title(row: TableRow) -> str:
        texts = map(cell_text, [row.cells.get(ids), *row.cells.values()])
        return next(filter(None, texts), "").rstrip(": ").casefold()

    titles = map(title, reversed(rows))
    footer = list(takewhile(lambda word: _TOTAL.fullmatch(word) or _OTHER_SUMMARY.fullmatch(word), titles))
    if any(map(_TOTAL.fullmatch, footer)):
        return rows[: -len(footer)]
    return rows


def _by_id(table: Table, id_columns: Sequence[str]) -> dict[str, TableRow]:
    rows: dict[str, TableRow] = {}
    for id_, row in _with_ids(table, id_columns):
        earlier = rows.setdefault(id_, row)
        if earlier is not row:
            problem = f"the id {quoted(id_)} is also in row {earlier.number}. Keep one row a trace"
            condition = _condition_between(table, earlier, row)
            if condition:
                problem += f", as with --where {condition}"
            raise table.source.error(f"{problem}.", row.number)
    return rows


def _probability_columns(
    table: Table, pattern: str | None, scale: str | None
) -> tuple[Scale, dict[str, str]]:
    """Return the scale and each label's column. With no scale, the labels are the numbers in the names."""
    numbered = [match.groups() for match in map(_NUMBERED.fullmatch, table.columns) if match]
    likely = {
        f"{start}{{}}{end}" for start, _, end in numbered if re.search("(?i)(?<!log)prob|^p_?$", start + end)
    }
    if not pattern and len(likely) == 1:
        pattern = likely.pop()
    numbers = [number for start, number, end in numbered if f"{start}{{}}{end}" == pattern]
    if not pattern or "{}" not in pattern or not (scale or numbers):
        raise table.source.error(
            "name the column of scores (--value), or the probability columns with {} for "
            f"the label (--probabilities 'p_{{}}'), and the scale. Its columns are: {table.column_list}."
        )
    if scale:
        parsed = Scale.parse(scale)
    else:
        parsed = Scale.of((number, float(number)) for number in sorted(numbers, key=int))
    return parsed, {label: table.column(pattern.replace("{}", label)) for label in parsed.points}


def _given(text: str, scale: Scale) -> Score:
    if not text:
        return _MISSING
    return Score(scale.value_of(text), text if text in dict(scale.labels) else "")


def _weighted(
    table: Table, row: TableRow, columns: Mapping[str, str], scale: Scale, min_mass: float
) -> Score:
    cells = [row.text(column) for column in columns.values()]
    if all(cell.lower() in ("", "nan", "na", "n/a") for cell in cells):
        return _MISSING
    numbers = (small_number(cell or 0) for cell in cells)
    probabilities = [number for number in numbers if number is not None and 0 <= number <= 1]
    if len(probabilities) < len(cells) or sum(probabilities) > _MOST_AFTER_ROUNDING:
        problem = f"{quoted(', '.join(cells))} are not probabilities: from 0 to 1, and at most 1 in all."
        raise table.source.error(problem, row.number)
    return expected_score(dict(zip(columns, probabilities, strict=True)), scale.points, min_mass)
