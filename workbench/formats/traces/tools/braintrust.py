"""Braintrust logs and experiments: a row for each span, and a trace for each root span."""

from collections.abc import Iterator
from typing import Any

from workbench.formats.labels.values import Judgement, Origin
from workbench.formats.tables.json_values import as_dict, as_list, as_text, first_of, pick
from workbench.formats.tables.sources import BadRowError, Row, Source
from workbench.formats.traces.tools.flat import Record, reference_in
from workbench.formats.traces.tools.grouping import grouped
from workbench.formats.traces.tools.span_trees import Kind, Span, Tree, instant, read_run

_ORIGINS = {"score": Origin.MACHINE, "review": Origin.PERSON}  # by the type of the span that holds a score


def recognises(record: Record) -> bool:
    return "span_attributes" in record and isinstance(record.get("root_span_id"), str)


def records(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    for members in grouped(source, rows, lambda row: as_text(row.get("root_span_id"))):
        number, _ = members[0]
        try:
            spans = [_span(row) for _, row in members]
        except BadRowError as error:
            source.reject(number, error, [row for _, row in members])
            continue
        yield number, {"spans": spans, "tree": Tree(spans)}


def calls_no_model(record: Record) -> bool:
    return not record["tree"].is_conversation


def flatten(record: Record) -> Record:
    tree: Tree = record["tree"]
    spans: list[Span] = record["spans"]
    root = next((span for span in spans if not span.parent), tree.root or spans[0]).record
    metadata = as_dict(root.get("metadata"))
    return read_run(tree).row(
        root,
        scores=_scores(spans),
        id=root.get("id"),
        group=first_of(metadata, "session_id", "conversation_id", "thread_id"),
        reference=reference_in(root.get("expected")),
        timestamp=root.get("created"),
        metadata=metadata,
        tags=as_list(root.get("tags")),
    )


def _span(row: Record) -> Span:
    kind = Kind.named(_type(row))
    if pick(row, "span_attributes.purpose") == "scorer":
        kind = Kind.ASIDE
    return Span(
        id=as_text(row.get("span_id")),
        parent=as_text(next(iter(as_list(row.get("span_parents"))), None)),
        kind=kind,
        name=as_text(pick(row, "span_attributes.name")),
        start=instant(first_of(row, "metrics.start", "created")),
        end=instant(first_of(row, "metrics.end", "created")),
        input=first_of(row, "input"),
        output=first_of(row, "output"),
        system=pick(row, "metadata.instructions") if kind is Kind.MODEL else None,
        error=as_text(row.get("error")),
        model=as_text(first_of(row, "metadata.model", "model")),
        record=row,
    )


def _type(row: Record) -> str:
    return as_text(pick(row, "span_attributes.type"))


def _scores(spans: list[Span]) -> list[tuple[str, Judgement]]:
    """A scorer's or a reviewer's span says who gave a score. Other spans may repeat it, or hold its mean."""
    scores = []
    for span in spans:
        origin = _ORIGINS.get(_type(span.record), Origin.UNKNOWN)
        remark = as_text(first_of(span.record, "metadata.rationale", "output.metadata.rationale"))
        scores += [(name, Judgement(value, origin, remark=remark)) for name, value in _values(span).items()]
    attributed = {name for name, score in scores if score.origin is not Origin.UNKNOWN}
    return [
        (name, score)
        for name, score in scores
        if score.origin is not Origin.UNKNOWN or name not in attributed
    ]


def _values(span: Span) -> dict[str, Any]:
    values = as_dict(span.record.get("scores"))
    if not values and _type(span.record) == "score":
        return {span.name: pick(span.output, "score")}
    return values
