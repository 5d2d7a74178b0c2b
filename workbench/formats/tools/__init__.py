"""Other tools' exports. Each reader knows its own records, and flattens them into our columns."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from workbench.formats.sources import BadRowError, Row, Source
from workbench.formats.tools import (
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
from workbench.formats.tools.flat import Record


class Tool(NamedTuple):
    name: str
    wrote: Callable[[Record], bool]
    flatten: Callable[[Record], Record | None]  # None for a record that is no trace, such as a child run
    records: Callable[[Source, Iterator[Row]], Iterator[Row]] = lambda source, rows: rows


_TOOLS = (
    Tool("OpenTelemetry or Phoenix spans", spans.wrote, spans.flatten, spans.records),
    Tool("an Inspect log", inspect_ai.wrote, inspect_ai.flatten, inspect_ai.records),
    Tool("promptfoo results", promptfoo.wrote, promptfoo.flatten, promptfoo.records),
    Tool("a Label Studio export", label_studio.wrote, label_studio.flatten),
    Tool("a LangSmith export", langsmith.wrote, langsmith.flatten),
    Tool("a Langfuse export", langfuse.wrote, langfuse.flatten),
    Tool("MTRAG evaluations", mtrag.wrote, mtrag.flatten, mtrag.records),
    Tool("MT-Bench answers", mt_bench.wrote, mt_bench.flatten, mt_bench.records),
    Tool("flexeval outputs", leaderboards.flexeval_wrote, leaderboards.flatten_flexeval),
    Tool("an AlpacaEval file", leaderboards.alpaca_wrote, leaderboards.flatten_alpaca),
    Tool("an API log", chat_logs.wrote, chat_logs.flatten),
)
_ENVELOPES = ("data", "traces", "rows", "records", "items", "examples", "runs", "results", "samples")


def flattened(source: Source, rows: Iterator[Row]) -> tuple[str, Iterator[Row]]:
    """The name of the file's format, and its rows in columns that `columns.recognise` knows."""
    head = list(islice(rows, 20))
    rows = chain(head, rows)
    try:
        for tool in _TOOLS:
            if any(tool.wrote(row) for _, row in head):
                return tool.name, _flat_rows(source, tool, rows)
    except BadRowError as error:
        raise source.error(str(error)) from None
    if len(head) == 1 and (inside := _enveloped(head[0][1])):
        return flattened(source, enumerate(inside, 1))
    return "a table", rows


def _enveloped(document: Record) -> list[Any]:
    """The records of a document such as {"data": [...], "meta": {...}}, or of one that pandas wrote."""
    if all(isinstance(cells, dict) and all(map(str.isdecimal, cells)) for cells in document.values()):
        indexes = dict.fromkeys(index for cells in document.values() for index in cells)
        return [{name: cells.get(index) for name, cells in document.items()} for index in indexes]
    if document.keys() & {"question", "messages", "answer"}:
        return []
    lists = (value for key in _ENVELOPES if isinstance(value := document.get(key), list))
    return next((value for value in lists if value and all(isinstance(item, dict) for item in value)), [])


def _flat_rows(source: Source, tool: Tool, rows: Iterator[Row]) -> Iterator[Row]:
    for number, record in tool.records(source, rows):
        try:
            flat = tool.flatten(record)
        except BadRowError as error:
            source.reject(number, error, record)
            continue
        if flat is None:
            source.note("Left out as a step inside another trace", number)
        else:
            yield number, flat
