"""How OpenTelemetry and Phoenix lay out spans, their attributes and their events in a file."""

import re
from base64 import b64decode
from collections.abc import Iterator
from typing import Any

from workbench.formats.tables.json_values import (
    as_dict,
    as_list,
    as_text,
    dicts_in,
    first_of,
    parse_if_json,
    pick,
)
from workbench.formats.traces.tools.flat import Record

TRACE_ID = ("traceId", "context.trace_id", "trace_id", "context.span_id")
_RESOURCES = ("resourceSpans", "resource_spans", "resourceLogs", "batches")
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")


def scopes_in(row: Record) -> list[Record]:
    resources = (resource for key in _RESOURCES for resource in dicts_in(row.get(key)))
    keys = ("scopeSpans", "scope_spans", "scopeLogs")
    return [scope for resource in resources for scope in dicts_in(first_of(resource, *keys))]


def spans_in(row: Record) -> Iterator[Record]:
    """Yield a row's spans. A log record comes as one event of the span that it was logged in."""
    if row.keys().isdisjoint(("spans", *_RESOURCES)):
        yield row
    for scope in scopes_in(row) or [row]:
        yield from dicts_in(scope.get("spans"))
        for log in dicts_in(scope.get("logRecords")):
            time = first_of(log, "timeUnixNano", "observedTimeUnixNano")
            times = {"startTimeUnixNano": time, "endTimeUnixNano": time}
            if log.get("traceId"):
                yield {"traceId": log["traceId"], "spanId": log.get("spanId"), "events": [log]} | times


def trace_id(span: Record) -> str:
    """Return the id in hex, as tracing tools show it. Protobuf's own JSON writer uses Base64."""
    text = as_text(first_of(span, *TRACE_ID))
    if re.fullmatch("[A-Za-z0-9+/]{22}==", text):
        return b64decode(text).hex()
    return text.removeprefix("0x")


def span_id(span: Record) -> str:
    return as_text(first_of(span, "spanId", "span_id", "context.span_id"))


def parent_id(span: Record) -> str:
    return as_text(first_of(span, "parentSpanId", "parent_span_id", "parent_id"))


def time_of(span: Record, edge: str) -> str:
    return as_text(first_of(span, f"{edge}TimeUnixNano", f"{edge}_time_unix_nano", f"{edge}_time"))


def attributes_of(span: Record) -> Record:
    """Gather attributes from OTLP's typed list, an object or `attributes.*` columns, and its events."""
    columns = {
        key.removeprefix("attributes."): value for key, value in span.items() if key.startswith("attributes.")
    }
    columns |= {
        key: as_list(cell) for key, cell in columns.items() if key.endswith(("messages", "documents"))
    }
    return as_dict(_nested(_from_events(span) | _pairs(span.get("attributes")) | columns))


def _from_events(span: Record) -> Record:
    """Older conventions have an event for each message. These become the attributes of today's."""
    attributes: Record = {}
    asked, said = [], []
    for event in dicts_in(span.get("events")):
        fields = _pairs(event.get("attributes"))
        name = as_text(first_of(event, "name", "eventName") or fields.get("event.name"))
        body = as_dict(_value(event.get("body")) or fields.get("gen_ai.event.content")) or fields
        speaker = _MESSAGE_EVENT.fullmatch(name)
        if speaker:
            asked.append(body | {"role": speaker[1], "content": _parts(body.get("content"))})
        elif name == "gen_ai.choice":
            reply = as_dict(body.get("message")) or {"content": _parts(first_of(body, "message", "content"))}
            said.append(reply | {"role": "assistant", "finish_reason": body.get("finish_reason")})
        else:
            attributes |= {key: value for key, value in fields.items() if key.startswith("gen_ai.")}
    if asked:
        attributes |= {"gen_ai.input.messages": asked, "gen_ai.output.messages": said[:1]}
    return attributes


def _parts(content: Any) -> Any:
    """Parse a list of message parts, which an attribute can only hold as JSON."""
    parts = isinstance(parse_if_json(content), list) and dicts_in(content)
    if parts and all(part.keys() & {"text", "type", "toolUse", "toolResult"} for part in parts):
        return parts
    return content


def _pairs(given: Any) -> Record:
    if not isinstance(given, list):
        return as_dict(given)
    return {as_text(pair.get("key")): _value(pair.get("value")) for pair in dicts_in(given)}


def _value(typed: Any) -> Any:
    kind, value = next(iter(as_dict(typed).items()), ("", None))
    if kind in ("arrayValue", "array_value"):
        return [_value(item) for item in dicts_in(pick(value, "values"))]
    if kind in ("kvlistValue", "kvlist_value"):
        return _pairs(pick(value, "values"))
    return value


def _nested(value: Any, depth: int = 0) -> Any:
    """Undoes flattened keys such as `llm.input_messages.10.message.role`. Numbered keys become lists."""
    if isinstance(value, list):
        return [_nested(item, depth + 1) for item in value]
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
        return [_nested(branches[key], depth + 1) for key in sorted(branches, key=int)]
    return {key: _nested(item, depth + 1) for key, item in branches.items()}
