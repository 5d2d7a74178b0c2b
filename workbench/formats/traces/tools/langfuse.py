"""Langfuse traces and root observations, from its tables, its API and its storage exports."""

from workbench.formats.label_values import Judgement, Origin
from workbench.formats.tables.json_values import as_dict, as_list, as_text, dicts_in, first_of, parse_if_json
from workbench.formats.traces.messages import exchange
from workbench.formats.traces.tools.flat import Record, flat_row

_TELLTALE_KEYS = {"bookmarked", "htmlPath", "projectId", "parentObservationId", "parent_observation_id"}
_TELLTALE_PAIRS = ({"sessionId", "userId"}, {"project_id", "environment"}, {"timestamp", "name"})
_ORIGINS = {"ANNOTATION": Origin.PERSON, "EVAL": Origin.MACHINE}
_READ_APART = {
    "input",
    "output",
    "tags",
    "comments",
    "observations",
    "scores",
    "metadata",
    "public",
    "bookmarked",
}


def recognises(record: Record) -> bool:
    if "observations" in record:
        record = as_dict(record.get("trace"))
    keys = record.keys()
    is_langfuse = keys & _TELLTALE_KEYS or any(pair <= keys for pair in _TELLTALE_PAIRS)
    return {"id", "input", "output"} <= keys and bool(is_langfuse)


def is_child(record: Record) -> bool:
    return bool(record.get("parentObservationId") or record.get("parent_observation_id"))


def flatten(record: Record) -> Record:
    trace = record | as_dict(record.get("trace"))
    texts = {key: trace.get(key) for key in ("input", "output") if trace.get(key) not in ("", "null")}
    others = {
        name: parse_if_json(value)
        for name, value in trace.items()
        if name not in _READ_APART and name != "trace"
    }
    # A table export has a column of values for each score, and does not say who gave them.
    scores = [
        (name, Judgement(value)) for name, cell in others.items() if isinstance(cell, list) for value in cell
    ]
    for score in dicts_in(trace.get("scores")):
        value = first_of(score, "stringValue", "value")
        origin = _ORIGINS.get(as_text(score.get("source")), Origin.UNKNOWN)
        author, comment = as_text(score.get("authorUserId")), as_text(score.get("comment"))
        scores.append((as_text(score.get("name")), Judgement(value, origin, author, comment)))
    columns = {
        name: value for name, value in others.items() if not isinstance(value, list | None) and value != ""
    }
    return columns | flat_row(
        record,
        exchange(texts.get("input"), texts.get("output")),
        scores=scores,
        id=trace.get("id"),
        group=first_of(trace, "sessionId", "session_id", "traceId", "trace_id"),
        metadata=as_dict(trace.get("metadata")),
        tags=as_list(trace.get("tags")),
    )
