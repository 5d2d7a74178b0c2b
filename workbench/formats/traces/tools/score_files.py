"""Scores that Langfuse and LangSmith export apart from their traces, one to a row."""

from collections.abc import Callable, Iterator
from typing import Any

from workbench.formats.labels.values import Judgement, Origin
from workbench.formats.tables.column_names import snake_case
from workbench.formats.tables.json_values import as_text, first_of
from workbench.formats.tables.sources import Row, Source
from workbench.formats.traces.tools.flat import Record
from workbench.formats.traces.tools.grouping import grouped

Score = tuple[str, Judgement]  # under its name
_LANGFUSE_ORIGINS = {"annotation": Origin.PERSON, "eval": Origin.MACHINE}
_LANGSMITH_ORIGINS = {"app": Origin.PERSON, "model": Origin.MACHINE, "auto_eval": Origin.MACHINE}
_VALUE_COLUMNS = ("value", "string_value", "score")
_KEPT_COLUMNS = ("name", "key", "source", "comment", "data_type", "observation_id", "environment")


def recognises_langfuse(record: Record) -> bool:
    return {"trace_id", "name", "source", "data_type"} <= _fields(record).keys()


def recognises_langsmith(record: Record) -> bool:
    return {"run_id", "key", "score", "feedback_source"} <= record.keys()


def is_langfuse_rating(score: Record) -> bool:
    return _word(_fields(score).get("data_type")) not in ("text", "correction")


def langfuse_score(score: Record) -> Score:
    fields = _fields(score)
    return as_text(fields.get("name")).strip(), Judgement(
        value=first_of(fields, "string_value", "value"),
        origin=_LANGFUSE_ORIGINS.get(_word(fields.get("source")), Origin.UNKNOWN),
        name=as_text(first_of(fields, "author_user_name", "author_user_id")),
        remark=as_text(fields.get("comment")),
    )


def langfuse_rows(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    return _score_rows(source, rows, langfuse_score)


def langsmith_rows(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    return _score_rows(source, rows, _langsmith_score)


def _langsmith_score(feedback: Record) -> Score:
    return as_text(feedback.get("key")), Judgement(
        value=first_of(feedback, "value", "score"),
        origin=_LANGSMITH_ORIGINS.get(_word(first_of(feedback, "feedback_source.type")), Origin.UNKNOWN),
        name=as_text(first_of(feedback, "feedback_source.user_name", "feedback_source.user_id")),
        remark=as_text(feedback.get("comment")),
    )


def _score_rows(source: Source, rows: Iterator[Row], score_in: Callable[[Record], Score]) -> Iterator[Row]:
    """Give each row all the scores of its trace, lest one score's row say that another is missing."""
    for members in grouped(source, _ratings_of_traces(source, rows), _trace_id):
        scores = [score_in(record) for _, record in members]
        by_name: dict[str, list[Judgement]] = {}
        for name, judgement in scores:
            by_name.setdefault(name, []).append(judgement)
        for (number, record), (_, judgement) in zip(members, scores, strict=True):
            yield number, {"id": _trace_id(record), "scores": by_name} | _own_columns(record, judgement)


def _ratings_of_traces(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    for number, score in rows:
        if _trace_id(score) and is_langfuse_rating(score):
            yield number, score
        else:
            source.note("Left out as free text, or as a score of a whole session or experiment", number)


def _own_columns(record: Record, judgement: Judgement) -> Record:
    """Whichever column the user names for the score, it says who gave it."""
    values = {name: cell for name, cell in record.items() if snake_case(name) in _VALUE_COLUMNS}
    kept = {name: cell for name, cell in record.items() if snake_case(name) in _KEPT_COLUMNS}
    return kept | {name: [judgement._replace(value=cell)] for name, cell in values.items()}


def _trace_id(score: Record) -> str:
    return as_text(first_of(_fields(score), "run_id", "trace_id")).strip()


def _fields(record: Record) -> Record:
    """Langfuse's tables, SDKs and storage exports each spell the same names in their own way."""
    return {snake_case(name): cell for name, cell in record.items()}


def _word(cell: Any) -> str:
    return snake_case(as_text(cell)[:50])
