"""Other tools' exports. Each reader recognises its tool's records, and flattens them into our columns."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from workbench.formats.tables.column_names import ROLES, snake_case
from workbench.formats.tables.sources import BadRowError, Row, Source
from workbench.formats.traces.messages import is_chat
from workbench.formats.traces.tools import (
    batches,
    braintrust,
    chat_logs,
    deepeval,
    inspect_ai,
    label_studio,
    langfuse,
    langsmith,
    leaderboards,
    mlflow,
    mt_bench,
    mtrag,
    phoenix,
    promptfoo,
    ragas,
    score_files,
    spans,
)
from workbench.formats.traces.tools.flat import Record
from workbench.formats.traces.tools.grouping import grouped

A_TABLE = "a table"  # the format of a file that no tool's reader knows
_HEADER_WORDS = re.compile(r"[^./]+")
_STEP = "Left out as a step inside another trace, or as no call to a model"


class Tool(NamedTuple):
    name: str
    recognises: Callable[[Record], bool]  # asked of the file's first rows
    flatten: Callable[[Record], Record]  # one record into our columns, usually with `flat_row`
    records: Callable[[Source, Iterator[Row]], Iterator[Row]] = lambda source, rows: rows  # one a trace
    is_step: Callable[[Record], bool] = lambda record: False  # part of another trace, as a child run is


# These come out of pandas with headers in snake case, and are known even after someone has tidied those.
_DATA_FRAMES = (
    Tool("MLflow traces", mlflow.recognises, mlflow.flatten),
    Tool(
        "OpenTelemetry or Phoenix spans", spans.recognises, spans.flatten, spans.records, spans.calls_no_model
    ),
    Tool("Phoenix annotations", phoenix.is_annotation, phoenix.flatten_annotation),
    Tool("a Phoenix dataset", phoenix.is_example, phoenix.flatten_example),
    Tool("a Phoenix experiment", phoenix.is_experiment_run, phoenix.flatten_experiment_run),
)
_TOOLS = (
    *_DATA_FRAMES,
    Tool(
        "a Braintrust export",
        braintrust.recognises,
        braintrust.flatten,
        braintrust.records,
        braintrust.calls_no_model,
    ),
    Tool("a DeepEval test run", deepeval.is_test_run, deepeval.flatten_test_case, deepeval.test_cases),
    Tool("a DeepEval dataset", deepeval.is_dataset, deepeval.flatten_golden),
    Tool("Ragas results", ragas.recognises, ragas.flatten),
    Tool("an Inspect log", inspect_ai.recognises, inspect_ai.flatten, inspect_ai.records),
    Tool("promptfoo results", promptfoo.recognises, promptfoo.flatten, promptfoo.records),
    Tool("a Label Studio export", label_studio.recognises, label_studio.flatten),
    Tool("a LangSmith export", langsmith.recognises, langsmith.flatten, langsmith.records, langsmith.is_step),
    Tool("a Langfuse export", langfuse.recognises, langfuse.flatten, langfuse.records, langfuse.is_step),
    Tool("LangSmith feedback", score_files.recognises_langsmith, dict, score_files.langsmith_rows),
    Tool("Langfuse scores", score_files.recognises_langfuse, dict, score_files.langfuse_rows),
    Tool("a batch of API calls", batches.is_request, batches.flatten, batches.records),
    Tool("MTRAG evaluations", mtrag.recognises, mtrag.flatten, mtrag.records),
    Tool("MT-Bench answers", mt_bench.recognises, mt_bench.flatten, mt_bench.records),
    Tool("flexeval outputs", leaderboards.recognises_flexeval, leaderboards.flatten_flexeval),
    Tool("an AlpacaEval file", leaderboards.recognises_alpaca, leaderboards.flatten_alpaca),
    Tool("an API log", chat_logs.recognises, chat_logs.flatten),
)


def flattened(source: Source, rows: Iterator[Row]) -> tuple[str, Iterator[Row]]:
    """Return the name of the file's format, and its rows in columns that `columns.recognise` knows."""
    head = list(islice(rows, 20))
    rows = chain(head, rows)
    try:
        tool = _tool_of(head, _TOOLS)
        if not tool:
            tool = _tool_of(list(map(_in_snake_case, head)), _DATA_FRAMES)
            if tool:
                rows = map(_in_snake_case, rows)
    except BadRowError as error:
        raise source.error(error) from None
    if tool:
        return tool.name, _flat_rows(source, tool, rows)
    if len(head) == 1:
        [(_, document)] = head
        records = _records_inside(document)
        if records:
            return flattened(source, enumerate(records, 1))
    return A_TABLE, rows


def _tool_of(head: list[Row], tools: Iterable[Tool]) -> Tool | None:
    return next((tool for tool in tools if any(tool.recognises(row) for _, row in head)), None)


def _in_snake_case(row: Row) -> Row:
    number, cells = row
    return number, {
        _HEADER_WORDS.sub(lambda words: snake_case(words[0]), name): cells[name] for name in cells
    }


def _records_inside(document: Record) -> list[Any]:
    """Find the records of a document such as {"data": [...], "meta": {...}}, or of one that pandas wrote."""
    values = list(document.values())
    if all(isinstance(cells, dict) and all(map(str.isdecimal, cells)) for cells in values):
        indexes = dict.fromkeys(index for cells in values for index in cells)
        return [{name: cells.get(index) for name, cells in document.items()} for index in indexes]
    questions = next((document[key] for key in document if snake_case(key) in ROLES["question"]), None)
    if questions is not None:  # one record, unless it is a list for each column
        same_length = all(isinstance(cells, list) and len(cells) == len(values[0]) for cells in values)
        if not (same_length and all(isinstance(cell, str) for cell in questions)):
            return []
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if all(map(_is_record, values)) and len(values) > 1:
        return [{"id": key} | record for key, record in document.items()]
    if any(map(is_chat, values)):
        return []
    lists = [cells for cells in values if isinstance(cells, list) and cells and isinstance(cells[0], dict)]
    if len(lists) > 1:
        lists = [cells for cells in lists if _is_record(cells[0])]
    if len(lists) == 1 and all(isinstance(item, dict) for item in lists[0]):
        return lists[0]
    return []


def _is_record(value: Any) -> bool:
    names = (*ROLES["question"], *ROLES["messages"])
    return isinstance(value, dict) and any(snake_case(key) in names for key in value)


def _flat_rows(source: Source, tool: Tool, rows: Iterator[Row]) -> Iterator[Row]:
    for number, record in _without_steps(source, tool, tool.records(source, rows)):
        try:
            yield number, tool.flatten(record)
        except BadRowError as error:
            source.reject(number, error, record)


def _without_steps(source: Source, tool: Tool, records: Iterator[Row]) -> Iterator[Row]:
    """Leave out the steps inside traces, unless the file holds only steps and so was exported for them."""
    first_trace: list[Row] = []

    def leading_steps() -> Iterator[Row]:
        for number, record in records:
            if not tool.is_step(record):
                first_trace.append((number, record))
                return
            yield number, record

    for [(number, record)] in grouped(source, leading_steps(), lambda record: ""):  # they wait on disk
        if first_trace:
            source.note(_STEP, number)
        else:
            yield number, record
    for number, record in chain(first_trace, records):
        if tool.is_step(record):
            source.note(_STEP, number)
        else:
            yield number, record
