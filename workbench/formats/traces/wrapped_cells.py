"""A plain table's cells that hold a whole request or reply, as JSON or as Python prints it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from workbench.formats.tables.column_names import ROLES, snake_case
from workbench.formats.tables.json_values import parse_if_json, parse_if_literal
from workbench.formats.tables.sources import BadRowError, Row, Source
from workbench.formats.tables.table import Sample
from workbench.formats.traces.messages import is_envelope, is_printed_object, unread_turn

_SPEAKERS = {"question": "user", "answer": "assistant"}
_OF_CALLS = ("request", "inputs")  # under another name, JSON may be the very text that a model was sent
_OF_OUR_FILES = ("tool_steps", "criteria_version")  # an export or a sheet holds texts as they are stored


def with_parsed_cells(source: Source, rows: Iterator[Row], named: Mapping[str, str | None]) -> Iterator[Row]:
    """Parse the columns of requests and replies, so that a CSV file reads as the same rows in JSON do.

    A model's own JSON stays its text, and so does a column that the user named.
    """
    head = list(islice(rows, 20))
    rows = chain(head, rows)
    texts = _texts_by_column(head)
    if _is_our_own(texts):
        return rows
    try:
        columns = _wrapped_columns(texts, named)
    except BadRowError as error:
        raise source.error(error) from None
    if not columns:
        return rows
    for name in columns:
        source.notes.add(
            f"The column {name!r} holds objects, whose text was read. To keep it whole, name it."
        )
    return _parsed(source, rows, columns)


def printed_columns(roles: Mapping[str, str], named: Collection[str], sample: Sample) -> dict[str, str]:
    """Find the guessed columns that mostly hold objects such as `AIMessage(content='Hi')`, by role."""
    if _is_our_own(sample):
        return {}
    guessed = {role: roles[role] for role in _SPEAKERS if role in roles and role not in named}
    return {role: name for role, name in guessed.items() if _mostly(is_printed_object, sample.get(name, []))}


def refuse_printed(row: Mapping[str, Any], columns: Mapping[str, str]) -> None:
    for role, name in columns.items():
        if is_printed_object(row.get(name)):
            raise BadRowError(unread_turn(_SPEAKERS[role], row[name], name).unread)


def _is_our_own(columns: Collection[str]) -> bool:
    return any(name in columns for name in _OF_OUR_FILES)


def _wrapped_columns(texts: Sample, named: Mapping[str, str | None]) -> list[str]:
    requests = [
        name
        for name in _guesses("question", texts, named)
        if _mostly(_is_object if snake_case(name) in _OF_CALLS else _is_request, texts[name])
    ]
    is_reply = _holds_an_answer if requests else _is_reply
    return requests + [name for name in _guesses("answer", texts, named) if _mostly(is_reply, texts[name])]


def _guesses(role: str, columns: Iterable[str], named: Mapping[str, str | None]) -> list[str]:
    if role in named:
        return []
    taken = {snake_case(name or "") for name in named.values()}
    return [name for name in columns if snake_case(name) in ROLES[role] and snake_case(name) not in taken]


def _texts_by_column(rows: list[Row]) -> Sample:
    texts: Sample = {name: [] for _, row in rows for name in row}
    for _, row in rows:
        for name, cell in row.items():
            if cell and isinstance(cell, str):
                texts[name].append(cell)
    return texts


def _mostly(test: Callable[[Any], bool], values: list[Any]) -> bool:
    """One such text among others is more likely to be what somebody said."""
    return bool(values) and 2 * sum(map(test, values)) >= len(values)


def _is_object(text: str) -> bool:
    return isinstance(parse_if_literal(text, "{"), dict)


def _is_request(text: str) -> bool:
    if not _is_object(text):
        return False
    request = parse_if_literal(text)
    return _is_printed(text) or is_envelope(request) or _has_field_for("question", request)


def _is_reply(text: str) -> bool:
    if _is_printed(text):
        return _holds_an_answer(text)
    return is_envelope(parse_if_json(text))


def _holds_an_answer(text: str) -> bool:
    """Beside a request, or as Python prints it, {"answer": ...} is what a function returned."""
    reply = parse_if_literal(text)
    return is_envelope(reply) or _has_field_for("answer", reply)


def _is_printed(text: str) -> bool:
    return isinstance(parse_if_json(text), str)


def _has_field_for(role: str, value: Any) -> bool:
    return isinstance(value, dict) and any(snake_case(key) in ROLES[role] for key in value)


def _parsed(source: Source, rows: Iterator[Row], columns: list[str]) -> Iterator[Row]:
    for number, row in rows:
        try:
            yield number, row | {name: parse_if_literal(row[name]) for name in columns if name in row}
        except BadRowError as error:
            source.reject(number, error, row)
