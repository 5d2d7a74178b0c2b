"""Reads the verdict in a judge's reply. Where a reply does not clearly give one, there is none."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from workbench.core.verdicts import Cause, NoVerdict, Verdict

_THOUGHT = r"(?:think|thinking|thought|scratchpad)"
_THOUGHT_OPENS = re.compile(rf"<{_THOUGHT}>", re.IGNORECASE)
_THOUGHT_CLOSES = re.compile(rf"</{_THOUGHT}>", re.IGNORECASE)
_LEAD_IN = (
    r"(?:verdict|judge?ment|decision|conclusion|result|answer|label|grade|rating|assessment|evaluation)"
)
_DECORATION = r"[\s*_`#\"'“”‘’\[\]()✅❌✔✓✗️]"
_WORD = r"(?P<word>pass|fail)(?:ed)?(?![^\W_])"
# After the word comes the end of its line or sentence, or an explanation that does not offer the other word.
_ENDS = (
    r"[*_`\"'”’\])]*+(?:[ \t✅❌️]*+(?:$|\}|</)|[.!;](?!\S)[*_]*"
    r"|(?:,|[ \t]+[-–—(]|[–—]|[ \t]+(?:because|since)\b)(?![\s*_]*(?:or|pass|fail|if|unless|but|maybe)\b))"
)
_STATED = re.compile(
    rf"(?:(?<![^\W_])(?P<lead>{_LEAD_IN})[*_\"']*+(?:[ \t]*+[:=：>–—-]|(?<=verdict)[ \t]+is:?|[ \t]*+\n)"
    rf"{_DECORATION}{{0,20}}+{_WORD}{_ENDS})",
    re.IGNORECASE | re.MULTILINE,
)
_ALONE = re.compile(rf"{_DECORATION}*+{_WORD}(?:{_DECORATION}|[.!])*+", re.IGNORECASE)
_OPENING = re.compile(
    rf"[*_#\s]*+{_WORD}[*_]*+(?:[.!:]|[ \t]+[-–—])[*_]*[ \t](?![\s*_]*(?:or|pass|fail)\b)", re.IGNORECASE
)
_VERDICT_LINE = re.compile(r"^[*_# ]*(?:final )?verdict[*_]*:.*\w", re.IGNORECASE | re.MULTILINE)
_REPORTED = re.compile(
    r"\b(?:says?|said|contains?|writes?|wrote|example|expected)\b[ :]*(?:\w+ +){0,2}$", re.IGNORECASE
)
_SUPPOSED = re.compile(
    r"(?:\b(?:if|unless|whether|would|could|might|cannot|either)\b|n't\b)[^.!?]*$", re.IGNORECASE
)
_JSON_START = re.compile(r"\{\s*\"")
_BROKEN_JSON_END = re.compile(
    rf"[,{{]\s*[\"']verdict[\"']\s*:\s*[\"']{_WORD}[\"']\s*,?\s*\}}[\s`]*\Z", re.IGNORECASE
)
_CRITIQUE_KEYS = ("critique", "reasoning", "reason", "explanation", "rationale")
_MOST_BROKEN_OBJECTS = 50


class _Statement(NamedTuple):
    start: int
    end: int
    verdict: Verdict | None  # None where a verdict field holds something else
    critique: str = ""


def parse_verdict(reply: str) -> Verdict | NoVerdict:
    """Pass or Fail from a JSON object or a line such as "Verdict: Pass"; otherwise NoVerdict, with why."""
    return parse_reply(reply)[0]


def parse_reply(reply: str) -> tuple[Verdict | NoVerdict, str]:
    """The verdict and the critique. Without a verdict, the critique is the whole reply."""
    text = without_reasoning(reply or "")
    if text is None:
        return NoVerdict(Cause.UNPARSED, "The reply ends inside the model's reasoning."), reply
    statements = _statements(text)
    if not statements:
        return NoVerdict(
            Cause.UNPARSED, "The reply gives no verdict." if text else "The reply is empty."
        ), text
    last = statements[-1]
    if last.verdict is None:
        return NoVerdict(Cause.UNPARSED, "The verdict is neither Pass nor Fail."), text
    if any(each.verdict is not last.verdict for each in statements) and not _concludes(
        text, *statements[-2:]
    ):
        return NoVerdict(Cause.UNPARSED, "The reply gives both verdicts."), text
    return last.verdict, storable(last.critique) or text


def storable(text: str) -> str:
    """JSON escapes can spell characters that no database takes: NUL, and half of a surrogate pair."""
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text)


def without_reasoning(reply: str) -> str | None:
    """What follows the model's thinking, or None if that never ends."""
    text = reply.replace("\r\n", "\n").strip()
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


def _statements(text: str) -> list[_Statement]:
    found, pieces, position = [], [], 0
    for start, end, fields in json_objects(text):
        pieces += [text[position:start], " " * (end - start)]
        position = end
        if (stated := _in_fields(fields)) and not _is_borrowed(text, start):
            found.append(_Statement(start, end, *stated))
    prose = "".join([*pieces, text[position:]])
    if _JSON_START.match(prose.removeprefix("```json").lstrip("`\n")) or prose.startswith("{'"):
        # Broken JSON counts only if it was finished, and its last field is the verdict.
        ending = _BROKEN_JSON_END.search(prose)
        return [_Statement(*ending.span(), _verdict(ending))] if ending else []
    found += _in_prose(prose)
    return sorted(found, key=lambda statement: statement.start) or _in_a_word(prose)


def _in_fields(fields: dict[str, Any]) -> tuple[Verdict | None, str] | None:
    values = [value for key, value in fields.items() if key in ("verdict", "final_verdict")]
    values = values or [value for key, value in fields.items() if re.fullmatch(_LEAD_IN, key)]
    if len(values) == 1 and isinstance(values[0], dict):
        return _in_fields(values[0])
    verdicts = set(map(_alone, values))
    critique = next((str(fields[key]) for key in _CRITIQUE_KEYS if fields.get(key)), "")
    return (verdicts.pop() if len(verdicts) == 1 else None, critique) if values else None


def _in_prose(prose: str) -> list[_Statement]:
    stated = [match for match in _STATED.finditer(prose) if not _is_borrowed(prose, match.start())]
    # A code block, or a word other than "verdict", counts only where there is nothing better.
    stated = [match for match in stated if prose.count("```", 0, match.start()) % 2 == 0] or stated
    stated = [match for match in stated if match["lead"].lower() == "verdict"] or stated
    found = [_Statement(*match.span(), _verdict(match)) for match in stated]
    unclear = (
        line
        for line in _VERDICT_LINE.finditer(prose)
        if not _STATED.search(prose, line.start(), line.end() + 200)
    )
    return found + [_Statement(*line.span(), None) for line in unclear]


def _in_a_word(prose: str) -> list[_Statement]:
    """A reply that opens with the bare word, or has it alone on its last line."""
    lines = prose.strip().splitlines() or [""]
    opening = _OPENING.match(prose)
    at_the_edges = {_verdict(opening) if opening else _alone(lines[0]), _alone(lines[-1])} - {None}
    if len(at_the_edges) == 1 and set(map(_alone, lines)) - {None} <= at_the_edges:
        return [_Statement(0, len(prose), at_the_edges.pop())]
    return []


def _verdict(match: re.Match[str]) -> Verdict:
    return Verdict.PASS if match["word"][0] in "pP" else Verdict.FAIL


def _alone(value: object) -> Verdict | None:
    word = _ALONE.fullmatch(value) if isinstance(value, str) else None
    return _verdict(word) if word else None


def _line_before(text: str, position: int) -> str:
    return text[max(0, position - 2000) : position].rpartition("\n")[2]


def _is_borrowed(text: str, position: int) -> bool:
    """Whether the words here are quoted, or only supposed, rather than the judge's own verdict."""
    before = _line_before(text, position)
    return (
        before.lstrip().startswith(">")
        or (before.count('"') % 2 == 1 and '"' in text[position : position + 2000].partition("\n")[0])
        or before.count("“") > before.count("”")
        or before.replace("```", "").count("`") % 2 == 1
        or before.endswith(("'", "‘"))
        or bool(_REPORTED.search(before[-80:]))
        or (text[position].islower() and bool(_SUPPOSED.search(before[-200:])))
    )


def _concludes(text: str, earlier: _Statement, last: _Statement) -> bool:
    """Whether the reply ends on a verdict with a line to itself, which is not just the second of a list."""

    def starts_a_line(statement: _Statement) -> bool:
        return _line_before(text, statement.start).strip("*_#< ").lower() in ("", "final")

    words_between = re.search(r"\w{3}", text[earlier.end : last.start].replace("json", ""))
    is_listed = earlier.verdict is not last.verdict and starts_a_line(earlier) and not words_between
    return starts_a_line(last) and not is_listed and not text[last.end :].strip("`*_. \n")
