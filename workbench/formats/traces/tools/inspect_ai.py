"""Inspect logs. A sample's epochs are separate traces of one group."""

from collections.abc import Iterator
from typing import Any

from workbench.formats.labels.values import Judgement, Origin
from workbench.formats.tables.json_values import as_dict, as_text, dicts_in, first_of, pick
from workbench.formats.tables.sources import Row, Source
from workbench.formats.traces.messages import Turn, final_reply, turns_of
from workbench.formats.traces.tools.flat import Record, flat_row

_GRADES = {"C": "pass", "I": "fail", "N": "fail", "P": None}  # correct, incorrect, no answer, partial


def recognises(record: Record) -> bool:
    return {"eval", "status"} <= record.keys() or {"id", "epoch", "input", "messages"} <= record.keys()


def records(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    return enumerate((sample for _, row in rows for sample in _samples(row)), 1)


def _samples(row: Record) -> list[Record]:
    if "eval" in row:
        return dicts_in(row.get("samples"))
    return [row]


def flatten(sample: Record) -> Record:
    attachments = as_dict(sample.get("attachments"))
    turns = turns_of(_attached(first_of(sample, "messages", "input"), attachments), "user")
    output = turns_of(_attached(pick(sample, "output.choices.0"), attachments), "assistant")
    # The output is what was scored. A solver may have set it without adding a message.
    if output and not sample.get("error") and any(turn.role == "assistant" and turn.text for turn in output):
        if final_reply(turns):
            turns.pop()
        turns += output
    elif sample.get("error"):
        turns.append(Turn("assistant", ""))
    scores, problem = [], ""
    for name, score in as_dict(sample.get("scores")).items():
        value, remark = pick(score, "value"), as_text(_attached(pick(score, "explanation"), attachments))
        grades = {name: value}
        if isinstance(value, dict):
            grades = {f"{name}.{key}": item for key, item in value.items()}
        for column, written in grades.items():
            grade = _GRADES.get(as_text(written), written)
            if grade is None:
                problem = "A grade is partial or missing, which is no verdict"
            scores.append((column, Judgement(grade, Origin.MACHINE, remark=remark)))
    return flat_row(
        sample,
        turns,
        scores=scores,
        problem=problem,
        id=f"{as_text(sample.get('id'))}:{as_text(sample.get('epoch'))}",
        group=sample.get("id"),
        reference=sample.get("target"),
        model=pick(sample, "output.model"),
        timestamp=sample.get("started_at"),
        metadata=as_dict(sample.get("metadata")),
    )


def _attached(value: Any, attachments: Record) -> Any:
    if isinstance(value, str) and value.startswith("attachment://"):
        return attachments.get(value.removeprefix("attachment://"), value)
    if isinstance(value, dict):
        return {key: _attached(item, attachments) for key, item in value.items()}
    if isinstance(value, list):
        return [_attached(item, attachments) for item in value]
    return value
