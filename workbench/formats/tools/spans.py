"""Spans in the OpenTelemetry GenAI and OpenInference (Phoenix) conventions, one trace for each trace id."""

import re
from base64 import b64decode
from collections.abc import Iterator
from typing import Any

from workbench.formats.json_values import as_dict, as_text, dicts_in, first_of, pick
from workbench.formats.judgements import Giver, Score
from workbench.formats.messages import Turn, chat_of, decoded, exchange, turns_of
from workbench.formats.sources import Row, Source
from workbench.formats.tools.flat import Record, flat_row

_TRACE_ID = ("traceId", "context.trace_id", "trace_id")
_GIVERS = {"HUMAN": Giver.PERSON, "LLM": Giver.MACHINE, "CODE": Giver.MACHINE}
_INPUTS = ("gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt")
_OUTPUTS = ("gen_ai.output.messages", "llm.output_messages", "gen_ai.completion")


def wrote(record: Record) -> bool:
    if "resourceSpans" in record or ("traceId" in record and "spans" in record):
        return True
    has_attributes = any(key.partition(".")[0] == "attributes" for key in record)
    return has_attributes and first_of(record, *_TRACE_ID) is not None


def records(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    """The spans of one trace may lie anywhere in the file, so all are read first."""
    traces: dict[str, list[Record]] = {}
    for _, row in rows:
        scopes = [s for each in dicts_in(row.get("resourceSpans")) for s in dicts_in(each.get("scopeSpans"))]
        holders = scopes if "resourceSpans" in row else [row if "spans" in row else {"spans": [row]}]
        for span in (span for holder in holders for span in dicts_in(holder.get("spans"))):
            traces.setdefault(_trace_id(span), []).append(span)
    for number, (trace_id, spans) in enumerate(traces.items(), 1):
        yield number, {"id": trace_id, "spans": spans}


def flatten(record: Record) -> Record:
    """The root span speaks for the trace. Where it holds no conversation, the last model call does."""
    spans = sorted(record["spans"], key=lambda span: _time(span, "end").zfill(40))
    attributes = [_attributes(span) for span in spans]
    ids = {as_text(first_of(span, "spanId", "context.span_id")) for span in spans} - {""}
    parents = [as_text(first_of(span, "parentSpanId", "parent_id")) for span in spans]
    roots = [at for at, parent in enumerate(parents) if parent not in ids][::-1]
    calls = [at for at, each in enumerate(attributes) if first_of(each, *_INPUTS)][::-1]
    told = [at for at in roots if at in calls or pick(attributes[at], "input.value")]
    at = (told or calls or roots or [0])[0]
    span, own = spans[at], attributes[at]
    turns = turns_of(decoded(pick(own, "gen_ai.system_instructions")), "system") + exchange(
        first_of(own, *_INPUTS, "input.value"), first_of(own, *_OUTPUTS, "output.value")
    )
    if at not in calls and turns[-1].role == "assistant":
        turns[-1:-1] = [turn for each in attributes for turn in _tool_use(each)]
    problem = ""
    if not chat_of(turns).question:
        problem = "The messages were not captured (turn on content capture in the instrumentation)"
    elif not told and len({chat_of(exchange(first_of(attributes[c], *_INPUTS), None))[0] for c in calls}) > 1:
        problem = "The root span holds no messages and the model calls differ, so the last call was read"
    judged = [spans[each] for each in dict.fromkeys([at, *roots])]
    return flat_row(
        span | {"attributes": own},
        turns,
        scores=[_score(each) for holder in judged for each in dicts_in(holder.get("annotations"))],
        problem=problem,
        id=record["id"],
        group=_anywhere([own, *attributes], "gen_ai.conversation.id", "session.id"),
        model=first_of(own, "gen_ai.response.model", "gen_ai.request.model", "llm.model_name"),
        timestamp=_time(span, "start"),
        context=_anywhere(attributes[::-1], "retrieval.documents"),
        metadata=as_dict(own.get("metadata")),
    )


def _trace_id(span: Record) -> str:
    """In hex, as tracing tools show it. Protobuf's own JSON writer uses Base64."""
    text = as_text(first_of(span, *_TRACE_ID))
    return b64decode(text).hex() if re.fullmatch("[A-Za-z0-9+/]{22}==", text) else text.removeprefix("0x")


def _time(span: Record, edge: str) -> str:
    return as_text(first_of(span, f"{edge}TimeUnixNano", f"{edge}_time"))


def _anywhere(attributes: list[Record], *paths: str) -> Any:
    return next(filter(None, (first_of(each, *paths) for each in attributes)), None)


def _tool_use(attributes: Record) -> list[Turn]:
    if not (name := first_of(attributes, "tool.name")):
        return []
    given, returned = (as_text(pick(attributes, f"{side}.value")) for side in ("input", "output"))
    return [Turn("tool_call", f"{as_text(name)}({given})"), Turn("tool_result", returned)]


def _score(annotation: Record) -> tuple[Any, Score]:
    giver = _GIVERS.get(as_text(annotation.get("annotator_kind")), Giver.UNKNOWN)
    value, remark = (
        first_of(annotation, "result.label", "result.score"),
        pick(annotation, "result.explanation"),
    )
    return annotation.get("name"), Score(value, giver, as_text(annotation.get("user_id")), as_text(remark))


def _attributes(span: Record) -> Record:
    """From OTLP's typed list, an object, or a data frame's `attributes.*` columns."""
    given = span.get("attributes")
    flat = _otlp_pairs(given) if isinstance(given, list) else as_dict(given)
    columns = {key[11:]: value for key, value in span.items() if key.startswith("attributes.")}
    return as_dict(_nested(flat | columns))


def _otlp_pairs(pairs: Any) -> Record:
    return {as_text(pair.get("key")): _otlp_value(pair.get("value")) for pair in dicts_in(pairs)}


def _otlp_value(typed: Any) -> Any:
    kind, value = next(iter(as_dict(typed).items()), ("", None))
    if kind == "arrayValue":
        return [_otlp_value(item) for item in dicts_in(pick(value, "values"))]
    return _otlp_pairs(pick(value, "values")) if kind == "kvlistValue" else value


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
