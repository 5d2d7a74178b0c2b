"""MTRAG evaluations, in the InspectorRAGet layout: tasks, documents and each model's scored response."""

from collections.abc import Iterator
from typing import Any

from workbench.formats.labels.values import Judgement, Origin
from workbench.formats.tables.json_values import as_dict, as_text, dicts_in, pick
from workbench.formats.tables.sources import Row, Source
from workbench.formats.traces.messages import turns_of
from workbench.formats.traces.tools.flat import Record, flat_row

_READ_APART = ("task_id", "task_type", "input", "contexts", "targets", "annotations")  # of a task
_ORIGINS = {"human": Origin.PERSON, "algorithm": Origin.MACHINE}


def recognises(record: Record) -> bool:
    return {"tasks", "evaluations", "metrics"} <= record.keys()


def records(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    for _, file in rows:
        tasks = _by_key(file.get("tasks"), "task_id")
        documents = _by_key(file.get("documents"), "document_id")
        metrics = _by_key(file.get("metrics"), "name")
        authors = {name: as_text(metric.get("author")) for name, metric in metrics.items()}
        for number, evaluation in enumerate(dicts_in(file.get("evaluations")), 1):
            task = tasks.get(as_text(evaluation.get("task_id")), {})
            cited = dicts_in(task.get("contexts"))
            passages = [documents.get(as_text(context.get("document_id")), context) for context in cited]
            yield number, evaluation | {"task": task, "passages": passages, "authors": authors}


def _by_key(items: Any, key: str) -> dict[str, Record]:
    return {as_text(item.get(key)): item for item in dicts_in(items)}


def flatten(record: Record) -> Record:
    task_id, model = as_text(record.get("task_id")), as_text(record.get("model_id"))
    scores = [
        (
            metric,
            Judgement(pick(given, "value"), _ORIGINS.get(record["authors"].get(metric), Origin.UNKNOWN), who),
        )
        for metric, by_author in as_dict(record.get("annotations")).items()
        for who, given in as_dict(by_author).items()
    ]
    return flat_row(
        record,
        turns_of(record["task"].get("input"), "user") + turns_of(record.get("model_response"), "assistant"),
        scores=scores,
        id=f"{task_id}/{model}",
        group=task_id.partition("<::>")[0],  # the conversation, before the turn's number
        model=model,
        reference=record["task"].get("targets"),
        context=record["passages"],
        metadata={name: _single(value) for name, value in record["task"].items() if name not in _READ_APART},
    )


def _single(value: Any) -> Any:
    """Join a list of tags into one text. Most of a task's lists have one item."""
    if isinstance(value, list):
        return " + ".join(map(as_text, value))
    return value
