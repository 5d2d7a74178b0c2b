"""Spans from OpenTelemetry, Tempo, Jaeger and Phoenix, one trace for each trace id."""

from collections import defaultdict
from collections.abc import Iterator

from workbench.formats.tables.json_values import as_dict, dicts_in
from workbench.formats.tables.sources import BadRowError, Row, Source
from workbench.formats.traces.tools import otlp, phoenix
from workbench.formats.traces.tools.conventions import session_of, span_of
from workbench.formats.traces.tools.flat import Record
from workbench.formats.traces.tools.grouping import grouped
from workbench.formats.traces.tools.span_trees import Span, Tree, read_run

_INNER_ANNOTATIONS = "Annotations on inner spans, such as a retriever's, were left out"


def recognises(record: Record) -> bool:
    return otlp.holds_spans(record)


def records(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    for number, members in enumerate(grouped(source, _spans(source, rows), otlp.trace_id), 1):
        parts = [part for _, part in members]
        try:
            spans = list(map(span_of, _joined(parts)))
        except BadRowError as error:
            source.reject(number, error, parts)
            continue
        yield number, {"id": otlp.trace_id(parts[0]), "spans": spans, "tree": Tree(spans)}


def _spans(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    for number, row in rows:
        for span in otlp.spans_in(row):
            if otlp.trace_id(span):
                yield number, span
            else:
                source.reject(number, "it has no trace id, as the file's other spans have.", span)


def _joined(parts: list[Record]) -> list[Record]:
    """Join the records of one span: its log records, or a copy of it for each of its annotations."""
    by_span = defaultdict(list)
    for part in parts:
        by_span[otlp.span_id(part) or object()].append(part)
    spans = []
    for copies in by_span.values():
        logs = [part for part in copies if otlp.LOG_RECORD in part]
        span = next((part for part in reversed(copies) if otlp.LOG_RECORD not in part), copies[0])
        events = dicts_in(span.get("events")) + [log[otlp.LOG_RECORD] for log in logs]
        annotations = [annotation for part in copies for annotation in phoenix.annotations_in(part)]
        spans.append(span | {"events": events, "annotations": annotations})
    return spans


def calls_no_model(record: Record) -> bool:
    return not record["tree"].is_conversation


def flatten(record: Record) -> Record:
    tree: Tree = record["tree"]
    spans: list[Span] = record["spans"]
    root = tree.root or spans[0]
    annotated = [span for span in spans if span.record["annotations"]]
    about_answer = [span for span in annotated if span in (root, *tree.calls[-1:]) or not span.parent]
    of_each = [span.record["attributes"] for span in spans]
    of_any = {
        key: value
        for attributes in (*of_each, root.record["attributes"])
        for key, value in attributes.items()
    }
    return read_run(tree).row(
        phoenix.without_annotations(root.record) | {"attributes": of_any, "spans": of_each},
        scores=[phoenix.score(note) for span in about_answer for note in span.record["annotations"]],
        problem=_INNER_ANNOTATIONS if annotated != about_answer else "",
        id=record["id"],
        group=next(filter(None, map(session_of, (root, *spans))), None),
        timestamp=otlp.start_time(root.record),
        metadata=_metadata(root.record["attributes"]),
    )


def _metadata(attributes: Record) -> Record:
    dotted = {key: value for key, value in attributes.items() if key.partition(".")[0] == "metadata"}
    return as_dict(as_dict(otlp.nested(dotted)).get("metadata"))
