"""Which column holds which part of a trace."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.formats.label_values import look_like_critiques, look_like_verdicts
from workbench.formats.tables.column_names import (
    PLAIN_ANSWERS,
    ROLES,
    names_a_judgement,
    names_a_remark,
    snake_case,
)
from workbench.formats.tables.json_values import as_text, pick
from workbench.formats.tables.sources import Row
from workbench.formats.traces.messages import is_chat
from workbench.formats.traces.times import utc_time

NO_COLUMN = "none"
ORIGINAL = "\0original"  # where a tool's reader keeps the record that it flattened
PROBLEM = "\0problem"  # what that reader wants the user told about the record
Sample = dict[str, list[Any]]  # the first rows' values by column, empty ones left out


def cells_of(row: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Every column with its value, those inside objects under dotted paths."""
    for name, value in row.items():
        if name not in (ORIGINAL, PROBLEM):
            yield prefix + name, value
            if isinstance(value, dict) and prefix.count(".") < 3:
                yield from cells_of(value, f"{prefix}{name}.")


def sample_of(rows: Iterable[Mapping[str, Any]]) -> Sample:
    sample: Sample = {}
    for row in rows:
        for name, value in cells_of(row):
            sample.setdefault(name, []).extend([] if value in (None, "", [], {}) else [value])
    return sample


def find_column(name: str, columns: Iterable[str]) -> str | None:
    """By its name, in any case and spacing, or by the end of its path."""
    columns = list(columns)
    if name in columns:
        return name
    alike = [column for column in columns if snake_case(column) == snake_case(name)]
    alike = alike or [
        column for column in columns if snake_case(column.rpartition(".")[2]) == snake_case(name)
    ]
    alike = alike or [f"scores.{part}" for part in name.split(".") if f"scores.{part}" in columns]
    return alike[0] if len(alike) == 1 else None


def no_such_column(name: str, columns: Iterable[str]) -> str:
    return f"there is no column {name!r}. Its columns are: {', '.join(list(columns)[:60])}."


def value_at(row: Mapping[str, Any], column: str) -> Any:
    found = pick(row, column)
    return pick(row.get(ORIGINAL), column) if found is None else found


def recognise(row: Mapping[str, Any], named: Mapping[str, str | None], sample: Sample) -> dict[str, str]:
    """The column of each role in rows shaped like this one. What the user `named` comes first."""
    cells = dict(cells_of(row))
    by_name = _by_name([name for name in cells if name not in named.values()], row, named)
    roles = {role: column for role, column in named.items() if column}
    for role in ROLES:
        found = [column for name in ROLES[role] for column in by_name.get(name, ()) if role not in named]
        found = [name for name in found if _suits(role, sample.get(name) or [cells[name]])]
        if found:
            roles[role] = _the_answer(found, sample) if role == "answer" else found[0]
    if not roles.keys() & {"question", "messages"} and not named.keys() & {"question", "messages"}:
        speakers = by_name.get("user", by_name.get("human", [])) if "assistant" in by_name else []
        chats = [name for name in row if name not in roles.values() and is_chat(row[name])]
        roles |= {role: found[0] for role, found in (("question", speakers), ("messages", chats)) if found}
    if "id" not in roles and "id" not in named and {"task_id", "model_id"} <= by_name.keys():
        roles["id"] = f"{by_name['task_id'][0]}+{by_name['model_id'][0]}"
    asked = roles.get("question", "")
    passages = [f"{asked}.{name}" for name in ROLES["context"] if f"{asked}.{name}" in cells]
    if passages and "context" not in named:
        roles.setdefault("context", passages[0])
    if (
        "messages" not in roles
        and snake_case(asked) != "question"
        and any(map(is_chat, sample.get(asked, [])[:5]))
    ):
        roles["messages"] = roles.pop("question")
    return roles


def _by_name(free: list[str], row: Mapping[str, Any], named: Mapping[str, Any]) -> dict[str, list[str]]:
    """Columns by plain name. Where none holds the question, a dotted path also goes by its last part."""
    outer: dict[str, list[str]] = {}
    inner: dict[str, list[str]] = {}
    for name in free:
        if name in row:
            outer.setdefault(snake_case(name), []).append(name)
        first, _, last = name.rpartition(".")
        if not name.startswith(("scores.", "metadata.")):
            is_reference = snake_case(first).removesuffix("_outputs") in ROLES["reference"]
            inner.setdefault("reference" if is_reference else snake_case(last), []).append(name)
    has_question = named.get("question") or outer.keys() & {*ROLES["question"], *ROLES["messages"]}
    return outer if has_question else inner | outer


def _the_answer(found: list[str], sample: Sample) -> str:
    """`model_answer` wins over `answer`, which may be a reference. Any other choice would be a guess."""
    found = [name for name in found if sample.get(name)] or found[:1]
    found = [name for name in found if not any(name.startswith(f"{other}.") for other in found)]
    telling = [name for name in found if snake_case(name.rpartition(".")[2]) not in PLAIN_ANSWERS] or found
    if len(telling) > 1:
        raise WorkbenchError(
            f"both {telling[0]!r} and {telling[1]!r} could hold the answer to judge. Name it with "
            "--answer, and the other with --reference if it is the right answer."
        )
    return telling[0]


def _suits(role: str, values: list[Any]) -> bool:
    if role == "messages":
        return any(isinstance(value, list) or is_chat(value) for value in values[:20])
    if role == "reference":
        return not look_like_verdicts(values) or not any(
            snake_case(str(v)) in ("pass", "fail") for v in values
        )
    return role != "time" or any(map(_is_time, values[:20]))


def _is_time(value: Any) -> bool:
    for day_first in (True, False):
        try:
            return bool(utc_time(value, day_first))
        except WorkbenchError:
            continue
    return False


def looks_like_labels(column: str, values: list[Any]) -> bool:
    if any(isinstance(value, dict) for value in values) or names_a_remark(column.rpartition(".")[2]):
        return False
    return names_a_judgement(column) or look_like_verdicts(values)


def gives_labels_away(column: str, values: list[Any]) -> bool:
    """Such a column stays out of a trace's metadata, where a judge or a blind labeller could see it."""
    by_name = names_a_judgement(column) or names_a_remark(column)
    return by_name or look_like_verdicts(values) or look_like_critiques(values)


def rows_with(rows: Iterator[Row], column: str, wanted: str) -> Iterator[Row]:
    wanted = wanted.strip().casefold()
    return (row for row in rows if as_text(value_at(row[1], column)).strip().casefold() == wanted)
