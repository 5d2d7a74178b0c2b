"""Label Studio's JSON export. Annotations are people's; predictions are a machine's."""

from collections.abc import Iterator
from typing import Any

from workbench.formats.labels.values import Judgement, Origin
from workbench.formats.tables.column_names import ROLES, snake_case
from workbench.formats.tables.json_values import as_dict, as_list, as_text, dicts_in, first_of, pick
from workbench.formats.tables.table import ORIGINAL
from workbench.formats.traces.tools.flat import Record


def recognises(record: Record) -> bool:
    return isinstance(record.get("data"), dict) and bool(record.keys() & {"annotations", "predictions"})


def flatten(task: Record) -> Record:
    """The keys of a task's `data` are the user's own, and are recognised like any table's columns."""
    data = as_dict(task.get("data"))
    scores: dict[str, list[Judgement]] = {}
    for key, origin in (("annotations", Origin.PERSON), ("predictions", Origin.MACHINE)):
        for annotation in dicts_in(task.get(key)):
            if not annotation.get("was_cancelled"):
                for name, score in _scores(annotation, origin):
                    scores.setdefault(name, []).append(score)
    if not any(snake_case(name) in ROLES["id"] for name in data):
        data = {"id": task.get("id")} | data
    return data | {"scores": scores, ORIGINAL: task}


def _scores(annotation: Record, origin: Origin) -> Iterator[tuple[str, Judgement]]:
    results = dicts_in(annotation.get("result"))
    notes: list[Any] = [pick(result, "value.text") for result in results if result.get("type") == "textarea"]
    remark = " ".join(as_text(line) for note in notes for line in as_list(note))
    who = as_text(first_of(annotation, "completed_by.email", "completed_by.id", "completed_by"))
    if who.isdecimal():
        who = f"annotator {who}"
    for result in results:
        for value in as_list(first_of(result, "value.choices", "value.rating", "value.number")):
            yield as_text(result.get("from_name")), Judgement(value, origin, who, remark)
