"""Other tools' exports. Each reader knows its own records, and flattens them into our columns."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from workbench.formats.tables.column_names import ROLES, snake_case
from workbench.formats.tables.sources import BadRowError, Row, Source
from workbench.formats.traces.messages import is_chat
from workbench.formats.traces.tools import (
    chat_logs,
    inspect_ai,
    label_studio,
    langfuse,
    langsmith,
    leaderboards,
    mt_bench,
    mtrag,
    promptfoo,
    spans,
)
from workbench.formats.traces.tools.flat import Record


class Tool(NamedTuple):
    name: str
    recognises: Callable[[Record], bool]
    flatten: Callable[[Record], Record]
    records: Callable[[Source, Iterator[Row]], Iterator[Row]] = lambda source, rows: rows
    is_step: Callable[[Record], bool] = lambda record: False  # no trace of its own, as a child run is not


_TOOLS = (
    Tool(
        "OpenTelemetry or Phoenix spans", spans.recognises, spans.flatten, spans.records, spans.calls_no_model
    ),
    Tool("an Inspect log", inspect_ai.recognises, inspect_ai.flatten, inspect_ai.records),
    Tool("promptfoo results", promptfoo.recognises, promptfoo.flatten, promptfoo.records),
    Tool("a Label Studio export", label_studio.recognises, label_studio.flatten),
    Tool("a LangSmith export", langsmith.recognises, langsmith.flatten, is_step=langsmith.is_child),
    Tool("a Langfuse export", langfuse.recognises, langfuse.flatten, is_step=langfuse.is_child),
    Tool("MTRAG evaluations", mtrag.recognises, mtrag.flatten, mtrag.records),
    Tool("MT-Bench answers", mt_bench.recognises, mt_bench.flatten, mt_bench.records),
    Tool("flexeval outputs", leaderboards.recognises_flexeval, leaderboards.flatten_flexeval),
    Tool("an AlpacaEval file", leaderboards.recognises_alpaca, leaderboards.flatten_alpaca),
    Tool("an API log", chat_logs.recognises, chat_logs.flatten),
)


def flattened(source: Source, rows: Iterator[Row]) -> tuple[str, Iterator[Row]]:
    """The name of the file's format, and its rows in columns that `columns.recognise` knows."""
    head = list(islice(rows, 20))
    rows = chain(head, rows)
    try:
        for tool in _TOOLS:
            if any(tool.recognises(row) for _, row in head):
                return tool.name, _flat_rows(source, tool, rows)
    except BadRowError as error:
        raise source.error(str(error)) from None
    if len(head) == 1 and (inside := _enveloped(head[0][1])):
        return flattened(source, enumerate(inside, 1))
    return "a table", rows


def _enveloped(document: Record) -> list[Any]:
    """The records of a document such as {"data": [...], "meta": {...}}, or of one that pandas wrote."""
    values = list(document.values())
    if all(isinstance(cells, dict) and all(map(str.isdecimal, cells)) for cells in values):
        indexes = dict.fromkeys(index for cells in values for index in cells)
        return [{name: cells.get(index) for name, cells in document.items()} for index in indexes]
    asked = next((document[key] for key in document if snake_case(key) in ROLES["question"]), None)
    if asked is not None:  # one record, unless it is a list for each column
        alike = all(isinstance(cells, list) and len(cells) == len(values[0]) for cells in values)
        is_table = alike and all(isinstance(cell, str) for cell in asked)
        return (
            [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)] if is_table else []
        )
    if all(map(_is_record, values)) and len(values) > 1:
        return [{"id": key} | record for key, record in document.items()]
    if any(map(is_chat, values)):
        return []
    lists = [cells for cells in values if isinstance(cells, list) and cells and isinstance(cells[0], dict)]
    lists = [cells for cells in lists if _is_record(cells[0])] if len(lists) > 1 else lists
    return lists[0] if len(lists) == 1 and all(isinstance(item, dict) for item in lists[0]) else []


def _is_record(value: Any) -> bool:
    names = set(map(snake_case, value)) if isinstance(value, dict) else set()
    return not names.isdisjoint((*ROLES["question"], *ROLES["messages"]))


def _flat_rows(source: Source, tool: Tool, rows: Iterator[Row]) -> Iterator[Row]:
    for number, record in _traces(source, tool, tool.records(source, rows)):
        try:
            yield number, tool.flatten(record)
        except BadRowError as error:
            source.reject(number, error, record)


def _traces(source: Source, tool: Tool, records: Iterator[Row]) -> Iterator[Row]:
    """Without the steps inside traces. A file that holds only steps was exported for them."""
    before = []
    for first in records:
        if not tool.is_step(first[1]):
            break
        before.append(first)
    else:
        yield from before
        return
    for number, record in chain(before, [first], records):
        if tool.is_step(record):
            source.note("Left out as a step inside another trace, or as no call to a model", number)
        else:
            yield number, record
