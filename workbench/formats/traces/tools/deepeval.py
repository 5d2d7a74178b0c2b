"""DeepEval's test runs and saved datasets."""

import re
from collections.abc import Iterator
from typing import Any

from workbench.formats.labels.values import Judgement, Origin
from workbench.formats.tables.column_names import snake_case
from workbench.formats.tables.json_values import as_dict, as_list, as_text, dicts_in, first_of, pick
from workbench.formats.tables.sources import Row, Source
from workbench.formats.tables.table import ORIGINAL
from workbench.formats.traces.messages import Turn, turns_of
from workbench.formats.traces.tools.flat import Record, flat_row
from workbench.formats.traces.tools.span_trees import Span, tool_turns

_CASES = ("testCases", "conversationalTestCases")
_PASSAGE_SEPARATOR = re.compile(r"(?<![\s:-])\|(?![\s:-])")  # and not a bar of a Markdown table


def is_test_run(record: Record) -> bool:
    run = as_dict(record.get("testRunData")) or record
    return "testCases" in run and bool(
        run.keys() & {"conversationalTestCases", "metricsScores", "testPassed"}
    )


def test_cases(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    runs = (as_dict(row.get("testRunData")) or row for _, row in rows)
    return enumerate((case for run in runs for key in _CASES for case in dicts_in(run.get(key))), 1)


def flatten_test_case(case: Record) -> Record:
    exchanges = dicts_in(case.get("turns")) or [
        {"role": "user", "content": case.get("input")},
        case | {"role": "assistant", "content": case.get("actualOutput")},
    ]
    turns = [turn for said in exchanges for turn in _tool_steps(said) + _message(said)]
    holders = [*exchanges, *dicts_in(pick(case, "trace.retrieverSpans"))]
    passages = dict.fromkeys(
        as_text(text) for holder in holders for text in as_list(holder.get("retrievalContext"))
    )
    return flat_row(
        {name: value for name, value in case.items() if name not in ("success", "metricsData")},
        turns,
        scores=_scores(dicts_in(case.get("metricsData"))),
        reference=first_of(case, "expectedOutput", "expectedOutcome"),
        context=list(passages) or case.get("context"),
        name=case.get("name"),
        scenario=case.get("scenario"),
        tags=case.get("tags"),
        metadata=as_dict(first_of(case, "metadata", "additionalMetadata")),
    )


def _message(said: Record) -> list[Turn]:
    return turns_of({"role": said.get("role"), "content": said.get("content")}, "user")


def _tool_steps(said: Record) -> list[Turn]:
    """Read the tools that were called for one answer, from its trace if it has one."""
    traced = sorted(dicts_in(pick(said, "trace.toolSpans")), key=lambda span: as_text(span.get("startTime")))
    calls = traced or dicts_in(first_of(said, "toolsCalled", "tools_called"))
    spans = (
        Span(
            name=as_text(call.get("name")),
            input=first_of(call, "inputParameters", "input_parameters", "input"),
            output=call.get("output"),
            error=as_text(call.get("error")),
        )
        for call in calls
    )
    return [turn for span in spans for turn in tool_turns(span)]


def _scores(metrics: list[Record]) -> list[tuple[str, Judgement]]:
    """Each metric gives its verdict, and its number as `NAME_score`. One that broke gives neither."""
    verdicts, numbers = [], []
    for metric in metrics:
        name, remark = as_text(metric.get("name")), as_text(first_of(metric, "error", "reason"))
        verdict = None
        if not metric.get("error") and metric.get("success") is not None:
            verdict = "pass" if metric["success"] else "fail"
        verdicts.append((name, Judgement(verdict, Origin.MACHINE, remark=remark)))
        numbers.append((f"{name}_score", Judgement(metric.get("score"), Origin.MACHINE, remark=remark)))
    if not verdicts:
        return []
    worst = min((score for _, score in verdicts), key=lambda score: ("fail", None, "pass").index(score.value))
    return [*verdicts, *numbers, ("success", worst)]


def is_dataset(record: Record) -> bool:
    names = set(map(snake_case, record))
    return {"input", "actual_output"} <= names and bool(names & {"retrieval_context", "tools_called"})


def flatten_golden(golden: Record) -> Record:
    """Keep the row as a table's. `context` is what should have been retrieved, so it comes second."""
    row = dict(golden)
    columns = {snake_case(name): name for name in golden}
    retrieved, ideal = (row.pop(columns.get(name, name), None) for name in ("retrieval_context", "context"))
    is_joined = "source_file" in golden  # `save_as` joins a CSV or JSONL file's passages with a bar
    row["retrieval_context"] = _passages(retrieved, is_joined) or _passages(ideal, is_joined)
    if as_list(retrieved) and as_list(ideal):
        row["ideal_context"] = ideal
    steps = _tool_steps(golden)
    if steps:
        row.pop(columns.get("tools_called", ""), None)
        row["tool_steps"] = steps
    return row | {ORIGINAL: golden}


def _passages(cell: Any, is_joined: bool) -> list[Any]:
    passages = as_list(cell)
    if is_joined and passages == [cell] and isinstance(cell, str):
        return _PASSAGE_SEPARATOR.split(cell)
    return passages
