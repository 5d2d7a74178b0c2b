"""Reads the verdict in a judge's reply. Where a reply does not clearly give one, there is none."""

import json
import re
from collections.abc import Iterator
from typing import Any

from workbench.core.text import storable
from workbench.core.verdicts import Cause, NoVerdict, Verdict
from workbench.judges.parsing import prose
from workbench.judges.parsing.contradictions import is_contradicted
from workbench.judges.parsing.prose import Statement

_THOUGHT = r"(?:think|thinking|thought|scratchpad)"
_THOUGHT_OPENS = re.compile(rf"<{_THOUGHT}>", re.IGNORECASE)
_THOUGHT_CLOSES = re.compile(rf"</{_THOUGHT}>", re.IGNORECASE)
_JSON_START = re.compile(r"\{\s*\"")
_BROKEN_JSON_START = re.compile(
    r"\{\s*[\"'“](?:critique|verdict|reasoning)|\A[`\s]*(?:json\s*)?\{\s*[\"']", re.I
)
_BROKEN_JSON_END = re.compile(
    rf"[,{{]\s*[\"'“]verdict[\"'”]\s*:\s*[\"'“]{prose.WORD}[\"'”]\s*,?\s*\}}[\s`]*\Z", re.IGNORECASE
)
_VERDICT_KEY = re.compile(r"(?:(?:final|overall)[ _]?)?verdict")
_NEXT_CASE = re.compile(r"^[^\w\n]*(?:question|example)[:>]", re.IGNORECASE | re.MULTILINE)
_CRITIQUE_KEYS = ("critique", "reasoning", "reason", "explanation", "rationale")
_MOST_BROKEN_OBJECTS = 50


def parse_verdict(reply: str) -> Verdict | NoVerdict:
    """Pass or Fail from a JSON object or a line such as "Verdict: Pass"; otherwise NoVerdict, with why."""
    return parse_reply(reply)[0]


def parse_reply(reply: str) -> tuple[Verdict | NoVerdict, str]:
    """The verdict and the critique. Without a verdict, the critique is the whole reply."""
    text = without_reasoning(reply or "")
    if text is None:
        return NoVerdict(Cause.UNPARSED, "The reply ends inside the model's reasoning."), reply
    found = _conclusion(text)
    if isinstance(found, str):
        return NoVerdict(Cause.UNPARSED, found), text
    return found[0], storable(found[1]) or text


def without_reasoning(reply: str) -> str | None:
    """What follows the model's thinking, or None if that never ends."""
    text = reply.replace("\r\n", "\n").lstrip("\ufeff").strip()
    if any(start == 0 and end == len(text) for start, end, _ in json_objects(text)):
        return text  # any such tag is quoted inside a string
    text = _THOUGHT_CLOSES.split(text)[-1].strip()
    return None if _THOUGHT_OPENS.search(text) else text


def json_objects(text: str) -> Iterator[tuple[int, int, dict[str, Any]]]:
    """The outermost JSON objects in a text, with where they start and end. Keys are in lower case."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_fields)
    position = broken = 0
    while broken < _MOST_BROKEN_OBJECTS and (opening := _JSON_START.search(text, position)):
        try:
            fields, position = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            position, broken = opening.end(), broken + 1
        else:
            yield opening.start(), position, fields


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key that is given twice with two values has none."""
    fields: dict[str, Any] = {}
    for key, value in pairs:
        fields[key.lower()] = value if fields.get(key.lower(), value) == value else None
    return fields


def _conclusion(text: str) -> tuple[Verdict, str] | str:
    """The verdict with the critique of its JSON object, or why there is none."""
    statements, words = _statements(text)
    if not statements:
        return "The reply gives no verdict." if text else "The reply is empty."
    last = statements[-1]
    if last.verdict is None:
        return "The verdict is neither Pass nor Fail."
    unsettled = any(each.verdict is not last.verdict for each in statements)
    if (unsettled and not _overrules(text, statements)) or is_contradicted(words, last):
        return "The reply gives both verdicts."
    return last.verdict, last.critique


def _statements(text: str) -> tuple[list[Statement], str]:
    """In order, and the text with its JSON objects blanked."""
    found, pieces, position = [], [], 0
    for start, end, fields in json_objects(text):
        pieces += [text[position:start], " " * (end - start)]
        position = end
        if (stated := _in_fields(fields)) and not prose.is_borrowed(text, start):
            found.append(Statement(start, end, *stated))
    words = "".join([*pieces, text[position:]])
    if (broken := _BROKEN_JSON_START.search(words)) and not prose.is_borrowed(words, broken.start()):
        # Broken JSON counts only if it was finished, and its last field is the verdict.
        ending = _BROKEN_JSON_END.search(words)
        return [Statement(*ending.span(), prose.verdict_of(ending))] if ending else [], words
    found += prose.stated_in(words)
    return sorted(found, key=lambda statement: statement.start) or prose.bare_in(words), words


def _in_fields(fields: dict[str, Any]) -> tuple[Verdict | None, str] | None:
    values = [value for key, value in fields.items() if _VERDICT_KEY.fullmatch(key)]
    if not values and not fields.get("error"):
        values = [value for key, value in fields.items() if re.fullmatch(prose.LEAD_IN, key)]
    if len(values) == 1 and isinstance(values[0], dict):
        return _in_fields(values[0])
    verdicts = set(map(prose.verdict_alone, values))
    critique = next((str(fields[key]) for key in _CRITIQUE_KEYS if fields.get(key)), "")
    return (verdicts.pop() if len(verdicts) == 1 else None, critique) if values else None


def _overrules(text: str, statements: list[Statement]) -> bool:
    """Whether the reply ends on a verdict with a line to itself, which is not the second of a list, nor that
    of a further case which the model made up."""

    def starts_a_line(statement: Statement) -> bool:
        return prose.line_before(text, statement.start).strip("*_#< ").lower() in ("", "final")

    earlier, last = statements[-2:]
    words_between = re.search(r"\w{3}", text[earlier.end : last.start].replace("json", ""))
    is_listed = earlier.verdict not in (None, last.verdict) and starts_a_line(earlier) and not words_between
    runs_on = _NEXT_CASE.search(text, statements[0].end, last.start)
    return starts_a_line(last) and not (is_listed or runs_on or text[last.end :].strip("`*_. \n"))
