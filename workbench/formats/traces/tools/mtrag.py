"""MTRAG evaluations, in the InspectorRAGet layout: tasks, documents and each model's scored response."""

from collections.abc import Iterator
from typing import Any

from workbench.formats.label_values import Judgement, Origin
from workbench.formats.tables.json_values import as_dict, as_text, dicts_in, pick
from workbench.formats.tables.sources import Row, Source
from workbench.formats.traces.messages import turns_of
from workbench.formats.traces.tools.flat import Record, flat_row

_OWN = ("task_id", "task_type", "input", "contexts", "targets", "annotations")  # of a task
_ORIGINS = {"human": Origin.PERSON, "algorithm": Origin.MACHINE}


def recognises(record: Record) -> bool:
    return {"tasks", "evaluations", "metrics"} <= record.keys()


def records(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    for _, file in rows:
        tasks = {as_text(each.get("task_id")): each for each in dicts_in(file.get("tasks"))}
        documents = {as_text(each.get("document_id")): each for each in dicts_in(file.get("documents"))}
        authors = {
            as_text(each.get("name")): as_text(each.get("author")) for each in dicts_in(file.get("metrics"))
        }
        for number, evaluation in enumerate(dicts_in(file.get("evaluations")), 1):
            task = tasks.get(as_text(evaluation.get("task_id")), {})
            cited = dicts_in(task.get("contexts"))
            passages = [documents.get(as_text(each.get("document_id")), each) for each in cited]
            yield number, evaluation | {"task": task, "passages": passages, "authors": authors}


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
        metadata={name: _single(value) for name, value in record["task"].items() if name not in _OWN},
    )


def _single(value: Any) -> Any:
    """A task's tags come as lists, most of them of one."""
    return " + ".join(map(as_text, value)) if isinstance(value, list) else value
