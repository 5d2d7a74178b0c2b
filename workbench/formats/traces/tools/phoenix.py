"""Phoenix's annotations, datasets and experiments. `spans` reads its spans."""

import re
from collections import defaultdict
from typing import Any

from workbench.formats.labels.values import Judgement, Origin
from workbench.formats.tables.json_values import as_dict, as_text, dicts_in, first_of, parse_if_literal
from workbench.formats.tables.sources import BadRowError
from workbench.formats.traces.tools.flat import Record, reference_in
from workbench.formats.traces.tools.span_trees import Span, Tree, read_run

_ORIGINS = {"HUMAN": Origin.PERSON, "LLM": Origin.MACHINE, "CODE": Origin.MACHINE}
_EXAMPLES = "Phoenix examples: their outputs were read as the answers, but are often corrected references"
_EXPERIMENT_COLUMN = re.compile(r"annotation_(.+)_(label|score|explanation|annotator_kind)")


def is_annotation(record: Record) -> bool:
    return "annotator_kind" in record and bool(record.keys() & {"result", "result.label", "result.score"})


def annotations_in(record: Record) -> list[Record]:
    """List a record's annotations: in a list, in columns joined to it, or in an experiment's columns."""
    if is_annotation(record):
        return [record] if record["annotator_kind"] else []
    by_name: defaultdict[str, Record] = defaultdict(dict)
    for column in filter(None, map(_EXPERIMENT_COLUMN.fullmatch, record)):
        by_name[column[1]][column[2]] = record[column[0]]
    return dicts_in(record.get("annotations")) + [{"name": name} | cells for name, cells in by_name.items()]


def without_annotations(record: Record) -> Record:
    """Leave annotations to their `scores.NAME` columns, which know who gave each."""
    return {key: value for key, value in record.items() if not key.startswith(("annotat", "result"))}


def score(annotation: Record) -> tuple[Any, Judgement]:
    return first_of(annotation, "annotation_name", "name"), Judgement(
        value=first_of(annotation, "result.label", "result.score", "label", "score"),
        origin=_ORIGINS.get(as_text(annotation.get("annotator_kind")), Origin.UNKNOWN),
        name=as_text(annotation.get("user_id")),
        remark=as_text(first_of(annotation, "result.explanation", "explanation")),
    )


def flatten_annotation(annotation: Record) -> Record:
    if not annotation.get("trace_id"):
        raise BadRowError(
            "this annotation names its span and not its trace. Join the annotations to the spans, as in "
            'spans.join(annotations, rsuffix="_annotation"), and import that table.'
        )
    name, judgement = score(annotation)
    return {"id": annotation["trace_id"], "scores": {as_text(name): [judgement]}}


def is_example(record: Record) -> bool:
    """Recognise a row of `Dataset.to_dataframe`, which a CSV file holds as printed dicts."""
    return record.keys() == {"example_id", "input", "output", "metadata"} and bool(as_dict(record["input"]))


def flatten_example(example: Record) -> Record:
    given, returned = (parse_if_literal(example.get(side)) for side in ("input", "output"))
    return read_run(Tree([Span(input=given, output=returned)])).row(
        example, problem=_EXAMPLES, id=example.get("example_id"), metadata=as_dict(example.get("metadata"))
    )


def is_experiment_run(record: Record) -> bool:
    return {"example_id", "repetition_number", "input", "reference_output"} <= record.keys()


def flatten_experiment_run(run: Record) -> Record:
    """The runs of one example are traces of one group."""
    root = Span(input=run.get("input"), output=run.get("output"), error=as_text(run.get("error")))
    return read_run(Tree([root])).row(
        without_annotations(run),
        scores=map(score, annotations_in(run)),
        id=run.get("trace_id"),
        group=run.get("example_id"),
        reference=reference_in(run.get("reference_output")),
        timestamp=run.get("start_time"),
        metadata=as_dict(run.get("metadata")),
    )
