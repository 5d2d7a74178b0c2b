"""MT-Bench, whose questions, answers and references lie in separate files. Each turn is a trace."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from workbench.formats.tables.json_values import as_list, as_text, first_of, pick
from workbench.formats.tables.rows import read_rows
from workbench.formats.tables.sources import Row, Source
from workbench.formats.traces.messages import is_chat, turns_of
from workbench.formats.traces.tools.flat import Record, flat_row

_QUESTIONS = ("question.jsonl", "questions.jsonl")
_ANSWERS = "choices.0.turns"


def recognises(record: Record) -> bool:
    turns = "question_id" in record and first_of(record, _ANSWERS, "turns")
    return isinstance(turns, list) and not is_chat(turns)


def is_companion(file: Path, folder: Path) -> bool:
    """Tell whether a file of this folder is read with the answers, and is no file of traces itself."""
    questions = next((folder / name for name in _QUESTIONS if (folder / name).is_file()), None)
    beside = file == questions or file.parent.name in ("reference_answer", "model_judgment")
    return beside and questions is not None and any(recognises(row) for _, row in read_rows(questions))


def records(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    folder = source.path.resolve().parent
    candidates = (place / name for place in (folder, folder.parent) for name in _QUESTIONS)
    file = next((file for file in candidates if file.is_file()), None)
    questions = _by_question(file)
    references = _by_question(file and min(file.parent.glob("reference_answer/*.jsonl"), default=None))
    for number, row in rows:
        key = as_text(row.get("question_id"))
        question = row if "turns" in row else questions.get(key, {})
        answers = as_list(pick(row, _ANSWERS))
        if not question and not file:
            raise source.error("holds MT-Bench answers. Put question.jsonl beside it, or one folder up.")
        if "choices" not in row:
            raise source.error("holds MT-Bench questions only. Import their folder, or a file of answers.")
        asked = as_list(question.get("turns"))
        if len(answers) > len(asked) or not asked:
            source.reject(number, f"question {key} has {len(asked)} turns for {len(answers)} answers.", row)
            continue
        right = as_list(pick(references.get(key), _ANSWERS) or question.get("reference"))
        if len(answers) < len(asked):  # the first unanswered turn is a trace with no answer
            answers.append(None)
        for turn in range(1, len(answers) + 1):
            pairs = list(zip(asked[:turn], answers, strict=False))
            about = {"category": question.get("category"), "turn": f"turn {turn}"}
            yield number, row | {"pairs": pairs, "reference": right[turn - 1 : turn], "metadata": about}


def flatten(record: Record) -> Record:
    turns = []
    for pair in record["pairs"]:  # Arena-Hard wraps each turn in an object
        asked, said = (turn.get("content") if isinstance(turn, dict) else turn for turn in pair)
        turns += turns_of(asked, "user") + turns_of(said, "assistant")
    return flat_row(
        record,
        turns,
        group=record.get("question_id"),
        model=record.get("model_id"),
        timestamp=record.get("tstamp"),
        reference=record["reference"],
        metadata=record["metadata"],
    )


def _by_question(file: Path | None) -> dict[str, Any]:
    if file is None:
        return {}
    return {as_text(row.get("question_id")): row for _, row in read_rows(file)}
