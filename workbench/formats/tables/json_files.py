"""Rows from JSON and JSON Lines."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import orjson

from workbench.formats.tables import limits
from workbench.formats.tables.json_stream import JsonStream
from workbench.formats.tables.json_values import check_nesting, decode_at
from workbench.formats.tables.sources import BadRowError, LongLineError, Row, Source

_MESSAGE_KEYS = {"role", "content", "name", "tool_calls", "tool_call_id", "refusal", "from", "value"}
_NOT_AN_OBJECT = 'a record must be a JSON object, such as {"question": "…", "answer": "…"}.'


def json_rows(source: Source) -> Iterator[Row]:
    """Read a file with one object a line, or else any JSON, such as an array of objects."""
    if _has_an_object_a_line(source):
        return _line_rows(source)
    return _document_rows(source)


def _has_an_object_a_line(source: Source) -> bool:
    try:
        head = list(islice(filter(None, map(str.strip, source.lines())), 2))
    except LongLineError:
        if source.suffix == ".json":
            return False
        raise
    if len(head) < 2 or head[0].startswith("["):
        return False
    return any(line.startswith("{") and line.endswith("}") for line in head)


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
    source.check_whole()
    for number, record in enumerate(_records(JsonStream(source, source.blocks())), 1):
        if isinstance(record, dict):
            yield number, record
        elif _is_one_chat(record):
            yield number, {"messages": record}
        else:
            source.reject(number, _NOT_AN_OBJECT, record)


def _records(stream: JsonStream) -> Iterator[Any]:
    """Yield each value of the file. An array that is not one chat gives its items."""
    while stream.peek():
        if stream.peek() != "[":
            yield stream.value()
            continue
        items = stream.items()
        first = list(islice(items, 1))
        if first and _may_be_a_message(first[0]):
            first += items
        if _is_one_chat(first):
            yield first
        else:
            yield from chain(first, items)


def _may_be_a_message(item: Any) -> bool:
    return isinstance(item, dict) and item.keys() <= _MESSAGE_KEYS


def _is_one_chat(value: Any) -> bool:
    """Tell whether a list is one chat. With other keys, such as a conversation's id, it may be many."""
    return (
        isinstance(value, list)
        and all(map(_may_be_a_message, value))
        and any(item.keys() & {"role", "from"} for item in value)
    )


def documents(source: Source, text: str) -> Iterator[Any]:
    """Yield the JSON values that follow each other in a text."""
    stream = JsonStream(source, iter([text]))
    while stream.peek():
        yield stream.value()
