"""The row that every tool's reader makes."""

from collections.abc import Iterable
from typing import Any

from workbench.formats.labels.values import Judgement
from workbench.formats.tables.column_names import ROLES
from workbench.formats.tables.json_values import as_dict, as_text, first_of
from workbench.formats.tables.table import ORIGINAL, PROBLEM
from workbench.formats.traces.messages import Turn

Record = dict[str, Any]


def flat_row(
    original: Record,
    messages: list[Turn],
    *,
    scores: Iterable[tuple[Any, Judgement]] = (),
    problem: str = "",
    **columns: object,
) -> Record:
    """Make a row in our columns. Each score's name gives a column `scores.NAME`, which lists its scores.

    `columns` are cells under the names in `column_names.ROLES`, or under any other for metadata.
    Each line of `problem` becomes a note.
    """
    by_name: dict[str, list[Judgement]] = {}
    for name, score in scores:
        by_name.setdefault(as_text(name), []).append(score)
    given = {name: value for name, value in columns.items() if value is not None}
    turns = messages or [Turn("user", "")]
    return {"messages": turns, **given, "scores": by_name, PROBLEM: problem, ORIGINAL: original}


def reference_in(expected: Any) -> Any:
    """Take the right answer out of an object such as {"answer": "Paris"}."""
    fields = as_dict(expected)
    if len(fields) == 1:
        return next(iter(fields.values()))
    return first_of(fields, *ROLES["reference"], *ROLES["answer"], "content") or expected
