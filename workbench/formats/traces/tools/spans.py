"""Spans in the OpenTelemetry GenAI and OpenInference (Phoenix) conventions, one trace for each trace id."""

from collections.abc import Iterator
from typing import Any

from workbench.formats.label_values import Judgement, Origin
from workbench.formats.tables.json_values import as_dict, as_text, dicts_in, first_of, pick
from workbench.formats.tables.sources import Row, Source
from workbench.formats.traces.messages import Turn, chat_of, decoded, exchange, turns_of
from workbench.formats.traces.tools import otlp
from workbench.formats.traces.tools.flat import Record, flat_row

_ORIGINS = {"HUMAN": Origin.PERSON, "LLM": Origin.MACHINE, "CODE": Origin.MACHINE}
_INPUTS = ("gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt")
_OUTPUTS = ("gen_ai.output.messages", "llm.output_messages", "gen_ai.completion")


def recognises(record: Record) -> bool:
    if any(otlp.scopes_in(record)) or ("traceId" in record and "spans" in record):
        return True
    has_attributes = any(key.partition(".")[0] == "attributes" for key in record)
    return has_attributes and first_of(record, *otlp.TRACE_ID) is not None


def records(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    """The spans of one trace may lie anywhere in the file, so all are read first."""
    traces: dict[str, dict[object, Record]] = {}
    for _, row in rows:
        for span in otlp.spans_in(row):
            spans, key = traces.setdefault(otlp.trace_id(span), {}), otlp.span_id(span) or object()
            if earlier := spans.get(key):  # a span and the log records written in it
                events = dicts_in(earlier.get("events")) + dicts_in(span.get("events"))
                span = (earlier | span if "attributes" in span else span | earlier) | {"events": events}
            spans[key] = span
    for number, (trace_id, spans) in enumerate(traces.items(), 1):
        ordered = sorted(spans.values(), key=lambda span: otlp.time_of(span, "end").zfill(40))
        yield number, {"id": trace_id, "spans": ordered, "attributes": list(map(otlp.attributes_of, ordered))}


def calls_no_model(record: Record) -> bool:
    """As a health check does, in the same service's spans."""
    return not any(each.keys() & {"gen_ai", "llm", "openinference", "input"} for each in record["attributes"])


def flatten(record: Record) -> Record:
    """The root span speaks for the trace. Where it holds no conversation, the last model call does."""
    spans, attributes = record["spans"], record["attributes"]
    ids, parents = set(map(otlp.span_id, spans)) - {""}, map(otlp.parent_id, spans)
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
        timestamp=otlp.time_of(span, "start"),
        context=_anywhere(attributes[::-1], "retrieval.documents"),
        metadata=as_dict(own.get("metadata")),
    )


def _anywhere(attributes: list[Record], *paths: str) -> Any:
    return next(filter(None, (first_of(each, *paths) for each in attributes)), None)


def _tool_use(attributes: Record) -> list[Turn]:
    if not (name := first_of(attributes, "tool.name")):
        return []
    given, returned = (as_text(pick(attributes, f"{side}.value")) for side in ("input", "output"))
    return [Turn("tool_call", f"{as_text(name)}({given})"), Turn("tool_result", returned)]


def _score(annotation: Record) -> tuple[Any, Judgement]:
    origin = _ORIGINS.get(as_text(annotation.get("annotator_kind")), Origin.UNKNOWN)
    value, remark = (
        first_of(annotation, "result.label", "result.score"),
        pick(annotation, "result.explanation"),
    )
    return annotation.get("name"), Judgement(
        value, origin, as_text(annotation.get("user_id")), as_text(remark)
    )
