"""Spans in the OpenTelemetry GenAI and OpenInference (Phoenix) conventions, one trace for each trace id."""

from collections.abc import Iterator
from itertools import chain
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
            earlier = spans.get(key)
            if earlier:  # a span and the log records written in it
                events = dicts_in(earlier.get("events")) + dicts_in(span.get("events"))
                if "attributes" in span:
                    span = earlier | span | {"events": events}
                else:
                    span = span | earlier | {"events": events}
            spans[key] = span
    for number, (trace_id, spans) in enumerate(traces.items(), 1):
        ordered = sorted(spans.values(), key=lambda span: otlp.time_of(span, "end").zfill(40))
        yield number, {"id": trace_id, "spans": ordered, "attributes": list(map(otlp.attributes_of, ordered))}


def calls_no_model(record: Record) -> bool:
    """Tell whether a trace has no model call, as a health check among the same service's spans has none."""
    return not any(span.keys() & {"gen_ai", "llm", "openinference", "input"} for span in record["attributes"])


def flatten(record: Record) -> Record:
    """Read a trace from its root span or, where that holds no conversation, from its last model call."""
    spans, attributes = record["spans"], record["attributes"]
    ids = set(map(otlp.span_id, spans)) - {""}
    latest_first = range(len(spans))[::-1]
    roots = [at for at in latest_first if otlp.parent_id(spans[at]) not in ids]
    calls = [at for at in latest_first if first_of(attributes[at], *_INPUTS)]
    roots_with_input = [at for at in roots if at in calls or pick(attributes[at], "input.value")]
    chosen = (roots_with_input or calls or roots or [0])[0]
    span, fields = spans[chosen], attributes[chosen]
    turns = turns_of(decoded(pick(fields, "gen_ai.system_instructions")), "system") + exchange(
        first_of(fields, *_INPUTS, "input.value"), first_of(fields, *_OUTPUTS, "output.value")
    )
    if chosen not in calls and turns[-1].role == "assistant":
        turns[-1:-1] = chain.from_iterable(map(_tool_use, attributes))
    problem = ""
    if not chat_of(turns).question:
        problem = "The messages were not captured (turn on content capture in the instrumentation)"
    elif not roots_with_input and len({_question(attributes[at]) for at in calls}) > 1:
        problem = "The root span holds no messages and the model calls differ, so the last call was read"
    annotated = [spans[at] for at in dict.fromkeys([chosen, *roots])]
    return flat_row(
        span | {"attributes": fields},
        turns,
        scores=[_score(note) for holder in annotated for note in dicts_in(holder.get("annotations"))],
        problem=problem,
        id=record["id"],
        group=_anywhere([fields, *attributes], "gen_ai.conversation.id", "session.id"),
        model=first_of(fields, "gen_ai.response.model", "gen_ai.request.model", "llm.model_name"),
        timestamp=otlp.time_of(span, "start"),
        context=_anywhere(attributes[::-1], "retrieval.documents"),
        metadata=as_dict(fields.get("metadata")),
    )


def _question(attributes: Record) -> str:
    return chat_of(exchange(first_of(attributes, *_INPUTS), None)).question


def _anywhere(attributes: list[Record], *paths: str) -> Any:
    return next(filter(None, (first_of(span, *paths) for span in attributes)), None)


def _tool_use(attributes: Record) -> list[Turn]:
    name = first_of(attributes, "tool.name")
    if not name:
        return []
    given, returned = (as_text(pick(attributes, f"{side}.value")) for side in ("input", "output"))
    return [Turn("tool_call", f"{as_text(name)}({given})"), Turn("tool_result", returned)]


def _score(annotation: Record) -> tuple[Any, Judgement]:
    return annotation.get("name"), Judgement(
        value=first_of(annotation, "result.label", "result.score"),
        origin=_ORIGINS.get(as_text(annotation.get("annotator_kind")), Origin.UNKNOWN),
        name=as_text(annotation.get("user_id")),
        remark=as_text(pick(annotation, "result.explanation")),
    )
