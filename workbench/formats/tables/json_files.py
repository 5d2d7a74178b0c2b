"""Rows from JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import orjson

from workbench.formats.tables import limits
from workbench.formats.tables.json_values import check_nesting, decode_at
from workbench.formats.tables.sources import BadRowError, Row, Source

_NOT_SPACE = re.compile(r"\S")
_ODD_ESCAPE = re.compile(r"\\u(0000|[dD][89a-fA-F])")
_MESSAGE_KEYS = {"role", "content", "name", "tool_calls", "tool_call_id", "refusal", "from", "value"}
_NOT_AN_OBJECT = 'a record must be a JSON object, such as {"question": "…", "answer": "…"}.'


def json_rows(source: Source) -> Iterator[Row]:
    """Stream a file with one object a line. Read any other, such as an array of objects, whole."""
    longest = limits.WHOLE_FILE_SIZE if source.suffix == ".json" else limits.RECORD_SIZE
    head = list(islice(filter(None, map(str.strip, source.lines(longest))), 2))
    by_line = len(head) == 2 and any(line.startswith("{") and line.endswith("}") for line in head)
    if by_line and not head[0].startswith("["):
        return _line_rows(source)
    return _document_rows(source)


def _line_rows(source: Source) -> Iterator[Row]:
    loads = orjson.loads
    for number, line in enumerate(source.lines(), 1):
        try:
            try:
                row = loads(line)
            except orjson.JSONDecodeError:
                if not line.strip():
                    continue
                row = _lenient(source, line.strip().lstrip("\ufeff"))
            if type(row) is not dict:
                raise BadRowError(_NOT_AN_OBJECT)
            nested = "[" in line or line.rfind("{") > 0
            if nested and line.count("{") + line.count("[") > limits.NESTING:
                check_nesting(row)
        except BadRowError as error:
            source.reject(number, error, line.rstrip("\r\n"))
        else:
            if "\\u0000" in line:
                row = source.storable(row)
            yield number, row


def _lenient(source: Source, line: str) -> Any:
    try:
        value, end = decode_at(line)
    except json.JSONDecodeError as error:
        raise BadRowError(f"not valid JSON ({error.msg}: character {error.colno}).") from None
    if end < len(line):
        raise BadRowError(f"not valid JSON (more text follows the record: character {end + 1}).")
    return source.storable(value)


def _document_rows(source: Source) -> Iterator[Row]:
    parts, size = [], 0
    for line in source.lines(limits.WHOLE_FILE_SIZE):
        parts.append(line)
        size += len(line)
        if size > limits.WHOLE_FILE_SIZE:
            source.check_unpacked(size, whole=True)
    text = "".join(parts)
    parts.clear()
    values = documents(source, text)
    records = chain.from_iterable(map(_records_in, values))
    for number, record in enumerate(records, 1):
        if isinstance(record, dict):
            yield number, record
        elif _is_one_chat(record):
            yield number, {"messages": record}
        else:
            source.reject(number, _NOT_AN_OBJECT, record)


def _records_in(value: Any) -> list[Any]:
    if isinstance(value, list) and not _is_one_chat(value):
        return value
    return [value]


def _is_one_chat(value: Any) -> bool:
    """Tell whether a list is one chat. With other keys, such as a conversation's id, it may be many."""
    return (
        isinstance(value, list)
        and all(isinstance(item, dict) and item.keys() <= _MESSAGE_KEYS for item in value)
        and any(item.keys() & {"role", "from"} for item in value)
    )


def documents(source: Source, text: str) -> Iterator[Any]:
    """Yield the JSON values that follow each other in a text."""
    has_odd_escapes = _ODD_ESCAPE.search(text)
    start = _NOT_SPACE.search(text)
    while start:
        try:
            value, end = decode_at(text, start.start())
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, character {error.colno}"
            raise source.error(f"not valid JSON at {place} ({error.msg}).") from None
        except BadRowError as error:
            raise source.error(error) from None
        if has_odd_escapes:
            value = source.storable(value)
        yield value
        start = _NOT_SPACE.search(text, end)
