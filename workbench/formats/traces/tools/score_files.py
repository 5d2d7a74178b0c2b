"""Scores that Langfuse and LangSmith export apart from their traces, one to a row."""

from collections.abc import Iterator
from typing import Any

from workbench.formats.label_values import Judgement, Origin
from workbench.formats.tables.column_names import snake_case
from workbench.formats.tables.json_values import as_text, first_of
from workbench.formats.tables.sources import Row, Source
from workbench.formats.traces.tools.flat import Record

_LANGFUSE_ORIGINS = {"ANNOTATION": Origin.PERSON, "EVAL": Origin.MACHINE}
_LANGSMITH_ORIGINS = {"app": Origin.PERSON, "model": Origin.MACHINE, "auto_eval": Origin.MACHINE}
_VALUE_COLUMNS = ("value", "string_value", "score")
_KEPT_COLUMNS = ("name", "key", "source", "comment", "data_type", "observation_id", "environment")


def recognises_langfuse(record: Record) -> bool:
    return {"trace_id", "name", "source", "data_type"} <= set(map(snake_case, record))


def recognises_langsmith(record: Record) -> bool:
    return {"run_id", "key", "score", "feedback_source"} <= record.keys()


def is_langfuse_rating(score: Record) -> bool:
    return first_of(score, "dataType", "data_type") not in ("TEXT", "CORRECTION")


def langfuse_score(score: Record) -> tuple[str, Judgement]:
    author = first_of(score, "authorUserName", "author_user_name", "authorUserId", "author_user_id")
    return as_text(score.get("name")), Judgement(
        value=first_of(score, "stringValue", "string_value", "value"),
        origin=_LANGFUSE_ORIGINS.get(as_text(score.get("source")), Origin.UNKNOWN),
        name=as_text(author),
        remark=as_text(score.get("comment")),
    )


def records(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    for number, score in rows:
        if first_of(score, "traceId", "trace_id", "run_id") and is_langfuse_rating(score):
            yield number, score
        else:
            source.note("Left out as free text, or as a score of a whole session or experiment", number)


def flatten_langfuse(score: Record) -> Record:
    return _score_row(score, first_of(score, "traceId", "trace_id"), *langfuse_score(score))


def flatten_langsmith(feedback: Record) -> Record:
    judgement = Judgement(
        value=first_of(feedback, "value", "score"),
        origin=_LANGSMITH_ORIGINS.get(as_text(first_of(feedback, "feedback_source.type")), Origin.UNKNOWN),
        name=as_text(first_of(feedback, "feedback_source.user_name", "feedback_source.user_id")),
        remark=as_text(feedback.get("comment")),
    )
    return _score_row(feedback, feedback.get("run_id"), as_text(feedback.get("key")), judgement)


def _score_row(record: Record, trace_id: Any, name: str, judgement: Judgement) -> Record:
    """Whichever column the user names for the score, it says who gave it."""
    row = {"id": trace_id, "scores": {name: [judgement]}}
    for column, cell in record.items():
        if snake_case(column) in _VALUE_COLUMNS:
            row[column] = [judgement._replace(value=cell)]
        elif snake_case(column) in _KEPT_COLUMNS:
            row[column] = cell
    return row
