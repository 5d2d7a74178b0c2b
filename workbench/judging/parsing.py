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
_UNCOMMITTED = re.compile(
    r"(?:\b(?:if|unless|whether|would|could|might|not|never|either|or|says?|said|contains?|writes?|wrote"
    r"|example|expected)\b|n't\b)[^.!?,;]*$",
    re.IGNORECASE,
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
    if any(each.verdict is not last.verdict for each in statements) and not _concludes(text, last):
        return NoVerdict(Cause.UNPARSED, "The reply gives both verdicts."), text
    return last.verdict, last.critique or text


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
        keys = [key for key in ("verdict", "final_verdict") if key in fields]
        keys = keys or [key for key in fields if re.fullmatch(_LEAD_IN, key)]
        if keys and not _is_borrowed(text, start):
            verdicts = {_alone(fields[key]) for key in keys}
            critique = next((str(fields[key]) for key in _CRITIQUE_KEYS if fields.get(key)), "")
            found.append(_Statement(start, end, verdicts.pop() if len(verdicts) == 1 else None, critique))
    prose = "".join([*pieces, text[position:]])
    if _JSON_START.match(prose.removeprefix("```json").lstrip("`\n")) or prose.startswith("{'"):
        # Broken JSON counts only if it was finished, and its last field is the verdict.
        ending = _BROKEN_JSON_END.search(prose)
        return [_Statement(*ending.span(), Verdict(ending["word"].lower()))] if ending else []
    stated = [match for match in _STATED.finditer(prose) if not _is_borrowed(prose, match.start())]
    named = [match for match in stated if match["lead"].lower() == "verdict"]
    found += [_Statement(*match.span(), Verdict(match["word"].lower())) for match in named or stated]
    if not found:
        lines = prose.strip().splitlines() or [""]
        verdicts = {_alone(lines[0]), _alone(lines[-1])} - {None}
        if len(verdicts) == 1 and {_alone(line) for line in lines} - {None} == verdicts:
            found.append(_Statement(0, len(text), verdicts.pop()))
    return sorted(found, key=lambda statement: statement.start)


def _alone(value: object) -> Verdict | None:
    word = _ALONE.fullmatch(value) if isinstance(value, str) else None
    return Verdict(word["word"].lower()) if word else None


def _line_before(text: str, position: int) -> str:
    return text[max(0, position - 2000) : position].rpartition("\n")[2]


def _is_borrowed(text: str, position: int) -> bool:
    """Whether the words here are quoted, or only supposed, rather than the judge's own verdict."""
    before = _line_before(text, position)
    return (
        before.lstrip().startswith(">")
        or before.count('"') % 2 == 1
        or before.count("“") > before.count("”")
        or before.replace("```", "").count("`") % 2 == 1
        or before.endswith(("'", "‘"))
        or bool(_UNCOMMITTED.search(before[-80:]))
    )


def _concludes(text: str, statement: _Statement) -> bool:
    """Whether the statement ends the reply on a line of its own, as the prompt asks of the verdict."""
    before = _line_before(text, statement.start).strip("*_#< ").lower()
    return before in ("", "final") and not text[statement.end :].strip("`*_. \n")
