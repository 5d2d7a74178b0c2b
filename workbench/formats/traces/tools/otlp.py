"""How OpenTelemetry, Tempo, Jaeger and Phoenix lay out spans, their attributes and their events in a file."""

import re
from base64 import b64decode
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from workbench.formats.tables.json_values import (
    as_dict,
    as_list,
    as_text,
    dicts_in,
    first_of,
    parse_if_json,
    parse_if_literal,
    pick,
)
from workbench.formats.traces.tools.flat import Record
from workbench.formats.traces.tools.span_trees import instant

LOG_RECORD = "logRecord"
_RESOURCES = ("resourceSpans", "resource_spans", "resourceLogs", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "scopeLogs")
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_NUMBERED_KEY = re.compile(r"(.+?)\.(\d{1,8}(?:\..+)?)")
_FAILED = ("2", "error", "status_code_error")


def holds_spans(row: Record) -> bool:
    return any(map(_is_span, spans_in(row)))


def _is_span(record: Record) -> bool:
    has_attributes = any(key.partition(".")[0] == "attributes" for key in record)
    return bool(trace_id(record)) and (has_attributes or bool(record.keys() & {"spanId", "spanID"}))


def spans_in(row: Record) -> Iterator[Record]:
    """Yield a row's spans. A log record comes under `LOG_RECORD`, with the ids of its span."""
    if row.keys() <= {"trace", "metrics"}:  # Tempo's newer API
        row = as_dict(row.get("trace"))
    if row.keys().isdisjoint(("spans", *_RESOURCES)):
        yield row
    resources = (resource for key in _RESOURCES for resource in dicts_in(row.get(key)))
    scopes = [scope for resource in resources for scope in dicts_in(_first(resource, *_SCOPES))]
    for scope in scopes or [row]:
        for span in dicts_in(scope.get("spans")):
            if trace_id(span):
                yield span
            else:
                yield span | {"trace_id": trace_id(scope)}
        for log in dicts_in(scope.get("logRecords")):
            time = _first(log, "timeUnixNano", "observedTimeUnixNano")
            times = {"startTimeUnixNano": time, "endTimeUnixNano": time}
            if log.get("traceId"):
                yield {"traceId": log["traceId"], "spanId": log.get("spanId"), LOG_RECORD: log} | times


def trace_id(span: Record) -> str:
    """Return the id in hex, as tracing tools show it. Protobuf's own JSON writer uses Base64."""
    text = as_text(
        _first(span, "traceId", "traceID")
        or first_of(span, "context.trace_id", "trace_id", "context.span_id")
    )
    if re.fullmatch("[A-Za-z0-9+/]{22}==", text):
        return b64decode(text).hex()
    return text.removeprefix("0x")


def span_id(span: Record) -> str:
    return as_text(_first(span, "spanId", "spanID", "span_id") or pick(span, "context.span_id"))


def parent_id(span: Record) -> str:
    parent = _first(span, "parentSpanId", "parent_span_id", "parent_id")
    return as_text(parent or first_of(span, "references.0.spanID", "parent.span_id"))


def start_time(span: Record) -> Any:
    return _first(span, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")


def end_instant(span: Record) -> float:
    end = _first(span, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")
    return instant(end) or instant(start_time(span)) + instant(span.get("duration"))


def error_of(span: Record, attributes: Record) -> str:
    """Return what went wrong in a span that failed. An exception that it caught is no failure."""
    status = as_dict(span.get("status"))
    code = (
        _first(status, "code", "status_code") or span.get("status_code") or attributes.get("otel.status_code")
    )
    if as_text(code).casefold() not in _FAILED and attributes.get("error") is not True:
        return ""
    message = _first(status, "message", "description") or span.get("status_message")
    return as_text(message or _first(attributes, "otel.status_description", "exception.message") or "Error")


def attributes_of(span: Record) -> Record:
    """Gather attributes by dotted name, from a typed list, an object, `attributes.*` columns and events.

    Numbered names, such as `llm.input_messages.0.message.role`, make up one list.
    """
    columns = {
        key.removeprefix("attributes."): _cell(key, value)
        for key, value in span.items()
        if key.startswith("attributes.")
    }
    given = _from_events(span) | _pairs(_first(span, "attributes", "tags")) | columns
    attributes: Record = {}
    lists: defaultdict[str, Record] = defaultdict(dict)
    for key, value in _dotted(given):
        numbered = _NUMBERED_KEY.fullmatch(key)
        if numbered:
            lists[numbered[1]][numbered[2]] = value
        elif isinstance(value, list):
            attributes[key] = nested(value)
        else:
            attributes[key] = value
    return attributes | {key: nested(items) for key, items in lists.items()}


def _cell(column: str, value: Any) -> Any:
    if column.endswith(("messages", "documents")):
        return as_list(value)
    if column.count(".") == 1:  # Phoenix keeps the attributes that it does not know as one object
        return parse_if_literal(value, "{")
    return value


def _dotted(values: Record, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if value not in (None, "", []):
            yield prefix + key, value
        if isinstance(value, dict) and prefix.count(".") < 3:
            yield from _dotted(value, f"{prefix}{key}.")


def _from_events(span: Record) -> Record:
    """Older conventions have an event for each message. These become the attributes of today's."""
    attributes: Record = {}
    asked, said = [], []
    for event in dicts_in(_first(span, "events", "logs")):
        fields = _pairs(_first(event, "attributes", "fields"))
        name = as_text(_first(event, "name", "eventName") or _first(fields, "event.name", "event"))
        body = as_dict(_value(event.get("body")) or fields.get("gen_ai.event.content")) or fields
        speaker = _MESSAGE_EVENT.fullmatch(name)
        if speaker:
            asked.append(body | {"role": speaker[1], "content": _parts(body.get("content"))})
        elif name == "gen_ai.choice":
            reply = as_dict(body.get("message")) or {"content": _parts(_first(body, "message", "content"))}
            said.append(reply | {"role": "assistant", "finish_reason": body.get("finish_reason")})
        else:
            attributes |= {
                key: value for key, value in fields.items() if key.startswith(("gen_ai.", "exception."))
            }
    if asked:
        attributes |= {"gen_ai.input.messages": asked, "gen_ai.output.messages": said[:1]}
    return attributes


def _parts(content: Any) -> Any:
    """Parse a list of message parts, which an attribute can only hold as JSON."""
    parts = isinstance(parse_if_json(content), list) and dicts_in(content)
    if parts and all(part.keys() & {"text", "type", "toolUse", "toolResult"} for part in parts):
        return parts
    return content


def _first(record: Record, *keys: str) -> Any:
    """A faster `first_of`, for keys that are no paths."""
    return next(filter(None, map(record.get, keys)), None)


def _pairs(given: Any) -> Record:
    given = parse_if_literal(given)
    if not isinstance(given, list):
        return as_dict(given)
    return {as_text(pair.get("key")): _value(pair.get("value")) for pair in dicts_in(given)}


def _value(typed: Any) -> Any:
    if not isinstance(typed, dict):  # Jaeger's values are plain
        return typed
    kind, value = next((item for item in typed.items() if item[1] is not None), ("", None))
    if kind in ("arrayValue", "array_value"):
        return [_value(item) for item in dicts_in(pick(value, "values"))]
    if kind in ("kvlistValue", "kvlist_value"):
        return _pairs(pick(value, "values"))
    return value


def nested(value: Any, depth: int = 0) -> Any:
    """Undo flattened keys such as `10.message.role`. Numbered keys become lists."""
    if isinstance(value, list):
        return [nested(item, depth + 1) for item in value]
    if not isinstance(value, dict) or depth > 12:
        return value
    branches: dict[str, Any] = {}
    for key, item in value.items():
        head, _, rest = key.partition(".")
        if not rest:
            branches.setdefault(head, item.copy() if isinstance(item, dict) else item)
        elif isinstance(branches.setdefault(head, {}), dict):
            branches[head][rest] = item
    if branches and all(key.isdecimal() and len(key) < 9 for key in branches):
        return [nested(branches[key], depth + 1) for key in sorted(branches, key=int)]
    return {key: nested(item, depth + 1) for key, item in branches.items()}
