"""What a span's attributes mean, in each convention that instrumentations follow.

These are OpenTelemetry GenAI, OpenInference, MLflow, OpenLLMetry (`traceloop`), Google ADK (`gcp`), the
Vercel AI SDK (`ai`) and Langfuse. In each list, earlier names win.
"""

from typing import Any

from workbench.formats.tables.json_values import as_list, as_text, dicts_in, first_of, parse_if_json
from workbench.formats.traces.tools import otlp
from workbench.formats.traces.tools.flat import Record
from workbench.formats.traces.tools.span_trees import Kind, Span, answer_of, instant

_KINDS = (
    "openinference.span.kind",
    "mlflow.spanType",
    "gen_ai.operation.name",
    "traceloop.span.kind",
    "langfuse.observation.type",
)
_PROMPTS = (
    "gen_ai.input.messages",
    "llm.input_messages",
    "gen_ai.prompt",
    "gcp.vertex.agent.llm_request",
    "ai.prompt.messages",
)
_REPLIES = (
    "gen_ai.output.messages",
    "llm.output_messages",
    "gen_ai.completion",
    "gcp.vertex.agent.llm_response",
)
_INPUTS = (
    "input.value",
    "mlflow.spanInputs",
    "traceloop.entity.input",
    "langfuse.observation.input",
    "ai.prompt",
)
_OUTPUTS = (
    "output.value",
    "mlflow.spanOutputs",
    "traceloop.entity.output",
    "langfuse.observation.output",
    "ai.response.text",
    "ai.response.object",
    "gen_ai.output",
)
_TOOL_NAMES = ("tool.name", "gen_ai.tool.name", "ai.toolCall.name", "traceloop.entity.name")
_ARGUMENTS = (
    "gen_ai.tool.call.arguments",
    "gen_ai.tool.args",
    "gcp.vertex.agent.tool_call_args",
    "ai.toolCall.args",
)
_RESULTS = ("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "ai.toolCall.result")
_CALL_IDS = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
_PASSAGES = ("reranker.output_documents", "retrieval.documents", "gen_ai.retrieval.documents")
_MODELS = (
    "gen_ai.response.model",
    "gen_ai.request.model",
    "llm.model_name",
    "mlflow.llm.model",
    "ai.model.id",
)
_FINISH_REASONS = ("gen_ai.response.finish_reasons", "llm.finish_reason", "ai.response.finishReason")
_SESSIONS = ("gen_ai.conversation.id", "session.id")
_CUT_SHORT = ("length", "max_tokens")


def span_of(record: Record) -> Span:
    """Read a span. Its `record` holds all its attributes under `attributes`, by dotted name."""
    attributes = otlp.attributes_of(record)
    if any(key.startswith("mlflow.span") for key in attributes):  # MLflow writes each value as JSON
        attributes = {key: _from_json(value) for key, value in attributes.items()}
    kind = _kind(record, attributes)
    given, returned = _input_and_output(kind, attributes)
    reasons = as_list(_first(attributes, *_FINISH_REASONS))
    return Span(
        id=otlp.span_id(record),
        parent=otlp.parent_id(record),
        kind=kind,
        name=as_text(_first(attributes, *_TOOL_NAMES) or _first(record, "name", "operationName")),
        start=instant(otlp.start_time(record)),
        end=otlp.end_instant(record),
        input=given,
        output=returned,
        system=attributes.get("gen_ai.system_instructions"),
        error=otlp.error_of(record, attributes),
        model=as_text(_first(attributes, *_MODELS) or _requested_model(kind, given)),
        call_id=as_text(_first(attributes, *_CALL_IDS)),
        cut_short=any(as_text(reason).casefold() in _CUT_SHORT for reason in reasons),
        record=record | {"attributes": attributes},
    )


def session_of(span: Span) -> Any:
    return _first(span.record["attributes"], *_SESSIONS)


def _from_json(value: Any) -> Any:
    if value == "null":
        return None
    return parse_if_json(value, '[{"')


def _first(attributes: Record, *names: str) -> Any:
    for name in names:
        if name in attributes and attributes[name] is not None:
            return attributes[name]
    return None


def _kind(record: Record, attributes: Record) -> Kind:
    if attributes.get("gen_ai.tool.name") == "(merged tools)":  # ADK repeats parallel calls under this name
        return Kind.ASIDE
    declared = _first(attributes, *_KINDS) or _first(record, "span_kind", "span_type")
    if declared:
        return Kind.named(declared)
    if _first(attributes, "tool.name", "gen_ai.tool.name", "ai.toolCall.name"):
        return Kind.TOOL
    if _first(attributes, *_PASSAGES):
        return Kind.RETRIEVER
    if _first(attributes, *_PROMPTS) or (
        _first(attributes, *_MODELS, "gen_ai.system") and not _first(attributes, *_INPUTS)
    ):
        return Kind.MODEL
    return Kind.OTHER


def _input_and_output(kind: Kind, attributes: Record) -> tuple[Any, Any]:
    prompt, reply = _first(attributes, *_PROMPTS), _first(attributes, *_REPLIES)
    given, returned = _first(attributes, *_INPUTS), _first(attributes, *_OUTPUTS)
    if kind is Kind.TOOL:
        return (
            _first(attributes, *_ARGUMENTS, *_INPUTS) or first_of(prompt, "0.parts.0.arguments", "0.content"),
            _tool_result(attributes, reply),
        )
    if kind in (Kind.RETRIEVER, Kind.RERANKER):
        return given, _first(attributes, *_PASSAGES) or returned
    if kind is Kind.MODEL:
        return prompt or given, reply or _with_calls(returned, attributes)
    if returned is None or _ends_with(reply, returned):
        returned = reply
    return given or prompt, returned


def _ends_with(messages: Any, answer: Any) -> bool:
    """Tell whether an agent's messages lead up to its output, and so say more than that does."""
    return messages is not None and answer_of(Span(output=messages)) == answer


def _tool_result(attributes: Record, reply: Any) -> Any:
    result = _first(attributes, *_RESULTS, *_OUTPUTS)
    if result is None:
        return first_of(reply, "0.parts.0.response", "0.content")
    return result


def _with_calls(returned: Any, attributes: Record) -> Any:
    """Make a message of a reply whose tool calls are kept beside its text, or in its place."""
    calls = dicts_in(attributes.get("ai.response.toolCalls"))
    if calls:
        return {"role": "assistant", "content": returned, "tool_calls": calls}
    listed = [call for call in dicts_in(attributes.get("gen_ai.output")) if "tool.name" in call]
    if listed:
        calls = [{"name": call["tool.name"], "arguments": call.get("tool.args")} for call in listed]
        return {"role": "assistant", "tool_calls": calls}
    return returned


def _requested_model(kind: Kind, given: Any) -> Any:
    if kind is Kind.MODEL and isinstance(given, dict):
        return given.get("model")
    return None
