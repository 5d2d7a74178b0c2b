"""MLflow traces, as `Trace.to_json` writes them or as rows of `search_traces`."""

from typing import Any

from workbench.formats.labels.values import Judgement, Origin
from workbench.formats.tables.column_names import ROLES, snake_case
from workbench.formats.tables.json_values import (
    as_dict,
    as_list,
    as_text,
    dicts_in,
    first_of,
    parse_if_literal,
    pick,
)
from workbench.formats.tables.sources import BadRowError
from workbench.formats.traces.tools.conventions import span_of
from workbench.formats.traces.tools.flat import Record, reference_in
from workbench.formats.traces.tools.span_trees import Span, Tree, read_run

_ORIGINS = {
    "HUMAN": Origin.PERSON,
    "LLM_JUDGE": Origin.MACHINE,
    "AI_JUDGE": Origin.MACHINE,
    "CODE": Origin.MACHINE,
}
_IDS = ("trace_id", "request_id")  # the second is MLflow 2's, as are the later names below
_METADATA = ("trace_metadata", "request_metadata")
_OWN_COLUMNS = {
    *_IDS,
    *_METADATA,
    "info",
    "data",
    "trace",
    "request",
    "response",
    "spans",
    "tags",
    "request_time",
    "timestamp_ms",
}


def recognises(record: Record) -> bool:
    if record.keys() >= {"info", "data"}:
        return bool(first_of(record["info"], *_IDS)) and "spans" in as_dict(record["data"])
    trace_id = first_of(record, *_IDS)
    if not isinstance(trace_id, str) or record.keys().isdisjoint(
        (*_METADATA, "assessments", "spans", "trace")
    ):
        return False
    return trace_id.startswith("tr-") or {"request", "response"} <= record.keys()


def flatten(record: Record) -> Record:
    whole = as_dict(record.get("trace")) or record
    info = as_dict(whole.get("info")) | {name: cell for name, cell in record.items() if name != "info"}
    spans = list(map(span_of, dicts_in(pick(whole, "data.spans")) or dicts_in(record.get("spans"))))
    assessments = dicts_in(pick(whole, "info.assessments")) or dicts_in(record.get("assessments"))
    standing = [assessment for assessment in assessments if assessment.get("valid") is not False]
    metadata = as_dict(first_of(info, *_METADATA)) | as_dict(info.get("tags"))
    # An evaluation's table repeats each assessment in columns such as `relevance/value`.
    original = {name: cell for name, cell in record.items() if name != "assessments" and "/" not in name}
    added = {name: cell for name, cell in original.items() if name not in _OWN_COLUMNS}
    return added | read_run(_tree(spans, info)).row(
        original,
        scores=[_score(assessment) for assessment in standing if assessment.get("feedback")],
        id=first_of(info, *_IDS),
        group=metadata.get("mlflow.trace.session"),
        reference=_references(standing) or None,
        timestamp=first_of(info, "request_time", "timestamp_ms"),
        metadata={name: value for name, value in metadata.items() if not name.startswith("mlflow.")},
    )


def _tree(spans: list[Span], info: Record) -> Tree:
    """A table may have lost its spans. MLflow's previews are cut short, so they never stand in for them."""
    if spans:
        return Tree(spans)
    request, response = (
        parse_if_literal(first_of(info, side, f"data.{side}")) for side in ("request", "response")
    )
    if request is None and response is None:
        raise BadRowError("it has no spans and no request. Export the traces with include_spans=True.")
    return Tree([Span(input=request, output=response)])


def _name(assessment: Record) -> str:
    return as_text(first_of(assessment, "assessment_name", "name"))


def _score(assessment: Record) -> tuple[str, Judgement]:
    return _name(assessment), Judgement(
        value=pick(assessment, "feedback.value"),
        origin=_ORIGINS.get(as_text(pick(assessment, "source.source_type")), Origin.UNKNOWN),
        name=as_text(pick(assessment, "source.source_id")),
        remark=as_text(first_of(assessment, "rationale", "feedback.error.error_message")),
    )


def _references(assessments: list[Record]) -> list[Any]:
    """Read the expected answer. Expected facts must all be there, so together they are one reference."""
    references = []
    for assessment in assessments:
        value = first_of(assessment, "expectation.value", "expectation.serialized_value.value")
        if _name(assessment) == "expected_facts":
            references.append("\n".join(map(as_text, as_list(value))))
        elif snake_case(_name(assessment)) in ROLES["reference"] and value is not None:
            references += as_list(reference_in(value))
    return references
