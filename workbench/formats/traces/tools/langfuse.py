"""Langfuse traces and observations, from its tables, its downloads, its API and its storage exports."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from workbench.formats.labels.values import Judgement
from workbench.formats.tables.column_names import snake_case
from workbench.formats.tables.json_values import as_dict, as_list, as_text, dicts_in, first_of, parse_if_json
from workbench.formats.tables.sources import Row, Source
from workbench.formats.traces.messages import Turn, chat_of, unread_turn
from workbench.formats.traces.tools.flat import Record
from workbench.formats.traces.tools.grouping import grouped, with_descendants
from workbench.formats.traces.tools.score_files import is_langfuse_rating, langfuse_score
from workbench.formats.traces.tools.span_trees import Kind, Span, Tree, answer_of, instant, read_run

_TELLTALE_KEYS = {"bookmarked", "html_path", "parent_observation_id"}
_TELLTALE_PAIRS = (
    {"sessionId", "userId"},
    {"project_id", "environment"},
    {"timestamp", "name"},
    {"projectId"},
)
_TOOL_NAMES = ("attributes.ai.toolCall.name", "attributes.gen_ai.tool.name", "attributes.tool.name")
_READ_APART = {"input", "output", "trace", "observations", "scores", "tags", "comments", "metadata"}
_OF_NO_USE = {"public", "bookmarked", "model_id", "internal_model_id"}
_OF_TOOLS = {"tool_calls", "tool_call_names", "tool_definitions"}  # lists, but not of scores
_NOT_COLUMNS = _READ_APART | _OF_NO_USE | _OF_TOOLS


def recognises(record: Record) -> bool:
    if "observations" in record and "input" not in record:  # a download
        inside = [as_dict(record.get("trace")), *dicts_in(record["observations"])[:1]]
        return any(map(recognises, inside))
    keys = record.keys()
    if not {"id", "input", "output"} <= keys:
        return False
    return bool(set(map(snake_case, keys)) & _TELLTALE_KEYS) or any(pair <= keys for pair in _TELLTALE_PAIRS)


def records(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    """Yield each trace, or each root observation, with the observations inside it."""
    first = next(rows)
    rows = chain([first], rows)
    if not _trace_id(first[1]):
        yield from ((number, _as_trace(record)) for number, record in rows)
        return
    for members in grouped(source, rows, _trace_id):
        for (number, root), inside in with_descendants(members, _id, _parent_id):
            yield number, root | {"observations": inside}


def is_step(record: Record) -> bool:
    """Tell whether a record is part of another trace, or is empty, as a health check's trace is."""
    return bool(_parent_id(record)) or _is_empty(record)


def flatten(trace: Record) -> Record:
    observations = sorted(dicts_in(trace.get("observations")), key=_start_time)
    run = read_run(Tree.under(_root(trace, observations), list(map(_span, observations))))
    if not (any(turn.text for turn in run.turns if turn.role != "system") or _is_empty(trace)):
        run = replace(run, turns=[unread_turn("user", trace, "")])
    others = {
        name: parse_if_json(value) for name, value in trace.items() if snake_case(name) not in _NOT_COLUMNS
    }
    # A table export has a column of values for each score, and does not say who gave them.
    scores = [
        (name, Judgement(value)) for name, cell in others.items() if isinstance(cell, list) for value in cell
    ]
    listed = as_list(trace.get("scores"))
    on_answer = [score for score in dicts_in(listed) if _rates_answer(score, observations, run.turns)]
    columns = {
        name: value for name, value in others.items() if not isinstance(value, list | None) and value != ""
    }
    return columns | run.row(
        trace,
        scores=scores + list(map(langfuse_score, on_answer)),
        problem=_unread_scores(listed, on_answer),
        id=trace.get("id"),
        group=first_of(trace, "sessionId", "session_id") or _trace_id(trace) or None,
        metadata=as_dict(trace.get("metadata")),
        tags=as_list(trace.get("tags")),
    )


def _as_trace(record: Record) -> Record:
    """Give a download the shape that the API gives a trace. A newer one has only the observations."""
    observations = dicts_in(record.get("observations"))
    if as_dict(record.get("trace")):
        trace = record | as_dict(record["trace"])
        return trace | {"observations": observations or trace.get("observations")}
    if "input" in record or not observations:
        return record
    root = min(
        observations, key=lambda observation: (bool(_parent_id(observation)), _start_time(observation))
    )
    about = {key: root.get(key) for key in ("userId", "sessionId", "environment", "tags", "metadata")}
    name = first_of(root, "traceName", "name")
    return about | record | {"id": _trace_id(root), "name": name, "timestamp": root.get("startTime")}


def _root(trace: Record, observations: list[Record]) -> Span:
    """Read what the trace was asked and returned. Where it records none, its root observation may."""
    span = _span(trace)
    if _trace_id(trace) or not observations:  # it may be a root observation itself
        return span
    ids = set(map(_id, observations))
    roots = [_span(observation) for observation in observations if _parent_id(observation) not in ids]
    if len(roots) != 1:
        return span
    [root] = roots
    given = root.input if span.input is None else span.input
    returned = root.output if span.output is None else span.output
    return replace(span, input=given, output=returned, error=root.error)


def _span(observation: Record) -> Span:
    metadata = as_dict(observation.get("metadata"))
    tool_name = first_of(metadata, *_TOOL_NAMES)
    kind = Kind.named(observation.get("type"))
    # A plain span may be a tool's call, or only an agent's event that mentions the tool.
    stated = first_of(metadata, "attributes.openinference.span.kind") or "TOOL"
    if tool_name and kind is Kind.OTHER and stated == "TOOL":
        kind = Kind.TOOL
    error = ""
    if observation.get("level") == "ERROR":
        error = as_text(first_of(observation, "statusMessage", "status_message") or "Error")
    return Span(
        id=_id(observation),
        parent=_parent_id(observation),
        kind=kind,
        name=as_text(tool_name or observation.get("name")),
        start=instant(_start_time(observation)),
        end=instant(first_of(observation, "endTime", "end_time") or _start_time(observation)),
        input=_text(observation.get("input")),
        output=_text(observation.get("output")),
        error=error,
        model=as_text(first_of(observation, "providedModelName", "provided_model_name", "model")),
    )


def _text(cell: Any) -> Any:
    if cell in ("", "null"):
        return None
    return cell


def _is_empty(trace: Record) -> bool:
    holders = (trace, *dicts_in(trace.get("observations")))
    return all(_text(holder.get(side)) is None for holder in holders for side in ("input", "output"))


def _rates_answer(score: Record, observations: list[Record], turns: list[Turn]) -> bool:
    """A score on an observation is about the trace only if that is its root or gave its answer."""
    if not is_langfuse_rating(score):
        return False
    rated_id = first_of(score, "observationId", "observation_id")
    rated = next((observation for observation in observations if observation.get("id") == rated_id), None)
    if rated is None or not _parent_id(rated):
        return True
    span, answer = _span(rated), chat_of(turns).answer
    return span.kind is not Kind.TOOL and answer is not None and answer_of(span) == answer


def _unread_scores(listed: list[Any], read: list[Record]) -> str:
    if listed and not dicts_in(listed):
        return "The file has only the ids of its scores. Export the scores too, and import that file next"
    if len(read) < len(listed):
        return "Scores that are free text, or are about one step and not the answer, were left out"
    return ""


def _id(record: Record) -> str:
    return as_text(record.get("id"))


def _trace_id(observation: Record) -> str:
    return as_text(observation.get("traceId") or observation.get("trace_id"))


def _parent_id(observation: Record) -> str:
    return as_text(observation.get("parentObservationId") or observation.get("parent_observation_id"))


def _start_time(observation: Record) -> str:
    return as_text(observation.get("startTime") or observation.get("start_time"))
